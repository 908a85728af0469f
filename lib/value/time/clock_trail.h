/* --ambiguous infer: which of its two occurrences a repeated local time is, judged by the times
 * before it in the same field. A trail follows one field through the days around a change of the
 * clocks, and must be shown every time that it has there, in order. */
#ifndef ETIDE_VALUE_TIME_CLOCK_TRAIL_H
#define ETIDE_VALUE_TIME_CLOCK_TRAIL_H

#include "value/time/zone.h"

/* Zero it to begin. A reading is what the local clock shows; all times are in seconds. */
struct clock_trail {
    int64_t change_at; /* The change that the rest is about. */
    int64_t newest;    /* The latest instant so far. */
    int64_t last_reading;
    int64_t run;        /* How many records in a row have had that reading. */
    int64_t hourly_run; /* If the reading before was whole changes earlier, its run; else 0. */
    bool was_early;     /* The last reading was before the repeated ones. */
    bool has_repeats;   /* Some readings were repeated ones, and none since has been after them. */
    bool has_gone_back;
};

enum trail_finding {
    TRAIL_CLEAR,
    TRAIL_NEVER_WENT_BACK, /* The repeated readings have ended, and all were taken as the first. */
    TRAIL_UNCLEAR          /* They do not go once forward, back, and forward again. */
};

/* Sets *offset to that of `reading`. `change` must be near it, and put the clocks back. */
enum trail_finding clock_trail_follow(struct clock_trail *trail, struct zone_change change,
                                      int64_t reading, int32_t *offset);

/* Whether the trail would have to say TRAIL_NEVER_WENT_BACK if it ended here. */
static inline bool clock_trail_is_undecided(const struct clock_trail *trail)
{
    return trail->has_repeats && !trail->has_gone_back;
}

#endif
