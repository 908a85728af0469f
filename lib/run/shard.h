/* A shard runs an operator over the records of some keys. A run's first has all the keys, until
 * it is split (run/shards.h).
 *
 * It is given each record with the W before and after it, and never works out a W itself. It calls
 * the operator, fires the timers that W has reached, and spills in between. What the operator emits
 * goes to the merger, tagged with the record or the timer at hand. */
#ifndef ETIDE_RUN_SHARD_H
#define ETIDE_RUN_SHARD_H

#include "operator/context.h"

struct shard {
    struct context *context;
    struct stream_operator *logic;
    bool (*take_one)(struct stream_operator *logic, struct arrival *arrival, struct error *error);
    const struct keyed_table *table; /* The operator's main one, or NULL. */
    const int64_t *next_due;         /* No timer is due before this. */
    bool has_warned_of_spill;
};

/* Both are borrowed, and the operator has been started. */
void shard_init(struct shard *shard, struct context *context, struct stream_operator *logic);

/* The slow parts of the two functions below. */
bool shard_wake(struct shard *shard, struct error *error);
void shard_plot(const struct shard *shard, const struct arrival *arrival);

/* W has moved, and perhaps not by any record. */
static inline bool shard_advance(struct shard *shard, int64_t watermark, struct error *error)
{
    shard->context->watermark = watermark;
    if (LIKELY(watermark < *shard->next_due && watermark < shard->logic->alarm))
        return true;
    return shard_wake(shard, error);
}

ALWAYS_INLINE bool shard_take(struct shard *shard, struct arrival *arrival, struct error *error)
{
    struct context *context = shard->context;
    context->merger.record_number = arrival->number;
    if (!shard->take_one(shard->logic, arrival, error))
        return false;
    if (UNLIKELY(context->plot))
        shard_plot(shard, arrival);
    return shard_advance(shard, arrival->next_watermark, error) &&
           workspace_relieve(&context->workspace, error);
}

/* Warns, once, if the rows that wait for the watermark take more than --memory on disk. */
void shard_check_spill(struct shard *shard);

/* The stream is over, so every timer fires. */
bool shard_end(struct shard *shard, struct error *error);

#endif
