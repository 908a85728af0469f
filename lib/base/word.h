/* Text eight bytes at a time, for where a loop over bytes would mispredict each value's end. A
 * byte of a word is marked by setting its high bit. */
#ifndef ETIDE_BASE_WORD_H
#define ETIDE_BASE_WORD_H

#include "base/slice.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)
#define HIGH_BITS (0x80 * EACH_BYTE)

/* The place of the lowest bit of a word that is not 0. */
static inline size_t word_lowest_bit(uint64_t word)
{
    return (size_t)__builtin_ctzll(word);
}

/* `limit` is at most 0x80. */
static inline uint64_t word_bytes_below(uint64_t word, unsigned limit)
{
    return ~(((word & ~HIGH_BITS) + (0x80 - limit) * EACH_BYTE) | word) & HIGH_BITS;
}

static inline uint64_t word_bytes_equal(uint64_t word, char byte)
{
    return word_bytes_below(word ^ (unsigned char)byte * EACH_BYTE, 1);
}

/* Marks the first byte that is no digit, and perhaps later ones. */
static inline uint64_t word_non_digits(uint64_t word)
{
    uint64_t offsets = word ^ '0' * EACH_BYTE;
    return ((offsets + 0x76 * EACH_BYTE) | offsets) & HIGH_BITS;
}

/* `byte` is passed on from word_find. */
typedef uint64_t word_marker(uint64_t word, char byte);

/* The first byte from `at` that `marks` marks, or `end`. Nothing from `end` on is read. */
ALWAYS_INLINE const char *word_find(const char *at, const char *end, word_marker *marks, char byte)
{
    for (; end - at >= 8; at += 8) {
        uint64_t found = marks(load_word(at), byte);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    struct slice rest = slice_between(at, end);
    uint64_t found = marks(load_short(rest), byte) | UINT64_C(0x80) << rest.size * 8;
    return at + __builtin_ctzll(found) / 8;
}

#endif
