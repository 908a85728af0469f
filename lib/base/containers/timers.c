/* A timer is listed by the highest digit in which its time differs from the clock, and by that
 * digit's value. Each list on level 0 therefore holds just one time. */
#include "base/containers/timers.h"

#include "base/memory.h"

enum {
    DIGITS = 1 << TIMER_DIGIT_BITS,
    FEW = 256
};

void timers_init(struct timers *timers)
{
    *timers = (struct timers){.earliest = INT64_MAX};
}

void timers_release(struct timers *timers)
{
    for (int level = 0; level < TIMER_LEVELS; level++)
        for (int digit = 0; digit < DIGITS; digit++)
            memory_free(timers->lists[level][digit].items);
    memory_free(timers->taken.items);
}

static inline void place(struct timers *timers, struct timer timer)
{
    uint64_t time = ordered_bits(timer.due);
    unsigned level =
        (63 - (unsigned)__builtin_clzll((time ^ timers->clock) | 1)) / TIMER_DIGIT_BITS;
    unsigned digit = time >> (level * TIMER_DIGIT_BITS) & (DIGITS - 1);
    struct timer_list *list = &timers->lists[level][digit];
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->earliest = list->count ? MIN(list->earliest, timer.due) : timer.due;
    list->items[list->count++] = timer;
    timers->occupied[level] |= UINT64_C(1) << digit;
}

void timers_add(struct timers *timers, int64_t due, void *pointer)
{
    place(timers, (struct timer){due, pointer});
    timers->earliest = MIN(timers->earliest, due);
    timers->count++;
}

static int lowest_level(const struct timers *timers)
{
    int level = 0;
    while (!timers->occupied[level])
        level++;
    return level;
}

static const struct timer_list *if_few(const struct timer_list *list)
{
    static const struct timer_list none;
    return list && list->count <= FEW ? list : &none;
}

struct timer_list *timers_take(struct timers *timers)
{
    int level = lowest_level(timers);
    struct timer_list *list = &timers->lists[level][__builtin_ctzll(timers->occupied[level])],
                      *taken = &timers->taken;
    int64_t due = timers->earliest;
    timers->occupied[level] &= timers->occupied[level] - 1;
    timers->clock = ordered_bits(due);
    if (timers->nearly_due) {
        uint64_t others = timers->occupied[level];
        timers->nearly_due(timers, if_few(list),
                           if_few(others ? &timers->lists[level][__builtin_ctzll(others)] : NULL));
    }
    taken->count = 0;
    for (const struct timer *timer = list->items; timer < list->items + list->count; timer++) {
        if (timer->due != due) {
            place(timers, *timer);
        } else {
            ARRAY_RESERVE(taken->items, taken->capacity, taken->count + 1);
            taken->items[taken->count++] = *timer;
        }
    }
    list->count = 0;
    if (list->capacity > FEW) { /* Or in time every list would keep room for all the timers. */
        memory_free(list->items);
        *list = (struct timer_list){0};
    }
    timers->count -= taken->count;
    level = timers->count ? lowest_level(timers) : 0;
    timers->earliest = timers->count
                           ? timers->lists[level][__builtin_ctzll(timers->occupied[level])].earliest
                           : INT64_MAX;
    return taken;
}
