/* The right side in memory, and the left streaming past it. For an as-of join each key gets its
 * answers as steps in time, so that a left record costs one search however the candidates were
 * filtered. */
#include "ops/join/core.h"

#include <assert.h>
#include <stdlib.h>

/* Left records that are looked up together, so that their cache misses overlap. */
enum {
    GROUP_SIZE = 32
};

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

struct held_row {
    struct right_key *key; /* NULL if it matches nothing. */
    struct right_row *row;
};

struct broadcast {
    struct map keys;
    struct held_row *rows;
    size_t count, capacity;
    struct step *sorted, *scratch;
    size_t scratch_count, scratch_capacity;
    struct contenders contenders;
    struct arena key_arena, arena;
};

static void release(struct broadcast *self)
{
    map_release(&self->keys);
    memory_free(self->rows);
    memory_free(self->sorted);
    memory_free(self->scratch);
    contenders_release(&self->contenders);
    arena_release(&self->key_arena);
    arena_release(&self->arena);
    memory_free(self);
}

static void close_broadcast(struct join *join)
{
    release(join->strategy);
}

/* Hands the rows so far to a shuffle, which becomes the join's strategy. */
static bool change_over(struct join *join, struct error *error)
{
    struct broadcast *self = join->strategy;
    bool moved = true;
    join->rows_at_changeover = join->sides[RIGHT].records;
    shuffle_open(join);
    for (const struct held_row *held = self->rows; moved && held < self->rows + self->count; held++)
        moved = shuffle_add_right(join, held->key ? &held->key->key : NULL, held->row, error);
    release(self);
    memory_return();
    return moved;
}

/* Whether the right side is too large, counting the steps that end_side will make of its rows. */
static bool has_outgrown(const struct join *join, const struct broadcast *self)
{
    const struct budget *budget = &join->context->budget;
    size_t steps = join->is_asof ? 3 + 2 * join->rule_count : 2;
    return budget->meter.now + (int64_t)(self->count * steps * sizeof(struct step)) >
           budget->trigger;
}

static struct right_key *add_key(const struct join *join, struct broadcast *self,
                                 const struct map_key *wanted)
{
    size_t fixed = sizeof(struct right_key) + join->rule_count * sizeof(struct steps);
    struct right_key *key = arena_zeroed(&self->key_arena, fixed + wanted->bytes.size);
    char *bytes = (char *)key + fixed;
    memcpy(bytes, wanted->bytes.data, wanted->bytes.size);
    key->key = (struct map_key){.bytes = {bytes, wanted->bytes.size}, .hash = wanted->hash};
    map_insert(&self->keys, &key->key);
    return key;
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    struct broadcast *self = join->strategy;
    struct right_key *key = usable ? map_find(&self->keys, &entry->key) : NULL;
    if (!usable && !keeps_lone_right(join))
        return true;
    if (key && join->config->unique) {
        outcome_repeated_key(entry->key.bytes, error);
        return record_locate(&entry->record, error);
    }
    ARRAY_RESERVE(self->rows, self->capacity, self->count + 1);
    if (usable && !key)
        key = add_key(join, self, &entry->key);
    struct right_row *copy = arena_alloc(&self->arena, row->size);
    memcpy(copy, row, row->size);
    self->rows[self->count++] = (struct held_row){.key = key, .row = copy};

    if (join->config->strategy == STRATEGY_BROADCAST || LIKELY(!has_outgrown(join, self)))
        return true;
    return change_over(join, error);
}

void broadcast_prefetch(const struct join *join, struct entries entries, size_t index)
{
    enum {
        SLOT_AHEAD = 12,
        KEY_AHEAD = 6
    };
    const struct map *keys = &((const struct broadcast *)join->strategy)->keys;
    if (index + SLOT_AHEAD >= entries.count)
        return;
    map_prefetch(keys, entries_at(entries, index + SLOT_AHEAD)->key.hash);
    const struct right_key *key = map_guess(keys, entries_at(entries, index + KEY_AHEAD)->key.hash);
    if (key) {
        __builtin_prefetch(key);
        __builtin_prefetch(key->steps + join->rule_count);
    }
}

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

/* Gives each key a range of `sorted`, and fills it with a step for each of the key's rows. In an
 * as-of join a step starts where the row's reach does, and otherwise at the row's time. */
