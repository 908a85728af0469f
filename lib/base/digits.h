/* Writing a short number's digits with no branch, since their count is hard to predict. */
#ifndef ETIDE_BASE_DIGITS_H
#define ETIDE_BASE_DIGITS_H

#include <stddef.h>
#include <stdint.h>

enum {
    PAST_EIGHT_DIGITS = 100000000
};

#define EIGHT_ZEROS UINT64_C(0x3030303030303030)

/* The number has at most eight digits. Each byte of the result is one, from 0 to 9, with the first
 * in the lowest. The steps divide by 10,000, by 100 and by 10, in all the word's parts at once. */
static inline uint64_t eight_digits_of(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

/* How many of those are leading zeros, if the last `kept` always count. That is from 1 to 8. */
static inline size_t leading_zero_digits(uint64_t digits, size_t kept)
{
    return (size_t)__builtin_ctzll(digits | UINT64_C(1) << (8 - kept) * 8) / 8;
}

#endif
