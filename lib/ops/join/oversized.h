/* Answering the probes of a partition that is too large to be indexed, in little memory. */
#ifndef ETIDE_OPS_JOIN_OVERSIZED_H
#define ETIDE_OPS_JOIN_OVERSIZED_H

#include "ops/join/lefts.h"
#include "store/sorter.h"
#include "store/table_shards.h"

enum {
    MOST_LEFTS = 1 + MOST_SHARDS
};

/* Those of the whole join come first. */
struct all_lefts {
    struct lefts *items[MOST_LEFTS];
    size_t count;
};

/* It drops the partition's rows and probes. Rows that are to be written alone go to `lone`. */
bool oversized_answer(const struct join *join, const struct all_lefts *lefts, size_t partition,
                      struct sorter *lone, struct error *error);

/* Adds a row to such a sorter, which gives them back in the order of their file. */
bool lone_rows_add(struct sorter *lone, const struct right_row *row, struct error *error);

#endif
