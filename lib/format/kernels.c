/* The portable kernels, which define what the vector ones must give. */
#include "format/kernels.h"

#include "base/word.h"

static uint64_t gather(uint64_t marks)
{
    return ((marks & HIGH_BITS) >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

static void json_stops(const char *text, size_t chunks, uint64_t *stops)
{
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t mask = 0;
        for (int at = 0; at < 64; at += 8) {
            uint64_t word = load_word(text + chunk * 64 + at);
            mask |= gather(word_bytes_equal(word, '"') | word_bytes_equal(word, '\\') |
                           word_bytes_below(word, ' ') | word)
                    << at;
        }
        stops[chunk] = mask;
    }
}

static void csv_masks(const char *text, size_t chunks, char delimiter, char newline,
                      struct csv_masks *masks)
{
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        struct csv_masks found = {0};
        for (int at = 0; at < 64; at += 8) {
            uint64_t word = load_word(text + chunk * 64 + at);
            found.quotes |= gather(word_bytes_equal(word, '"')) << at;
            found.delimiters |= gather(word_bytes_equal(word, delimiter)) << at;
            found.newlines |= gather(word_bytes_equal(word, newline)) << at;
            found.non_ascii |= gather(word) << at;
        }
        masks[chunk] = found;
    }
}

size_t kernels_list_bits(const uint64_t *masks, size_t chunks, uint32_t *positions)
{
    size_t count = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++)
        for (uint64_t mask = masks[chunk]; mask; mask &= mask - 1)
            positions[count++] = (uint32_t)chunk * 64 + (uint32_t)__builtin_ctzll(mask);
    return count;
}

size_t kernels_list_few_bits(const uint64_t *masks, size_t chunks, uint32_t *positions)
{
    size_t count = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t mask = masks[chunk];
        do {
#pragma GCC unroll 2
            for (int i = 0; i < 2; i++, mask &= mask - 1) {
                positions[count] =
                    (uint32_t)chunk * 64 + (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
                count += mask != 0;
            }
        } while (mask);
    }
    return count;
}

size_t kernels_find_lines(const char *at, const char *end, size_t most, const char **starts)
{
    size_t count = 0;
    for (starts[0] = at; count < most && at < end; starts[++count] = at)
        at = (const char *)rawmemchr(at, '\n') + 1;
    return count;
}

const struct kernels *kernels_for(enum instruction_set instructions)
{
    static const struct kernels portable = {.json_stops = json_stops,
                                            .csv_masks = csv_masks,
                                            .list_bits = kernels_list_bits,
                                            .find_lines = kernels_find_lines};
#if defined(__x86_64__)
    if (instructions == INSTRUCTIONS_AVX2)
        return &kernels_avx2;
#elif defined(__aarch64__)
    if (instructions == INSTRUCTIONS_NEON)
        return &kernels_neon;
#endif
    (void)instructions;
    return &portable;
}
