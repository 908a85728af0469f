/* A fact is what sliding aggregates keep of one record: its moment, and the cells that they read.
 */
#ifndef ETIDE_AGGREGATE_SLIDING_FACT_H
#define ETIDE_AGGREGATE_SLIDING_FACT_H

#include "aggregate/aggregate.h"
#include "base/containers/pool.h"

struct fact {
    struct moment moment;
    /* These three are for the frame that holds it. */
    struct fact *next;
    int64_t next_time;
    bool is_out_of_order; /* It entered after a later one, and so has no `next`. */
    struct cell cells[];
};

static inline size_t fact_size(size_t cell_count)
{
    return sizeof(struct fact) + cell_count * sizeof(struct cell);
}

/* The same with the bytes of its values. */
static inline size_t fact_copy_size(const struct fact *fact, size_t cell_count)
{
    size_t size = fact_size(cell_count);
    for (size_t i = 0; i < cell_count; i++)
        size += fact->cells[i].value.size;
    return size;
}

/* A copy of the first `cell_count` cells, with their own bytes. */
static inline struct fact *fact_copy(const struct fact *fact, size_t cell_count, struct pool *pool)
{
    struct fact *copy = pool_alloc(pool, fact_copy_size(fact, cell_count));
    *copy = (struct fact){.moment = fact->moment};
    char *bytes = (char *)copy + fact_size(cell_count);
    for (size_t i = 0; i < cell_count; i++) {
        copy->cells[i] = fact->cells[i];
        copy->cells[i].value.data = bytes;
        bytes = slice_copy(bytes, value_spelling(&fact->cells[i].value));
    }
    return copy;
}

static inline void fact_free(struct fact *copy, size_t cell_count, struct pool *pool)
{
    pool_free(pool, copy, fact_copy_size(copy, cell_count));
}

#endif
