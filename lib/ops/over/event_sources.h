/* Where a batch's events are, and then their answers.
 *
 * Each shard has partitions of its own, so that it shares nothing while it reads. Those with one
 * index are swept together. The whole operator's come last, and only they may hold facts of -w. */
#ifndef ETIDE_OPS_OVER_EVENT_SOURCES_H
#define ETIDE_OPS_OVER_EVENT_SOURCES_H

#include "store/partitions.h"
#include "store/table_shards.h"

struct event_sources {
    struct partitions *items[MOST_SHARDS + 1];
    size_t count;
};

static inline size_t event_partition_count(const struct event_sources *sources)
{
    return sources->items[0]->count;
}

static inline uint64_t events_unread(const struct event_sources *sources, size_t index)
{
    uint64_t count = 0;
    for (size_t i = 0; i < sources->count; i++)
        count += partitions_unread(sources->items[i], index);
    return count;
}

static inline uint64_t events_bytes(const struct event_sources *sources, size_t index)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < sources->count; i++)
        bytes += partitions_bytes(sources->items[i], index);
    return bytes;
}

#endif