static void gather(const struct join *join, struct broadcast *self, size_t rule)
{
    const struct held_row *end = self->rows + self->count;
    struct step *next = self->sorted;
    struct reach reach;
    for (const struct held_row *held = self->rows; held < end; held++)
        if (held->key)
            held->key->steps[rule].count++;
    for (const struct held_row *held = self->rows; held < end; held++) {
        if (!held->key)
            continue;
        struct steps *steps = &held->key->steps[rule];
        if (!steps->items) {
            steps->items = next;
            next += steps->count;
            steps->count = 0;
        }
        if (rule_reach(&join->rules[rule], held->row, &reach))
            steps->items[steps->count++] =
                (struct step){join->is_asof ? reach.first : held->row->time, held->row};
    }
}

static void add_scratch(struct broadcast *self, struct step step)
{
    ARRAY_RESERVE(self->scratch, self->scratch_capacity, self->scratch_count + 1);
    self->scratch[self->scratch_count++] = step;
}

/* Adds a step at `time` if the answer changes there. It replaces one that starts at that time. */
static void note_answer(struct broadcast *self, int64_t time)
{
    struct right_row *best = (struct right_row *)contenders_best(&self->contenders, time);
    if (self->scratch_count && self->scratch[self->scratch_count - 1].from == time)
        self->scratch_count--;
    const struct right_row *previous =
        self->scratch_count ? self->scratch[self->scratch_count - 1].row : NULL;
    if (best != previous)
        add_scratch(self, (struct step){time, best});
}

/* Adds a step wherever the best row's reach ends, up to the time `before`. */
static void note_endings(struct broadcast *self, int64_t before)
{
    const struct contenders *contenders = &self->contenders;
    while (contenders->count && contenders->items[contenders->count - 1].last < before)
        note_answer(self, contenders->items[contenders->count - 1].last + 1);
}

/* Sweeps through one key's sorted rows, and returns the steps of its answers. */
static struct steps answers_of(struct broadcast *self, const struct rule *rule, struct steps rows)
{
    struct reach reach;
    self->scratch_count = 0;
    for (const struct step *step = rows.items; step < rows.items + rows.count; step++) {
        note_endings(self, step->from);
        rule_reach(rule, step->row, &reach);
        contenders_offer(&self->contenders, rule, step->row, reach.last);
        note_answer(self, step->from);
    }
    note_endings(self, TIME_MAX);
    contenders_clear(&self->contenders);
    struct steps answers = {.count = self->scratch_count};
    if (answers.count) {
        size_t size = answers.count * sizeof *answers.items;
        answers.items = arena_alloc(&self->arena, size);
        memcpy(answers.items, self->scratch, size);
    }
    return answers;
}

static bool end_side(struct join *join, enum side side, struct error *error)
{
    struct broadcast *self = join->strategy;
    (void)error;
    if (side == LEFT)
        return true;
    assert(!self->sorted);
    self->sorted = memory_alloc(self->count * sizeof *self->sorted);
    for (size_t rule = 0; rule < join->rule_count; rule++) {
        size_t cursor = 0;
        gather(join, self, rule);
        for (struct right_key *key; (key = map_next(&self->keys, &cursor));) {
            for (size_t i = 0; i < MIN(key->steps[rule].count, GROUP_SIZE); i++)
                __builtin_prefetch(key->steps[rule].items[i].row);
            sort_steps(key->steps[rule], compare_steps);
            if (join->is_asof)
                key->steps[rule] = answers_of(self, &join->rules[rule], key->steps[rule]);
        }
    }
    if (join->is_asof) {
        memory_free(self->sorted);
        self->sorted = NULL;
    }
    return true;
}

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

struct lookup {
    struct left_row left;
    const struct right_key *key;
    const struct right_row *answers[JOIN_MOST_RULES];
};

/* Starts loading the first cache lines of a key's steps, ahead of the search. */
static inline void prefetch_steps(const struct steps *steps)
{
    enum {
        STEPS_PER_LINE = CACHE_LINE / sizeof(struct step),
        MOST_STEPS = 5 * STEPS_PER_LINE
    };
    if (!steps->count)
        return;
    size_t end = MIN(steps->count + STEPS_PER_LINE - 1, MOST_STEPS);
    for (size_t step = 0; step < end; step += STEPS_PER_LINE)
        __builtin_prefetch(steps->items + MIN(step, steps->count - 1));
}

