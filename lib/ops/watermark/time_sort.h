/* The records that --sort holds until W reaches them. Each is a row of the runtime's keyed table,
 * with a timer at its event time, so it spills and is kept in --state. Its key counts the arrivals,
 * and timers of one time fire in the order of their keys: that makes the sort stable. */
#ifndef ETIDE_OPS_WATERMARK_TIME_SORT_H
#define ETIDE_OPS_WATERMARK_TIME_SORT_H

#include "operator/context.h"

/* `record` lasts until this returns. */
typedef bool time_sort_writer(void *owner, const struct record *record, int64_t time, int64_t stamp,
                              struct error *error);

struct time_sort {
    struct keyed_table *table;
    int64_t arrivals;  /* In this batch and all before it. */
    int64_t last_time; /* Of the last record that this run has let go, or TIME_MIN. */
    time_sort_writer *write;
    void *owner;
};

/* Call this while the operator opens. The struct must not move. */
void time_sort_open(struct time_sort *sort, struct context *context, time_sort_writer *write,
                    void *owner);

/* Holds a record that is not behind W, or writes it if it need not wait. */
bool time_sort_add(struct time_sort *sort, const struct arrival *arrival, struct error *error);

#endif
