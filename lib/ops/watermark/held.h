/* The records that --sort holds until W reaches them. Each is a row of the runtime's keyed table,
 * with a timer at its event time, so it spills and is kept in --state. Its key counts the arrivals,
 * and timers of one time fire in the order of their keys: that makes the sort stable. */
#ifndef ETIDE_OPS_WATERMARK_HELD_H
#define ETIDE_OPS_WATERMARK_HELD_H

#include "operator/context.h"

/* `record` lasts until this returns. */
typedef bool held_writer(void *owner, const struct record *record, int64_t time, int64_t stamp,
                         struct error *error);

struct held_records {
    struct keyed_table *table;
    int64_t arrivals;  /* In this batch and all before it. */
    int64_t last_time; /* Of the last record that this run has let go, or TIME_MIN. */
    held_writer *write;
    void *owner;
};

/* Call this while the operator opens. The struct must not move. */
void held_open(struct held_records *held, struct context *context, held_writer *write, void *owner);

void held_add(struct held_records *held, const struct arrival *arrival);

#endif