/* Each pass prefetches for the next: the map's slots, then the keys, and then their steps. */
static void find_keys(const struct join *join, struct entries entries, struct lookup *lookups)
{
    const struct broadcast *self = join->strategy;
    for (size_t i = 0; i < entries.count; i++)
        map_prefetch(&self->keys, entries_at(entries, i)->key.hash);
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries_at(entries, i);
        lookups[i].left = left_row_of(join, entry);
        __builtin_prefetch(map_guess(&self->keys, entry->key.hash));
    }
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = lookups[i].left.entry;
        lookups[i].key = lookups[i].left.usable ? map_find(&self->keys, &entry->key) : NULL;
        if (lookups[i].key)
            prefetch_steps(lookups[i].key->steps);
    }
}

static void find_answers(const struct join *join, struct lookup *lookup)
{
    const struct record *record = &lookup->left.entry->record;
    for (size_t rule = 0; rule < join->rule_count; rule++) {
        const struct right_row *row = NULL;
        if (lookup->key) {
            struct steps steps = lookup->key->steps[rule];
            size_t count = steps_until(steps, rule_view(&join->rules[rule], lookup->left.time));
            if (count)
                row = steps.items[count - 1].row;
        }
        lookup->answers[rule] = row;
        if (row) {
            __builtin_prefetch(row);
            __builtin_prefetch((const char *)row + CACHE_LINE);
        }
    }
    for (size_t at = 0; at < MIN(record->size, 4 * CACHE_LINE); at += CACHE_LINE)
        __builtin_prefetch(record->data + at);
}

/* Partners are written in the order of their file. */
static bool write_partners(struct join *join, const struct lookup *lookup, struct error *error)
{
    struct broadcast *self = join->strategy;
    const struct rule *rule = join->rules;
    if (!lookup->key)
        return outcome_left(join, lookup->left.entry, false, error);
    struct steps rows = lookup->key->steps[0];
    int64_t time = lookup->left.time;
    size_t first = steps_until(rows, time_subtract(time_add(time, rule->least), 1));
    size_t end = steps_until(rows, time_add(time, rule->most));
    self->scratch_count = 0;
    for (size_t i = first; i < end && writes_pairs(join); i++)
        add_scratch(self, rows.items[i]);
    sort_steps((struct steps){self->scratch, self->scratch_count}, compare_numbers);
    for (size_t i = 0; i < self->scratch_count; i++) {
        self->scratch[i].row->matched = true;
        if (!outcome_pair(join, lookup->left.entry, self->scratch[i].row, error))
            return false;
    }
    return outcome_left(join, lookup->left.entry, first < end, error);
}

static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    struct lookup lookups[GROUP_SIZE];
    for (size_t start = 0; start < entries.count; start += GROUP_SIZE) {
        size_t count = MIN(GROUP_SIZE, entries.count - start);
        find_keys(join, entries_range(entries, start, count), lookups);
        for (size_t i = 0; i < count; i++)
            find_answers(join, &lookups[i]);
        for (size_t i = 0; i < count; i++) {
            const struct lookup *lookup = &lookups[i];
            bool written = join->is_asof
                               ? outcome_answers(join, &lookup->left, lookup->answers, error)
                               : write_partners(join, lookup, error);
            if (!written)
                return false;
        }
    }
    return true;
}

static bool finish(struct join *join, struct error *error)
{
    const struct broadcast *self = join->strategy;
    for (size_t i = 0; keeps_lone_right(join) && i < self->count; i++)
        if (!self->rows[i].row->matched && !outcome_lone_right(join, self->rows[i].row, error))
            return false;
    return true;
}

const struct strategy_type broadcast_type = {
    .take_right = take_right,
    .take_left = take_left,
    .end_side = end_side,
    .finish = finish,
    .close = close_broadcast,
};

void broadcast_open(struct join *join)
{
    struct budget *budget = &join->context->budget;
    join->type = &broadcast_type;
    join->strategy = memory_zeroed(1, sizeof(struct broadcast));
    if (join->config->strategy == STRATEGY_BROADCAST)
        budget->advice = "leave out --strategy broadcast, so that the join can go to disk";
    else
        budget->advice = NULL;
}
