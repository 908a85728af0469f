/* A decimal's digits in two's complement, the highest byte first, as Parquet, Avro and Paimon store
 * those that may not fit 64 bits. */
#ifndef ETIDE_LAKE_WIDE_DECIMAL_H
#define ETIDE_LAKE_WIDE_DECIMAL_H

#include "value/exact.h"

/* False if there are no bytes, or more than 16. */
static inline bool wide_decimal_read(struct slice bytes, int128 *digits)
{
    if (!bytes.size || bytes.size > sizeof(int128))
        return false;
    int128 sum = bytes.data[0] & 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++)
        sum = sum * 256 + (unsigned char)bytes.data[i];
    *digits = sum;
    return true;
}

#endif
