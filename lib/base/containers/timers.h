/* A queue of things that are due at some time, for a clock that never goes back: nothing may be
 * added for a time before the last one taken. It is a radix heap, so a timer is moved a few times
 * between arrays, in sequence, where a binary heap would miss the cache at each level. */
#ifndef ETIDE_BASE_CONTAINERS_TIMERS_H
#define ETIDE_BASE_CONTAINERS_TIMERS_H

#include "base/slice.h"

struct timer {
    int64_t due;
    void *pointer;
};

struct timer_list {
    struct timer *items;
    size_t count, capacity;
    int64_t earliest;
};

enum {
    TIMER_DIGIT_BITS = 6,
    TIMER_LEVELS = 11
};

struct timers {
    int64_t earliest; /* INT64_MAX if there is none. */
    size_t count;
    uint64_t clock;
    uint64_t occupied[TIMER_LEVELS];
    struct timer_list lists[TIMER_LEVELS][1 << TIMER_DIGIT_BITS];
    struct timer_list taken;
    /* Optional, to prefetch what timers point at: is shown a few that are about to be taken, and
     * the few after those. Either list may be empty. */
    void (*nearly_due)(struct timers *timers, const struct timer_list *next,
                       const struct timer_list *after);
};

void timers_init(struct timers *timers);
void timers_release(struct timers *timers);

void timers_add(struct timers *timers, int64_t due, void *pointer);

static inline bool timers_due_by(const struct timers *timers, int64_t time)
{
    return timers->earliest <= time && timers->count;
}

/* Removes all that are due at the earliest time. The list is the caller's until the next take. */
struct timer_list *timers_take(struct timers *timers);

#endif
