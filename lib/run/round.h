/* A round is a stretch of one batch as the sequencer has divided it: a part for each shard.
 *
 * It is a series of steps, numbered from 1. A step is a record, or a move of W without one. Every
 * shard can see where W stood after each step, so it fires its timers just when a single shard
 * would have. */
#ifndef ETIDE_RUN_ROUND_H
#define ETIDE_RUN_ROUND_H

#include "operator/operator.h"
#include "output/transcript.h"

struct batch;

struct routed_record {
    const struct entry *entry;
    uint64_t hash;   /* Of its key, so that a lookup can start before the entry is in the cache. */
    uint32_t number; /* Among the round's records, from 1. */
    uint32_t step;
};

struct round_part {
    struct round *round;
    struct routed_record *records;
    size_t count, last_count, capacity;
    struct entries entries; /* In place of those, for an operator with `take`. */

    /* For the scheduler. */
    bool is_awaited; /* Its shard has been given it, and its last transcript has not been played. */
    struct round_part *next;
    struct transcript *first, *last; /* Those that wait to be played. */
};

struct round {
    const struct batch *batch; /* That its entries are in. */
    uint64_t records_before;
    uint32_t record_count, step_count, last_step_count;
    int64_t *watermarks; /* W before the first step, and then after each. */
    size_t watermark_capacity;
    bool ends_stream; /* Every timer fires after its last step. */

    struct round *next;
    size_t part_count;
    struct round_part parts[];
};

struct round *round_open(size_t part_count);
void round_close(struct round *round);

/* Empties it. */
void round_begin(struct round *round, const struct batch *batch, int64_t watermark);

/* Other cores read it when it was last used. This starts taking back as much as was filled then. */
void round_fetch(const struct round *round);

static inline int64_t round_watermark(const struct round *round)
{
    return round->watermarks[round->step_count];
}

ALWAYS_INLINE void round_add_watermark(struct round *round, int64_t watermark)
{
    ARRAY_RESERVE(round->watermarks, round->watermark_capacity, round->step_count + 2);
    round->watermarks[++round->step_count] = watermark;
}

/* Arrivals come with consecutive numbers. */
ALWAYS_INLINE void round_add_record(struct round *round, size_t shard,
                                    const struct arrival *arrival)
{
    struct round_part *part = &round->parts[shard];
    round_add_watermark(round, arrival->next_watermark);
    round->records_before = arrival->number - ++round->record_count;
    ARRAY_RESERVE(part->records, part->capacity, part->count + 1);
    part->records[part->count++] = (struct routed_record){.entry = arrival->entry,
                                                          .hash = arrival->entry->key.hash,
                                                          .number = round->record_count,
                                                          .step = round->step_count};
}

#endif
