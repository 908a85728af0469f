/* A cell is one requested field of one record: its value, and what that was parsed as. */
#ifndef ETIDE_VALUE_CELL_H
#define ETIDE_VALUE_CELL_H

#include "value/number.h"
#include "value/time_read.h"

struct cell {
    struct value value;
    union {
        struct number number; /* If the value has the flag VALUE_IS_NUMBER. */
        int64_t time;         /* If it has VALUE_IS_TIME. */
    };
};

/* 0 for text, VALUE_IS_NUMBER or VALUE_IS_TIME. */
static inline int cell_kind(const struct cell *cell)
{
    return cell->value.flags & (VALUE_IS_NUMBER | VALUE_IS_TIME);
}

/* Parses a value that is to be ordered as a number, else as a time, else leaves it text. Fails on
 * what would sort wrongly as text, such as $12 or 03/04/2026. */
bool cell_parse_ordered(struct cell *cell, const struct time_format *format,
                        struct time_cache *cache, struct error *error);

/* Orders two cells of one kind: numbers and times by value, text by its decoded bytes. */
int cell_compare(const struct cell *a, const struct cell *b);

#endif
