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

const struct kernels kernels_avx2 = {json_stops, csv_masks, list_bits};

#endif
