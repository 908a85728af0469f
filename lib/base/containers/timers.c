/* Most timers wait in a radix heap: each is listed by the highest digit in which its time differs
 * from the clock, and by that digit's value, so the lists cover stretches of time in order. When
 * the earliest list is needed, the clock moves to its start. A long list is then spread over the
 * lower levels. A few short ones are sorted, and become the near list, which timers are taken from.
 *
 * A timer that is added for a time before `far_from`, the end of the near list, is too late for the
 * radix heap and waits in an ordinary one. */
#include "base/containers/timers.h"

#include <assert.h>

#include "base/memory.h"

enum {
    DIGITS = 1 << TIMER_DIGIT_BITS,
    MOST_TO_SORT = 4096,
    ENOUGH_NEAR = 1024, /* So that few timers are too close to its start to be prefetched. */
    MOST_LATE = 4096,
    MOST_KEPT_ROOM = 256
};

static int64_t time_of(uint64_t bits)
{
    return (int64_t)ordered_bits((int64_t)bits);
}

void timers_init(struct timers *timers)
{
    *timers = (struct timers){.earliest = INT64_MAX};
}

void timers_release(struct timers *timers)
{
    for (int level = 0; level < TIMER_LEVELS; level++)
        for (int digit = 0; digit < DIGITS; digit++)
            memory_free(timers->lists[level][digit].items);
    memory_free(timers->near.items);
    heap_release(&timers->late);
}

static inline void place(struct timers *timers, struct sort_slot timer)
{
    uint64_t differing = (timer.prefix ^ timers->clock) | 1;
    unsigned level = (63 - (unsigned)__builtin_clzll(differing)) / TIMER_DIGIT_BITS;
    unsigned digit = timer.prefix >> (level * TIMER_DIGIT_BITS) & (DIGITS - 1);
    struct timer_list *list = &timers->lists[level][digit];
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->earliest = list->count ? MIN(list->earliest, timer.prefix) : timer.prefix;
    list->items[list->count++] = timer;
    timers->occupied[level] |= UINT64_C(1) << digit;
}

static bool has_near(const struct timers *timers)
{
    return timers->near_taken < timers->near.count;
}

/* The near list reaches so far ahead that new timers keep falling within it. It goes back to the
 * radix heap, with all of the late ones that can. */
static void give_up_near(struct timers *timers)
{
    for (; has_near(timers); timers->near_taken++)
        place(timers, timers->near.items[timers->near_taken]);
    timers->far_from = timers->clock;
    struct heap late = timers->late;
    timers->late = (struct heap){0};
    for (size_t i = 0; i < late.count; i++) {
        uint64_t time = ordered_bits(late.items[i].priority);
        if (time < timers->far_from)
            heap_push(&timers->late, late.items[i]);
        else
            place(timers, (struct sort_slot){.prefix = time, .item = late.items[i].pointer});
    }
    heap_release(&late);
}

void timers_add(struct timers *timers, int64_t due, void *item)
{
    timers->earliest = MIN(timers->earliest, due);
    timers->count++;
    if (LIKELY(ordered_bits(due) >= timers->far_from)) {
        place(timers, (struct sort_slot){.prefix = ordered_bits(due), .item = item});
        return;
    }
    heap_push(&timers->late, (struct heap_item){.priority = due, .pointer = item});
    if (timers->late.count > MOST_LATE && timers->far_from > timers->clock)
        give_up_near(timers);
}

/* The radix heap's earliest list, or NULL. */
static struct timer_list *first_list(struct timers *timers)
{
    for (int level = 0; level < TIMER_LEVELS; level++)
        if (timers->occupied[level])
            return &timers->lists[level][__builtin_ctzll(timers->occupied[level])];
    return NULL;
}

static void vacate_first_list(struct timers *timers)
{
    int level = 0;
    while (!timers->occupied[level])
        level++;
    timers->occupied[level] &= timers->occupied[level] - 1;
}

/* Room is kept for the next use, but not so much that every list would have room for all timers. */
static void empty_list(struct timer_list *list)
{
    list->count = 0;
    if (list->capacity <= MOST_KEPT_ROOM)
        return;
    memory_free(list->items);
    *list = (struct timer_list){0};
}

static bool has_one_time(const struct timer_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].prefix != list->earliest)
            return false;
    return true;
}

/* Spreads lists until the first is short, or needs no sorting. */
static struct timer_list *take_short_list(struct timers *timers)
{
    for (;;) {
        struct timer_list *list = first_list(timers);
        vacate_first_list(timers);
        timers->clock = list->earliest;
        if (list->count <= MOST_TO_SORT || has_one_time(list))
            return list;
        for (size_t i = 0; i < list->count; i++)
            place(timers, list->items[i]);
        empty_list(list);
    }
}

static void fill_near(struct timers *timers)
{
    struct timer_list *near = &timers->near, *list = take_short_list(timers);
    struct timer_list used = *near;
    *near = *list;
    *list = used;
    empty_list(list);
    prefix_sort(near->items, near->count, NULL);

    while (near->count < ENOUGH_NEAR) {
        list = first_list(timers);
        if (!list || list->count > MOST_TO_SORT)
            break;
        vacate_first_list(timers);
        prefix_sort(list->items, list->count, NULL);
        ARRAY_RESERVE(near->items, near->capacity, near->count + list->count);
        memcpy(near->items + near->count, list->items, list->count * sizeof *list->items);
        near->count += list->count;
        empty_list(list);
    }
    timers->near_taken = 0;
    timers->far_from = near->items[near->count - 1].prefix;
}

static int64_t find_earliest(struct timers *timers)
{
    int64_t late = timers->late.count ? timers->late.items[0].priority : INT64_MAX;
    if (has_near(timers))
        return MIN(late, time_of(timers->near.items[timers->near_taken].prefix));
    const struct timer_list *list = first_list(timers);
    return list ? MIN(late, time_of(list->earliest)) : late;
}

void *timers_take(struct timers *timers)
{
    assert(timers->count);
    void *item;
    if (heap_has_at_most(&timers->late, timers->earliest)) {
        item = heap_pop(&timers->late).pointer;
    } else {
        if (!has_near(timers))
            fill_near(timers);
        item = timers->near.items[timers->near_taken++].item;
    }
    timers->count--;
    timers->earliest = find_earliest(timers);
    return item;
}

bool timers_take_crowd(struct timers *timers, struct timer_list *crowd)
{
    struct timer_list *near = &timers->near;
    if (timers->count <= MOST_TO_SORT || heap_has_at_most(&timers->late, timers->earliest))
        return false;
    if (!has_near(timers))
        fill_near(timers);
    if (timers->near_taken || near->count <= MOST_TO_SORT ||
        near->items[0].prefix != near->items[near->count - 1].prefix)
        return false;
    *crowd = *near;
    *near = (struct timer_list){0};
    timers->count -= crowd->count;
    timers->earliest = find_earliest(timers);
    return true;
}
