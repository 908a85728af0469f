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

enum {
    ROUND_SPARE = 64 /* Items of room past the end of its arrays, for prefetching. */
};

struct routed_record {
    const struct entry *entry;
    uint64_t hash;   /* Of its key, so that a lookup can start before the entry is in the cache. */
    uint32_t number; /* Among the round's records, from 1. */
    uint32_t step;
};

struct round_part {
    struct round *round;
    struct routed_record *records;
    size_t count, capacity;
    struct entries entries; /* In place of those, for an operator with `take`. */

    /* For the scheduler. */
    bool is_awaited; /* Its shard has been given it, and its last transcript has not been played. */
    struct round_part *next;
    struct transcript *first, *last; /* Those that wait to be played. */
};

struct round {
    const struct batch *batch; /* That its entries are in. */
    uint64_t records_before;
    uint32_t record_count, step_count;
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

static inline int64_t round_watermark(const struct round *round)
{
    return round->watermarks[round->step_count];
}

/* Adds steps to a round. Its counts can stay in registers, and the round is brought up to date by
 * round_filler_end. Nothing else may use the round in between. */
struct round_filler {
    struct round *round;
    int64_t *watermarks;
    uint32_t record_count, step_count;
};

/* The next record will have the number after `records_before`. */
static inline struct round_filler round_filler_begin(struct round *round, size_t most_steps,
                                                     uint64_t records_before)
{
    ARRAY_RESERVE(round->watermarks, round->watermark_capacity,
                  round->step_count + 1 + most_steps + ROUND_SPARE);
    round->records_before = records_before - round->record_count;
    return (struct round_filler){round, round->watermarks, round->record_count, round->step_count};
}

/* Other cores read these arrays when the round was last used, so they are taken back in advance. */
ALWAYS_INLINE void round_add_watermark(struct round_filler *filler, int64_t watermark)
{
    filler->watermarks[++filler->step_count] = watermark;
    prefetch_to_write(&filler->watermarks[filler->step_count + ROUND_SPARE - 1], 1);
}

ALWAYS_INLINE void round_add_record(struct round_filler *filler, size_t shard,
                                    const struct entry *entry, int64_t next_watermark)
{
    struct round_part *part = &filler->round->parts[shard];
    size_t count = part->count++;
    round_add_watermark(filler, next_watermark);
    ARRAY_RESERVE(part->records, part->capacity, count + ROUND_SPARE);
    prefetch_to_write(&part->records[count + ROUND_SPARE / 2], 1);
    part->records[count] = (struct routed_record){.entry = entry,
                                                  .hash = entry->key.hash,
                                                  .number = ++filler->record_count,
                                                  .step = filler->step_count};
}

static inline void round_filler_end(const struct round_filler *filler)
{
    filler->round->record_count = filler->record_count;
    filler->round->step_count = filler->step_count;
}

#endif
