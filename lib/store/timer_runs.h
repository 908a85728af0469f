/* Timers that have gone to disk. Each spill adds a run, sorted by time and then key, and the least
 * of the runs' heads is the next timer. Private to the keyed table. */
#ifndef ETIDE_STORE_TIMER_RUNS_H
#define ETIDE_STORE_TIMER_RUNS_H

#include "store/spool.h"

struct stored_timer {
    int64_t due;
    struct slice key;
};

/* A zeroed one is empty. */
struct timer_runs {
    struct timer_run *newest;
};

static inline int stored_timer_compare(struct stored_timer a, struct stored_timer b)
{
    return a.due != b.due ? COMPARE(a.due, b.due) : slice_compare(a.key, b.key);
}

/* A run is written by these three, with its timers in order, and no other call in between. */
void timer_runs_begin(struct timer_runs *runs);
bool timer_runs_add(struct timer_runs *runs, struct stored_timer timer, struct error *error);
bool timer_runs_end(struct timer_runs *runs, struct error *error);

/* The least timer, or NULL. It lasts until the next change. */
const struct stored_timer *timer_runs_first(struct timer_runs *runs);
bool timer_runs_drop_first(struct timer_runs *runs, struct error *error);

void timer_runs_release(struct timer_runs *runs);

#endif
