/* Many sequences of items that share one temporary file. Dividing a large input among them by key
 * lets each part be worked on within the processor's cache.
 *
 * Add all the items of a partition first; they are then read once, in the order in which they were
 * added. Any number of partitions may be read side by side. Threads may add to partitions of their
 * own at the same time; and once nothing more is added to any, they may read so. */
#ifndef ETIDE_STORE_PARTITIONS_H
#define ETIDE_STORE_PARTITIONS_H

#include <pthread.h>

#include "base/budget.h"
#include "store/spool.h"

enum {
    MOST_PARTITIONS = 256
};

struct partitions {
    struct partition *items;
    size_t count;
    struct spool chunks; /* Each item of this is a run of one partition's items. */
    pthread_mutex_t adding_chunk;
};

/* It has as many partitions as the budget has room for, and at least one. It must not move. */
void partitions_init(struct partitions *partitions, const struct budget *budget);

/* The same, with as many as `model` has. */
void partitions_init_like(struct partitions *partitions, const struct budget *budget,
                          const struct partitions *model);
void partitions_release(struct partitions *partitions);

static inline size_t partition_of_hash(const struct partitions *partitions, uint64_t hash)
{
    return (size_t)((hash >> 32) * partitions->count >> 32);
}

bool partitions_add(struct partitions *partitions, size_t index, struct slice item,
                    struct error *error);

/* How many of its items have not been read. */
uint64_t partitions_unread(const struct partitions *partitions, size_t index);

/* The bytes of all that has been added to it. */
uint64_t partitions_bytes(const struct partitions *partitions, size_t index);

/* There must be an item. It lasts until the next call for the same partition. On failure its data
 * is NULL. */
struct slice partitions_read(struct partitions *partitions, size_t index, struct error *error);

/* Frees the memory of a partition that has been read. */
void partitions_drop(struct partitions *partitions, size_t index);

#endif
