/* eover under --delay. Each fact and each subject waits as a row of a timed table, until the
 * watermark has passed the time from which it counts. The timers then fire in the order that the
 * histories need, so the subjects are written in order of time, and of arrival within one time. */
#ifndef ETIDE_OPS_OVER_STREAM_H
#define ETIDE_OPS_OVER_STREAM_H

#include "ops/over/answer.h"
#include "ops/over/history.h"

struct over_stream {
    const struct over_plan *plan;
    struct histories *histories;
    struct answers *answers;
    struct keyed_table events;
    struct keyed_table keys; /* Each payload is a history. */
    int64_t lifetime;        /* How long a history matters after its last event, or NO_RANGE. */
    int64_t arrivals;        /* In this batch and all before it. */
    int64_t last_due;
    size_t watermark_column;
    struct time_text watermark_text;
    struct buffer notes, answer;
};

/* Call this while the operator opens. The stream must not move. A zeroed one may be released. */
void over_stream_init(struct over_stream *stream, struct histories *histories,
                      struct answers *answers);
void over_stream_release(struct over_stream *stream);

/* A left record; and with -w a right one, which counts from `known` on. Either may be late. */
bool over_stream_add_subject(struct over_stream *stream, struct arrival *arrival,
                             struct error *error);
bool over_stream_add_fact(struct over_stream *stream, struct arrival *arrival, int64_t time,
                          int64_t known, struct error *error);

/* The input has ended, and the state is about to be saved. */
bool over_stream_settle(struct over_stream *stream, struct error *error);

#endif
