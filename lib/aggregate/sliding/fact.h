/* A fact is what sliding aggregates keep of one record: its moment, and the cells that they read.
 */
#ifndef ETIDE_AGGREGATE_SLIDING_FACT_H
#define ETIDE_AGGREGATE_SLIDING_FACT_H

#include "aggregate/aggregate.h"

struct fact {
    struct moment moment;
    size_t holders; /* Of a copy: how many have yet to call fact_let_go. */
    struct cell cells[];
};

static inline size_t fact_size(size_t cell_count)
{
    return sizeof(struct fact) + cell_count * sizeof(struct cell);
}

/* A copy of the first `cell_count` cells, with their own bytes. It has one holder. */
struct fact *fact_copy(const struct fact *fact, size_t cell_count);

static inline void fact_let_go(struct fact *fact)
{
    if (!--fact->holders)
        memory_free(fact);
}

#endif
