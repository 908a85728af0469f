/* eover over input in any order. Nothing is written before the end of input.
 *
 *   1. Each subject's record is put aside, in order. What the histories need of subjects and facts,
 *      which is far less, is divided among partitions by key.
 *   2. Each partition is sorted by key and time (events.h), and swept (sweep.h). Its answers are
 *      put back into the order of their subjects.
 *   3. The records are read back. Each takes the next answer of its partition, and is written.
 *
 * So no record is ever sorted, and a partition is mostly small enough for the processor's cache.
 * Each shard has a batch of its own for steps 1 and 3, with whichever records its core decoded. */
#ifndef ETIDE_OPS_OVER_BATCH_H
#define ETIDE_OPS_OVER_BATCH_H

#include "operator/narrowing.h"
#include "ops/over/answer.h"
#include "ops/over/events.h"
#include "ops/over/history.h"

struct over_batch {
    const struct over_plan *plan;
    struct histories *histories;
    struct answers *answers;
    struct narrowing narrowing;
    struct partitions records; /* It has just one. */
    struct events events;      /* After step 2 its partitions have the answers instead. */
    struct buffer item;
    const struct shape *shape; /* That of the last run that was put aside or read back. */
    uint64_t last_subject; /* The number of the last that was put aside; then of a run's first. */

    struct over_batch *whole; /* Itself, unless it is a shard's. */
    struct event_sources shards;
    bool is_swept;
};

/* Call this before any column is requested; `histories` need not be ready yet. The batch must not
 * move. A zeroed one may be released too. */
void over_batch_init(struct over_batch *batch, struct histories *histories,
                     struct answers *answers);

/* For a shard, before any record. */
void over_batch_follow(struct over_batch *batch, struct over_batch *whole);
void over_batch_release(struct over_batch *batch);

/* A left record; and with -w a right one, which counts from `known` on. */
bool over_batch_add_subject(struct over_batch *batch, const struct arrival *arrival,
                            struct error *error);
bool over_batch_add_fact(struct over_batch *batch, const struct arrival *arrival, int64_t time,
                         int64_t known, struct error *error);

/* For the whole batch: step 2 for its shards too, and step 3 for itself. Only the first call does
 * anything. */
bool over_batch_finish(struct over_batch *batch, struct error *error);

/* Step 3, until it is done or the merger is full. */
bool over_batch_write(struct over_batch *batch, struct error *error);

#endif
