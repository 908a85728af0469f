/* Hexadecimal digits. */
#ifndef ETIDE_BASE_TEXT_HEX_H
#define ETIDE_BASE_TEXT_HEX_H

#include "base/slice.h"

/* In either case. -1 if it is no such digit. */
static inline int hex_value(char c)
{
    if (is_digit(c))
        return c - '0';
    char letter = ascii_lower(c);
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

#endif
