#include "ops/join/steps.h"

#include <stdlib.h>

#include "base/tasks.h"

enum {
    LEAST_KEYS = 4096, /* For each thread, or it is not worth starting. */
    SLOTS_AHEAD = 16,
    ROWS_AHEAD = 32
};

/* It has the keys in one stretch of the map's slots. */
struct step_maker {
    struct task task;
    struct step_order order;
    size_t first_slot, end_slot;
    size_t most_partners;

    struct step_list scratch;
    struct contenders contenders;
    struct arena arena;
    char apart[CACHE_LINE]; /* From the next thread's. */
};

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->row->number, b->row->number);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(((const struct step *)a)->row->number, ((const struct step *)b)->row->number);
}

static void sort_steps(struct steps steps, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < steps.count; i++)
        if (compare(&steps.items[i - 1], &steps.items[i]) > 0) {
            qsort(steps.items, steps.count, sizeof *steps.items, compare);
            return;
        }
}

void step_list_sort_by_number(struct step_list *list)
{
    sort_steps((struct steps){list->items, list->count}, compare_numbers);
}

/* Adds a step at `time` if the answer changes there. It replaces one that starts at that time. */
static void note_answer(struct step_maker *self, int64_t time)
{
    struct right_row *best = (struct right_row *)contenders_best(&self->contenders, time);
    if (self->scratch.count && self->scratch.items[self->scratch.count - 1].from == time)
        self->scratch.count--;
    const struct right_row *previous =
        self->scratch.count ? self->scratch.items[self->scratch.count - 1].row : NULL;
    if (best != previous)
        step_list_add(&self->scratch, (struct step){time, best});
}

/* Adds a step wherever the best row's reach ends, up to the time `before`. */
static void note_endings(struct step_maker *self, int64_t before)
{
    const struct contenders *contenders = &self->contenders;
    while (contenders->count && contenders->items[contenders->count - 1].last < before)
        note_answer(self, contenders->items[contenders->count - 1].last + 1);
}

/* Sweeps through one key's sorted rows, and leaves the steps of its answers in the scratch. */
static void find_answers(struct step_maker *self, const struct rule *rule, struct steps rows)
{
    struct reach reach;
    self->scratch.count = 0;
    for (const struct step *step = rows.items; step < rows.items + rows.count; step++) {
        note_endings(self, step->from);
        rule_reach(rule, step->row, &reach);
        contenders_offer(&self->contenders, rule, step->row, reach.last);
        note_answer(self, step->from);
    }
    note_endings(self, TIME_MAX);
    contenders_clear(&self->contenders);
}

static struct steps copy_answers(const struct step_maker *self, void *room)
{
    if (self->scratch.count)
        memcpy(room, self->scratch.items, self->scratch.count * sizeof(struct step));
    return (struct steps){room, self->scratch.count};
}

/* With one rule, the key moves to just before its answers. A lookup then has a miss less. */
static void keep_answers(struct step_maker *self, struct map_slot *slot)
{
    struct right_key *key = (struct right_key *)slot->item;
    size_t size = self->scratch.count * sizeof(struct step);
    if (self->order.rule_count > 1) {
        key->steps[self->order.index] = copy_answers(self, arena_alloc(&self->arena, size));
        return;
    }
    size_t head_size = sizeof *key + sizeof(struct steps);
    struct right_key *moved = arena_alloc(&self->arena, head_size + size + key->key.bytes.size);
    char *bytes = (char *)moved + head_size + size;
    slice_copy(bytes, key->key.bytes);
    moved->key = (struct map_key){{bytes, key->key.bytes.size}, key->key.hash};
    moved->steps[0] = copy_answers(self, (char *)moved + head_size);
    slot->item = &moved->key;
}

static size_t most_partners_of(const struct rule *rule, struct steps rows)
{
    int64_t reach = time_subtract(rule->most, rule->least);
    size_t most = 0;
    for (size_t first = 0, last = 0; last < rows.count; last++) {
        while (first < last && time_subtract(rows.items[last].from, rows.items[first].from) > reach)
            first++;
        most = MAX(most, last - first + 1);
    }
    return most;
}

static void make_steps(struct task *task)
{
    struct step_maker *self = (struct step_maker *)task;
    const struct step_order *order = &self->order;
    const struct rule *rule = &order->rules[order->index];
    struct map_slot *end = order->keys->slots + self->end_slot;
    for (struct map_slot *slot = order->keys->slots + self->first_slot; slot < end; slot++) {
        if (slot + SLOTS_AHEAD < end)
            __builtin_prefetch(slot[SLOTS_AHEAD].item);
        if (!slot->item)
            continue;
        struct steps rows = ((struct right_key *)slot->item)->steps[order->index];
        for (size_t i = 0; i < MIN(rows.count, ROWS_AHEAD); i++)
            __builtin_prefetch(rows.items[i].row);
        sort_steps(rows, compare_steps);
        if (order->makes_answers) {
            find_answers(self, rule, rows);
            keep_answers(self, slot);
        } else {
            self->most_partners = MAX(self->most_partners, most_partners_of(rule, rows));
        }
    }
}

size_t step_makers_run(struct step_makers *makers, struct step_order order)
{
    const struct map *keys = order.keys;
    if (!keys->count)
        return 0;
    if (!makers->items) {
        makers->count = MIN(tasks_threads(), keys->count / LEAST_KEYS + 1);
        makers->items = memory_zeroed(makers->count, sizeof *makers->items);
    }
    size_t slot_count = keys->mask + 1, most_partners = 0;
    for (size_t i = 0; i < makers->count; i++) {
        struct step_maker *maker = &makers->items[i];
        maker->order = order;
        maker->first_slot = slot_count * i / makers->count;
        maker->end_slot = slot_count * (i + 1) / makers->count;
        if (makers->count > 1)
            task_start(&maker->task, make_steps);
        else
            make_steps(&maker->task);
    }
    for (size_t i = 0; i < makers->count; i++) {
        task_wait(&makers->items[i].task);
        most_partners = MAX(most_partners, makers->items[i].most_partners);
    }
    return most_partners;
}

void step_makers_release(struct step_makers *makers)
{
    for (size_t i = 0; i < makers->count; i++) {
        memory_free(makers->items[i].scratch.items);
        contenders_release(&makers->items[i].contenders);
        arena_release(&makers->items[i].arena);
    }
    memory_free(makers->items);
}
