/* A queue of items that are due at some time. Items with one time come out in no set order.
 *
 * It is made for millions of timers and a clock that moves forward, where a binary heap would miss
 * the cache at each level. It knows the next few timers in advance, so that its owner can prefetch
 * their items. timers.c says how. */
#ifndef ETIDE_BASE_CONTAINERS_TIMERS_H
#define ETIDE_BASE_CONTAINERS_TIMERS_H

#include "base/containers/heap.h"
#include "base/containers/prefix_sort.h"

/* Each slot's prefix is the ordered bits of a time. */
struct timer_list {
    struct sort_slot *items;
    size_t count, capacity;
    uint64_t earliest;
};

enum {
    TIMER_DIGIT_BITS = 6,
    TIMER_LEVELS = 11
};

struct timers {
    int64_t earliest; /* INT64_MAX if there is none. */
    size_t count;

    struct timer_list near; /* Sorted. Those before `near_taken` have been taken. */
    size_t near_taken;
    uint64_t far_from;
    struct heap late;

    uint64_t clock;
    uint64_t occupied[TIMER_LEVELS];
    struct timer_list lists[TIMER_LEVELS][1 << TIMER_DIGIT_BITS];
};

void timers_init(struct timers *timers);
void timers_release(struct timers *timers);

void timers_add(struct timers *timers, int64_t due, void *item);

static inline bool timers_due_by(const struct timers *timers, int64_t time)
{
    return timers->earliest <= time && timers->count;
}

/* Removes one that is due at `earliest`, and returns it. There must be one. */
void *timers_take(struct timers *timers);

/* If thousands that are due at `earliest` lie together, as at the end of a window that all keys
 * share, this removes those without copying them. The caller frees the list's items. Others may be
 * due at the same time. */
bool timers_take_crowd(struct timers *timers, struct timer_list *crowd);

/* The timer that will probably be taken after `ahead` others, or NULL if that is not known. */
static inline const struct sort_slot *timers_peek(const struct timers *timers, size_t ahead)
{
    size_t index = timers->near_taken + ahead;
    return index < timers->near.count ? &timers->near.items[index] : NULL;
}

#endif
