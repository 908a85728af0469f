/* eover over input in any order. Nothing is written before the end of input.
 *
 *   1. Each subject's record is put aside, in order. What the histories need of subjects and facts,
 *      which is far less, is divided among partitions by key.
 *   2. Each partition is sorted by key and time (events.h), and swept (sweep.h). Its answers are
 *      put back into the order of their subjects.
 *   3. The records are read back. Each takes the next answer of its partition, and is written.
 *
 * So no record is ever sorted, and a partition is mostly small enough for the processor's cache. */
#ifndef ETIDE_OPS_OVER_BATCH_H
#define ETIDE_OPS_OVER_BATCH_H

#include "operator/narrowing.h"
#include "ops/over/answer.h"
#include "ops/over/history.h"
#include "store/partitions.h"

struct over_batch {
    const struct over_plan *plan;
    struct histories *histories;
    struct answers *answers;
    struct narrowing narrowing;
    struct spool records;
    struct partitions events, parts;
    struct buffer item;
};

/* Call this before any column is requested; `histories` need not be ready yet. The batch must not
 * move. A zeroed one may be released too. */
void over_batch_init(struct over_batch *batch, struct histories *histories,
                     struct answers *answers);
void over_batch_release(struct over_batch *batch);

/* A left record; and with -w a right one, which counts from `known` on. */
bool over_batch_add_subject(struct over_batch *batch, const struct entry *entry, int64_t time,
                            struct error *error);
bool over_batch_add_fact(struct over_batch *batch, const struct entry *entry, int64_t time,
                         int64_t known, struct error *error);

bool over_batch_finish(struct over_batch *batch, struct error *error);

#endif
