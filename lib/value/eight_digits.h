/* Spelling a small number without a loop. */
#ifndef ETIDE_VALUE_EIGHT_DIGITS_H
#define ETIDE_VALUE_EIGHT_DIGITS_H

#include <stdint.h>

/* The digits of a number below 10^8 in the bytes of a word, the first in the lowest. Each step
 * halves every lane, and divides by multiplying. */
static inline uint64_t eight_digits_of(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

#endif
