/* A run is consecutive records of a block that hold nothing out of the ordinary: each is valid, is
 * one line, and raises no doubt. They are scanned in one call, and so can then be parsed a column
 * at a time, in short loops that keep all they need in registers. */
#ifndef ETIDE_FORMAT_RUN_H
#define ETIDE_FORMAT_RUN_H

#include "value/entry.h"

enum {
    RUN_MOST_RECORDS = 64, /* So that a word has a bit for each. */
    RUN_ENTRIES_AHEAD = 16
};

struct run {
    char *bytes; /* Entries, `stride` bytes apart, with a cell for each scanned column. */
    size_t stride, count;
    const struct origin *origin;
};

static inline struct entry *run_entry(const struct run *run, size_t index)
{
    return (struct entry *)(run->bytes + index * run->stride);
}

/* A bit for each of its records. It must have one. */
static inline uint64_t run_all(const struct run *run)
{
    return UINT64_MAX >> (RUN_MOST_RECORDS - run->count);
}

/* Call it for each entry before filling it. Those a little later are fetched meanwhile, since they
 * are still in the cache of the core that last used this batch's entries. */
ALWAYS_INLINE void run_prefetch(const struct entry *entry, size_t stride)
{
    prefetch_to_write((const char *)entry + RUN_ENTRIES_AHEAD * stride, stride);
}

/* Each later walk over a run calls this for what it touches. The scanner is too quick to fetch all
 * the next run's entries by itself. */
ALWAYS_INLINE void run_prefetch_next(const void *place, size_t stride)
{
    prefetch_to_write((const char *)place + RUN_MOST_RECORDS * stride, 1);
}

/* Sets all of each record but its text. */
static inline void run_place(const struct run *result, uint32_t first_line,
                             const struct shape *shape)
{
    const struct run run = *result;
    for (size_t i = 0; i < run.count; i++) {
        struct record *record = &run_entry(&run, i)->record;
        record->line = first_line + (uint32_t)i;
        record->shape = shape;
        record->origin = run.origin;
    }
}

#endif
