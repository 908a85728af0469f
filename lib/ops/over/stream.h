/* eover under --delay. Each fact and each subject waits as a row of a timed table, until the
 * watermark has passed the time from which it counts. The timers then fire in the order that the
 * histories need, so the subjects are written in order of time, and of arrival within one time. */
#ifndef ETIDE_OPS_OVER_STREAM_H
#define ETIDE_OPS_OVER_STREAM_H

#include "ops/over/answer.h"
#include "ops/over/history.h"

enum {
    RECENT_KEYS = 4
};

struct over_stream {
    const struct over_plan *plan;
    struct histories *histories;
    struct answers *answers;
    const struct answers *whole_answers; /* In a shard, the edits of rows are still these. */
    struct keyed_table events;
    struct keyed_table keys; /* Each payload is a history. */
    int64_t lifetime;        /* How long a history matters after its last event, or NO_RANGE. */
    int64_t arrivals;        /* The last event's number. Numbers rise through all the batches. */
    int64_t arrivals_before; /* The same, as this batch began. */
    uint64_t inherited;      /* The events of earlier batches that still wait. */
    uint64_t recent_hashes[RECENT_KEYS]; /* Of the last records' keys, the latest first. */
    int64_t last_due;
    size_t watermark_column;
    struct time_text watermark_text;
    struct buffer notes, answer;
    int64_t *latest_times; /* See is_first_of_peers. NULL if no row may play both roles. */
    struct map files;      /* In a shard: their names, as keys. */
};

/* Call this while the operator opens. The stream must not move. A zeroed one may be released. */
void over_stream_init(struct over_stream *stream, struct histories *histories,
                      struct answers *answers);
void over_stream_release(struct over_stream *stream);

/* Any state has been loaded. */
void over_stream_start(struct over_stream *stream);

/* Without -w, a stream may be divided by key: a shard follows the whole one, which later absorbs
 * it.
 */
bool over_stream_can_divide(const struct over_stream *stream);
void over_stream_follow(struct over_stream *stream, const struct over_stream *whole);
void over_stream_absorb(struct over_stream *whole, const struct over_stream *shard);

/* A left record; and with -w a right one, which counts from `known` on. Either may be late. */
bool over_stream_add_subject(struct over_stream *stream, struct arrival *arrival,
                             struct error *error);
bool over_stream_add_fact(struct over_stream *stream, struct arrival *arrival, int64_t time,
                          int64_t known, struct error *error);

/* The input has ended, and the state is about to be saved. */
bool over_stream_settle(struct over_stream *stream, struct error *error);

#endif
