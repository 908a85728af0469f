#include "format/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

AVX2 static inline __m256i load(const char *text)
{
    return _mm256_loadu_si256((const __m256i *)text);
}

AVX2 static inline uint64_t gather(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

AVX2 static inline __m256i equal(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

/* The comparison is signed, so non-ASCII bytes are below the space too. */
AVX2 static inline __m256i stops_in(__m256i bytes)
{
    __m256i below_space = _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes);
    return _mm256_or_si256(below_space, _mm256_or_si256(equal(bytes, '"'), equal(bytes, '\\')));
}

AVX2 static void json_stops(const char *text, size_t chunks, uint64_t *stops)
{
    for (size_t chunk = 0; chunk < chunks; chunk++, text += 64)
        stops[chunk] = gather(stops_in(load(text)), stops_in(load(text + 32)));
}

AVX2 static void csv_masks(const char *text, size_t chunks, char delimiter, char newline,
                           struct csv_masks *masks)
{
    for (size_t chunk = 0; chunk < chunks; chunk++, text += 64) {
        __m256i low = load(text), high = load(text + 32);
        masks[chunk].quotes = gather(equal(low, '"'), equal(high, '"'));
        masks[chunk].delimiters = gather(equal(low, delimiter), equal(high, delimiter));
        masks[chunk].newlines = gather(equal(low, newline), equal(high, newline));
        masks[chunk].non_ascii = gather(low, high);
    }
}

/* Writes eight positions whether or not there are that many, to spare a mispredicted branch. */
AVX2 static size_t list_bits(const uint64_t *masks, size_t chunks, uint32_t *positions)
{
    size_t count = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t mask = masks[chunk];
        uint32_t *to = positions + count;
        count += (size_t)_mm_popcnt_u64(mask);
        do {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++, mask = _blsr_u64(mask))
                *to++ = (uint32_t)(chunk * 64 + _tzcnt_u64(mask));
        } while (mask);
    }
    return count;
}

AVX2 static inline uint64_t newlines_in(const char *text)
{
    return gather(equal(load(text), '\n'), equal(load(text + 32), '\n'));
}

/* Writes a start for each 64 bytes whether or not they have a newline, for the same reason. Several
 * are read at once, since on some machines a load waits until it knows where earlier stores go. */
AVX2 static size_t find_lines(const char *at, const char *end, size_t most, const char **starts)
{
    enum {
        CHUNKS = 4
    };
    size_t count = 0;
    starts[0] = at;
    while (most - count >= CHUNKS && end - at >= CHUNKS * 64) {
        uint64_t masks[CHUNKS], more = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < CHUNKS; i++) {
            masks[i] = newlines_in(at + i * 64);
            more |= _blsr_u64(masks[i]);
        }
        if (more)
            break;
#pragma GCC unroll 4
        for (size_t i = 0; i < CHUNKS; i++, at += 64) {
            starts[count + 1] = at + _tzcnt_u64(masks[i]) + 1;
            count += masks[i] != 0;
        }
    }
    for (; count < most && at <= end; at += 64)
        for (uint64_t mask = newlines_in(at); mask && count < most; mask = _blsr_u64(mask))
            starts[++count] = at + _tzcnt_u64(mask) + 1;
    while (count && starts[count - 1] >= end)
        count--;
    return count;
}

/* What each of 64 bytes may be. One fits if, with the bits of `flips` flipped, it is no less than
 * `least` as a signed number. Flipping can make 127 of any one byte, and 118 to 127 of the digits.
 * Flipping the second bit puts the quote beside the controls. */
struct pattern {
    __m256i flips[2], least[2];
};

/* The gap, and then any number of bytes of one class. */
AVX2 static inline struct pattern pattern_of(struct slice gap, bool has_quote, char flips,
                                             char least)
{
    char text[JSON_PASS_REACH + 1] = {0};
    *slice_copy(text, gap) = '"';
    const __m256i highest = _mm256_set1_epi8(127);
    __m256i places = _mm256_setr_epi64x(0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x1716151413121110,
                                        0x1F1E1D1C1B1A1918);
    struct pattern pattern;
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        char known = (char)(gap.size + has_quote - i * 32);
        __m256i is_known = _mm256_cmpgt_epi8(_mm256_set1_epi8(known), places);
        __m256i exact = _mm256_xor_si256(load(text + i * 32), highest);
        pattern.flips[i] = _mm256_blendv_epi8(_mm256_set1_epi8(flips), exact, is_known);
        pattern.least[i] = _mm256_blendv_epi8(_mm256_set1_epi8(least), highest, is_known);
    }
    return pattern;
}

