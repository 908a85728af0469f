/* What a broadcast join holds for each key: its right rows in order of time, or for an as-of join
 * its answers as steps in time. A left record then costs one search, however the candidates were
 * filtered. */
#ifndef ETIDE_OPS_JOIN_STEPS_H
#define ETIDE_OPS_JOIN_STEPS_H

#include "ops/join/rule.h"

/* An as-of join's answer from a time on, perhaps NULL; or an equality join's row, and its time. */
struct step {
    int64_t from;
    struct right_row *row;
};

struct steps {
    struct step *items;
    size_t count;
};

/* Its steps follow it, one list for each rule, and then its bytes. */
struct right_key {
    struct map_key key;
    struct steps steps[];
};

/* A list that grows. A zeroed one is empty, and its items are freed with memory_free. */
struct step_list {
    struct step *items;
    size_t count, capacity;
};

static inline void step_list_add(struct step_list *list, struct step step)
{
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = step;
}

/* Into the order of their file. */
void step_list_sort_by_number(struct step_list *list);

/* How many of the steps start at or before `time`. */
static inline size_t steps_until(struct steps steps, int64_t time)
{
    size_t low = 0;
    if (!steps.count)
        return 0;
    for (size_t count = steps.count; count > 1; count -= count / 2)
        low += steps.items[low + count / 2].from <= time ? count / 2 : 0;
    return low + (steps.items[low].from <= time);
}

/* It sorts the keys' steps on every thread, and owns the answers. Zero it to begin. */
struct step_makers {
    struct step_maker *items;
    size_t count;
};

/* Each of `keys` is a right_key, with a step for each of its rows under rule number `index`. */
struct step_order {
    struct map *keys;
    const struct rule *rules;
    size_t rule_count, index;
    bool makes_answers;
};

/* Sorts those steps, and returns the most rows that one left record could be paired with. Or if it
 * `makes_answers`, those replace the steps; and after the only rule, copies replace the keys. */
size_t step_makers_run(struct step_makers *makers, struct step_order order);
void step_makers_release(struct step_makers *makers);

#endif
