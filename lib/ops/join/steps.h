/* What a batch join holds for each key: its right rows in order of time, or for an as-of join its
 * answers as steps in time. A left record then costs one search, however the candidates were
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
    const struct step *items;
    size_t count;
};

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

/* In an as-of join, for a left record of this time. It may be NULL. */
static inline const struct right_row *steps_answer(struct steps steps, const struct rule *rule,
                                                   int64_t time)
{
    size_t count = steps_until(steps, rule_view(rule, time));
    return count ? steps.items[count - 1].row : NULL;
}

/* The same in an equality join. */
static inline struct steps steps_in_reach(struct steps steps, const struct rule *rule, int64_t time)
{
    size_t first = steps_until(steps, time_subtract(time_add(time, rule->least), 1));
    size_t end = steps_until(steps, time_add(time, rule->most));
    return (struct steps){steps.items + first, MAX(end, first) - first};
}

/* A list that grows. A zeroed one is empty, and its items are freed with memory_free. */
struct step_list {
    struct step *items;
    size_t count, capacity;
};

/* The same steps in the order of their rows' file. They may be put in `room` for that. */
struct steps steps_by_number(struct steps steps, struct step_list *room);

/* The most of an equality join's steps that one left record could be paired with. */
size_t steps_most_partners(struct steps steps, const struct rule *rule);

/* Zero it to begin. */
struct step_maker {
    struct step_list rows, answers;
    struct contenders contenders;
};

/* The steps of one key, from its rows in the order of their file. They last until the next call. */
struct steps step_maker_run(struct step_maker *maker, const struct rule *rule, bool is_asof,
                            struct right_row *const *rows, size_t count);
void step_maker_release(struct step_maker *maker);

#endif