#define AVX2_INLINE AVX2 ALWAYS_INLINE

AVX2_INLINE uint32_t misfits_in_half(const struct pattern *pattern, size_t half, const char *text,
                                     bool is_string)
{
    __m256i bytes = load(text + half * 32);
    __m256i misfits =
        _mm256_cmpgt_epi8(pattern->least[half], _mm256_xor_si256(bytes, pattern->flips[half]));
    if (is_string)
        misfits = _mm256_or_si256(misfits, equal(bytes, '\\'));
    return (uint32_t)_mm256_movemask_epi8(misfits);
}

/* A bit for each byte that does not fit, of the first 32 or of all. */
AVX2_INLINE uint64_t misfits_in(const struct pattern *pattern, bool is_wide, const char *text,
                                bool is_string)
{
    uint64_t low = misfits_in_half(pattern, 0, text, is_string);
    return is_wide ? low | (uint64_t)misfits_in_half(pattern, 1, text, is_string) << 32 : low;
}

AVX2_INLINE size_t first_misfit(uint64_t misfits, bool is_wide)
{
    return is_wide ? _tzcnt_u64(misfits) : _tzcnt_u32((uint32_t)misfits);
}

/* Text that has accents or is null here and there would mispredict a branch, so this has none. */
AVX2_INLINE uint64_t pass_strings_of(struct slice gap, bool is_wide, const char *const *starts,
                                     const char **ends, size_t count)
{
    const struct pattern pattern = pattern_of(gap, true, 2, ' ' + 1);
    uint64_t left = 0;
#pragma GCC unroll 2
    for (size_t i = count; i--;) {
        const char *at = starts[i];
        size_t size = first_misfit(misfits_in(&pattern, is_wide, at, true), is_wide);
        if (UNLIKELY(size < gap.size)) {
            left = left * 2 + 1;
            continue;
        }
        left = left * 2 + (at[size] != '"');
        ends[i] = at + size + 1;
    }
    return left;
}

AVX2_INLINE uint64_t pass_numbers_of(struct slice gap, bool is_wide, const char *const *starts,
                                     const char **ends, size_t count)
{
    const struct pattern pattern = pattern_of(gap, false, '0' ^ 127, 127 - 9);
    uint64_t left = 0;
    for (size_t i = 0; i < count; i++) {
        const char *at = starts[i];
        uint64_t misfits = misfits_in(&pattern, is_wide, at, false);
        size_t first = gap.size, size = first_misfit(misfits, is_wide);
        if (UNLIKELY(size == first) && at[first] == '-') {
            misfits = _blsr_u64(misfits);
            size = first_misfit(misfits, is_wide);
            first++;
        }
        if (UNLIKELY(size <= first) || (UNLIKELY(at[first] == '0') && size > first + 1))
            left |= UINT64_C(1) << i;
        if (at[size] == '.') {
            size_t point = size;
            size = first_misfit(_blsr_u64(misfits), is_wide);
            if (UNLIKELY(size <= point + 1))
                left |= UINT64_C(1) << i;
        }
        ends[i] = at + size;
    }
    return left;
}

/* Other lines' values may be a good deal longer. */
static bool needs_wide_pattern(size_t likely_size)
{
    return likely_size > 22;
}

AVX2 static uint64_t pass_strings(struct slice gap, size_t likely_size, const char *const *starts,
                                  const char **ends, size_t count)
{
    return needs_wide_pattern(likely_size) ? pass_strings_of(gap, true, starts, ends, count)
                                           : pass_strings_of(gap, false, starts, ends, count);
}

AVX2 static uint64_t pass_numbers(struct slice gap, size_t likely_size, const char *const *starts,
                                  const char **ends, size_t count)
{
    return needs_wide_pattern(likely_size) ? pass_numbers_of(gap, true, starts, ends, count)
                                           : pass_numbers_of(gap, false, starts, ends, count);
}

const struct kernels kernels_avx2 = {.json_stops = json_stops,
                                     .csv_masks = csv_masks,
                                     .list_bits = list_bits,
                                     .find_lines = find_lines,
                                     .pass_strings = pass_strings,
                                     .pass_numbers = pass_numbers};

#endif
