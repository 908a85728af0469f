/* One key's spans of time, each with an accumulator, ordered by start: the panes of its windows,
 * or its sessions.
 *
 * It is a binary trie on the start, so records may come in any order. Its branches may cache the
 * merge of the spans below them, which lets a window of thousands of panes be summed in a few dozen
 * merges while each record still costs one update. */
#ifndef ETIDE_OPS_WINDOW_TIMELINE_H
#define ETIDE_OPS_WINDOW_TIMELINE_H

#include "aggregate/aggregate.h"
#include "base/containers/pool.h"

struct timeline_node {
    int64_t start; /* Of a branch: the least that it could hold. */
    uint8_t bits;  /* How many low bits vary below it; 0 for a span. */
    bool stale;    /* No cached merge includes it, so it may change freely. */
    bool written;  /* For the owner of a span. */
};

/* Its accumulator follows it. */
struct span {
    struct timeline_node node;
    int64_t end;
};

/* What all the timelines of a run share. */
struct span_store {
    const struct aggregates *aggregates;
    struct pool *pool;
    bool caches_merges;
};

/* Zero it to begin. */
struct timeline {
    struct timeline_node *root;
};

static inline struct accumulator *span_accumulator(struct span *span)
{
    return (struct accumulator *)(span + 1);
}

static inline size_t span_size(const struct span_store *store)
{
    return sizeof(struct span) + store->aggregates->size;
}

/* Starts loading a node, which may be a span. */
ALWAYS_INLINE void span_prefetch(const struct span_store *store, const struct timeline_node *node)
{
    prefetch_to_write(node, MIN(span_size(store) + CACHE_LINE / 2, (size_t)6 * CACHE_LINE));
}

/* No other span may have the same start. */
void timeline_insert(struct timeline *timeline, struct span_store *store, struct span *span);

/* The span is then the caller's. */
void timeline_remove(struct timeline *timeline, struct span_store *store, struct span *span);

/* Call this before changing the accumulator of a span that is not stale. */
void timeline_touch(struct timeline *timeline, struct span *span);

/* The last span that starts at or before `time`, and the first at or after; or NULL. */
struct span *timeline_floor(const struct timeline *timeline, int64_t time);
struct span *timeline_ceiling(const struct timeline *timeline, int64_t time);

/* The merge of the spans that start in [from, until): either one span's own accumulator, or
 * `scratch`, which is cleared first. */
struct accumulator *timeline_merge(struct timeline *timeline, const struct span_store *store,
                                   int64_t from, int64_t until, struct accumulator *scratch);

/* The same for a window that is written once, in its turn, and is not encoded. */
struct accumulator *timeline_merge_in_turn(struct timeline *timeline,
                                           const struct span_store *store, int64_t from,
                                           int64_t until, struct accumulator *scratch);

#endif
