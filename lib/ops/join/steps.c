#include "ops/join/steps.h"

#include <stdlib.h>

static inline void add_step(struct step_list *list, struct step step)
{
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = step;
}

static struct steps steps_of(const struct step_list *list)
{
    return (struct steps){list->items, list->count};
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(((const struct step *)a)->row->number, ((const struct step *)b)->row->number);
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : compare_numbers(a, b);
}

ALWAYS_INLINE bool is_sorted(struct steps steps, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < steps.count; i++)
        if (compare(&steps.items[i - 1], &steps.items[i]) > 0)
            return false;
    return true;
}

struct steps steps_by_number(struct steps steps, struct step_list *room)
{
    if (is_sorted(steps, compare_numbers))
        return steps;
    ARRAY_RESERVE(room->items, room->capacity, steps.count);
    memcpy(room->items, steps.items, steps.count * sizeof *steps.items);
    qsort(room->items, steps.count, sizeof *steps.items, compare_numbers);
    return (struct steps){room->items, steps.count};
}

size_t steps_most_partners(struct steps steps, const struct rule *rule)
{
    int64_t reach = time_subtract(rule->most, rule->least);
    size_t most = 0;
    for (size_t first = 0, last = 0; last < steps.count; last++) {
        while (first < last &&
               time_subtract(steps.items[last].from, steps.items[first].from) > reach)
            first++;
        most = MAX(most, last - first + 1);
    }
    return most;
}

/* Adds a step at `time` if the answer changes there. It replaces one that starts at that time. */
static void note_answer(struct step_maker *self, int64_t time)
{
    struct step_list *answers = &self->answers;
    struct right_row *best = (struct right_row *)contenders_best(&self->contenders, time);
    if (answers->count && answers->items[answers->count - 1].from == time)
        answers->count--;
    const struct right_row *previous =
        answers->count ? answers->items[answers->count - 1].row : NULL;
    if (best != previous)
        add_step(answers, (struct step){time, best});
}

/* Adds a step wherever the best row's reach ends, up to the time `before`. */
static void note_endings(struct step_maker *self, int64_t before)
{
    const struct contenders *contenders = &self->contenders;
    while (contenders->count && contenders->items[contenders->count - 1].last < before)
        note_answer(self, contenders->items[contenders->count - 1].last + 1);
}

/* Sweeps through the sorted rows. */
static struct steps find_answers(struct step_maker *self, const struct rule *rule)
{
    struct reach reach;
    self->answers.count = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        const struct step *step = &self->rows.items[i];
        note_endings(self, step->from);
        rule_reach(rule, step->row, &reach);
        contenders_offer(&self->contenders, rule, step->row, reach.last);
        note_answer(self, step->from);
    }
    note_endings(self, TIME_MAX);
    contenders_clear(&self->contenders);
    return steps_of(&self->answers);
}

/* In an as-of join a row is placed where its reach begins, and otherwise at its time. */
struct steps step_maker_run(struct step_maker *maker, const struct rule *rule, bool is_asof,
                            struct right_row *const *rows, size_t count)
{
    struct step_list *list = &maker->rows;
    struct reach reach;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (rule_reach(rule, rows[i], &reach))
            add_step(list, (struct step){is_asof ? reach.first : rows[i]->time, rows[i]});
    if (!is_sorted(steps_of(list), compare_steps))
        qsort(list->items, list->count, sizeof *list->items, compare_steps);
    return is_asof ? find_answers(maker, rule) : steps_of(list);
}

void step_maker_release(struct step_maker *maker)
{
    memory_free(maker->rows.items);
    memory_free(maker->answers.items);
    contenders_release(&maker->contenders);
}
