/* A numbered series of windows [start, end), one starting every `step`. Starts and ends both rise
 * with the number. A step in days or longer is counted on the zone's clocks, so a day may have 23
 * or 25 hours; a shorter one is counted from 1970 in UTC, unless it is aligned locally. */
#ifndef ETIDE_VALUE_TIME_GRID_H
#define ETIDE_VALUE_TIME_GRID_H

#include "value/time/duration.h"
#include "value/time/zone.h"

struct grid {
    struct duration size, step, offset;
    struct zone *zone; /* Borrowed. */
    bool is_local;
    int64_t usual_lead; /* If it is local: how far ahead the zone was on one fixed day. */
};

/* How many windows a record may be in. */
enum {
    GRID_MOST_OVERLAP = 1000000
};

bool grid_init(struct grid *grid, struct duration size, struct duration step,
               struct duration offset, struct zone *zone, struct error *error);

/* Counts a step shorter than a day on the zone's clocks too. Where they change by whole steps, the
 * windows go on as they were, so a repeated hour has windows of its own. Otherwise the window in
 * which they change is longer or shorter. */
void grid_align_locally(struct grid *grid);

int64_t grid_start(const struct grid *grid, int64_t window);
int64_t grid_end(const struct grid *grid, int64_t window);

/* The windows that hold `time` are first to last. Between windows, first is last + 1. */
int64_t grid_first(const struct grid *grid, int64_t time);
int64_t grid_last(const struct grid *grid, int64_t time);

/* A stretch of time [from, until) whose instants all lie in the same windows. */
struct pane {
    int64_t from, until;
    int64_t first, last;
};

struct pane grid_pane(const struct grid *grid, int64_t time);

#endif
