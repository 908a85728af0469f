/* The periods that time is cut into. A grain counts from 1 in grain_names; 0 is all time as one. */
#ifndef ETIDE_OPS_METRIC_MODEL_GRAIN_H
#define ETIDE_OPS_METRIC_MODEL_GRAIN_H

#include "value/time/grid.h"

extern const char *const grain_names[];

struct grain {
    int number;
    struct grid grid;
    struct pane last; /* The period that was last asked for. */
};

/* `zone` is borrowed. Days and longer follow it, and weeks start on Monday. */
struct grain grain_of(int number, struct zone *zone);

static inline const char *grain_name(int number)
{
    return number ? grain_names[number - 1] : "none";
}

/* Periods are numbered in order. */
static inline int64_t grain_period(struct grain *grain, int64_t time)
{
    if (UNLIKELY(grain->number && (time < grain->last.from || time >= grain->last.until)))
        grain->last = grid_pane(&grain->grid, time);
    return grain->last.first;
}

int64_t grain_start(const struct grain *grain, int64_t period);
int64_t grain_end(const struct grain *grain, int64_t period);

/* Whether a period starts at `time`. The ends of time count. */
bool grain_has_edge(struct grain *grain, int64_t time);

/* Whether each period of `fine` lies within one of `coarse`, for the times from `first` to `last`.
 */
bool grain_nests(struct grain *fine, struct grain *coarse, int64_t first, int64_t last);

/* How many periods make up `length`; 0 if that is not a whole number. */
int64_t grain_count(const struct grain *grain, struct duration length);

bool grain_follows_zone(const struct grain *grain);

#endif
