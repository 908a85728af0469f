/* The right side in memory (steps.h), and the left streaming past it. */
#include "ops/join/core.h"

#include <assert.h>

#include "ops/join/steps.h"

enum {
    GROUP_SIZE = 4, /* Left records that are looked up together, so that their misses overlap. */
    MOST_SHARED_PARTNERS = 256 /* A shard holds the rows of several left records at once. */
};

struct held_row {
    struct right_key *key; /* NULL if it matches nothing. */
    struct right_row *row;
};

struct broadcast {
    struct map keys;
    struct held_row *rows;
    size_t count, capacity;
    struct step *sorted;
    struct step_makers makers;
    size_t most_partners;
    bool has_ended;
    struct step_list partners;
    struct arena key_arena, arena;
};

static void release(struct broadcast *self)
{
    map_release(&self->keys);
    memory_free(self->rows);
    memory_free(self->sorted);
    memory_free(self->partners.items);
    step_makers_release(&self->makers);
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

static bool end_side(struct join *join, enum side side, struct error *error)
{
    struct broadcast *self = join->strategy;
    (void)error;
    if (side == LEFT)
        return true;
    assert(!self->sorted);
    self->sorted = memory_alloc(self->count * sizeof *self->sorted);
    for (size_t rule = 0; rule < join->rule_count; rule++) {
        gather(join, self, rule);
        struct step_order order = {.keys = &self->keys,
                                   .rules = join->rules,
                                   .rule_count = join->rule_count,
                                   .index = rule,
                                   .makes_answers = join->is_asof};
        self->most_partners = step_makers_run(&self->makers, order);
    }
    self->has_ended = true;
    if (join->is_asof) {
        memory_free(self->sorted);
        self->sorted = NULL;
    }
    return true;
}

struct lookup {
    struct left_row left;
    const struct right_key *key;
    const struct right_row *answers[JOIN_MOST_RULES];
};

/* Starts loading the first cache lines of a key's steps, ahead of the search. */
ALWAYS_INLINE void prefetch_steps(const struct steps *steps)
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

static inline bool has_steps_with_keys(const struct join *join)
{
    return join->is_asof && join->rule_count == 1;
}

ALWAYS_INLINE void prefetch_slots(const struct join *join, struct entries group)
{
    const struct broadcast *self = join->strategy;
    for (size_t i = 0; i < group.count; i++)
        map_prefetch(&self->keys, entries_at(group, i)->key.hash);
}

/* A prefetch waits until its page has been looked up. Only those right after it overlap with that,
 * so the first lines of a group's keys go together, and so do its rows. */
ALWAYS_INLINE void prefetch_keys(const struct join *join, struct entries group)
{
    const struct broadcast *self = join->strategy;
    const char *keys[GROUP_SIZE];
    for (size_t i = 0; i < group.count; i++) {
        const char *key = map_guess(&self->keys, entries_at(group, i)->key.hash);
        keys[i] = key ? key : (const char *)self;
    }
    size_t size = has_steps_with_keys(join) ? 4 * CACHE_LINE : 1;
    for (size_t i = 0; i < group.count; i++)
        __builtin_prefetch(keys[i]);
    for (size_t i = 0; i < group.count; i++)
        for (size_t at = CACHE_LINE; at < size; at += CACHE_LINE)
            __builtin_prefetch(keys[i] + at);
}

ALWAYS_INLINE void find_keys(const struct join *join, struct entries group, struct lookup *lookups)
{
    const struct broadcast *self = join->strategy;
    for (size_t i = 0; i < group.count; i++) {
        const struct entry *entry = entries_at(group, i);
        lookups[i].left = left_row_of(join, entry);
        lookups[i].key = lookups[i].left.usable ? map_find(&self->keys, &entry->key) : NULL;
    }
    for (size_t i = 0; i < group.count && !has_steps_with_keys(join); i++)
        if (lookups[i].key)
            prefetch_steps(lookups[i].key->steps);
}

static inline const struct right_row *answer_of(const struct join *join,
                                                const struct lookup *lookup, size_t rule)
{
    if (!lookup->key)
        return NULL;
    struct steps steps = lookup->key->steps[rule];
    size_t count = steps_until(steps, rule_view(&join->rules[rule], lookup->left.time));
    return count ? steps.items[count - 1].row : NULL;
}

ALWAYS_INLINE void find_answers(const struct join *join, struct lookup *lookups, size_t count)
{
    for (size_t rule = 0; rule < join->rule_count; rule++) {
        for (size_t i = 0; i < count; i++)
            lookups[i].answers[rule] = answer_of(join, &lookups[i], rule);
        for (size_t i = 0; i < count; i++)
            if (lookups[i].answers[rule])
                __builtin_prefetch(lookups[i].answers[rule]);
        for (size_t i = 0; i < count; i++)
            if (lookups[i].answers[rule])
                __builtin_prefetch((const char *)lookups[i].answers[rule] + CACHE_LINE);
    }
    /* A shard has the text in its cache already. */
    for (size_t i = 0; i < count && !join->joined.whole; i++) {
        const struct record *record = &lookups[i].left.entry->record;
        for (size_t at = 0; at < MIN(record->size, 4 * CACHE_LINE); at += CACHE_LINE)
            __builtin_prefetch(record->data + at);
    }
}

/* Several shards may do this to one row at once. */
static void note_match(struct right_row *row)
{
    if (!__atomic_load_n(&row->matched, __ATOMIC_RELAXED))
        __atomic_store_n(&row->matched, true, __ATOMIC_RELAXED);
}

/* Partners are written in the order of their file. */
static bool write_partners(struct join *join, const struct lookup *lookup, struct error *error)
{
    struct broadcast *self = join->strategy;
    const struct rule *rule = join->rules;
    if (!lookup->key)
        return outcome_left(join, &lookup->left.entry->record, false, error);
    struct steps rows = lookup->key->steps[0];
    int64_t time = lookup->left.time;
    size_t first = steps_until(rows, time_subtract(time_add(time, rule->least), 1));
    size_t end = steps_until(rows, time_add(time, rule->most));
    struct step_list *partners = &self->partners;
    partners->count = 0;
    for (size_t i = first; i < end && writes_pairs(join); i++)
        step_list_add(partners, rows.items[i]);
    step_list_sort_by_number(partners);
    for (size_t i = 0; i < partners->count; i++) {
        if (keeps_lone_right(join))
            note_match(partners->items[i].row);
        if (!outcome_pair(join, &lookup->left.entry->record, partners->items[i].row, error))
            return false;
    }
    return outcome_left(join, &lookup->left.entry->record, first < end, error);
}

static bool write_group(struct join *join, const struct lookup *lookups, size_t count,
                        struct error *error)
{
    for (const struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        bool written = join->is_asof ? outcome_answers(join, &lookup->left, lookup->answers, error)
                                     : write_partners(join, lookup, error);
        if (!written)
            return false;
    }
    return true;
}

/* The group that is `behind` groups before number `newest`. It is empty if there is no such one. */
static inline struct entries group_at(struct entries entries, size_t newest, size_t behind)
{
    size_t start = newest < behind ? entries.count : (newest - behind) * GROUP_SIZE;
    start = MIN(start, entries.count);
    return entries_range(entries, start, MIN(GROUP_SIZE, entries.count - start));
}

/* A group goes through five stages, each of which starts the cache misses of the next. While those
 * are under way, other groups are in other stages. */
static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    enum {
        RING = 4
    };
    struct lookup lookups[RING][GROUP_SIZE] = {0};
    for (size_t newest = 0; newest <= entries.count / GROUP_SIZE + 4; newest++) {
        prefetch_slots(join, group_at(entries, newest, 0));
        prefetch_keys(join, group_at(entries, newest, 1));
        find_keys(join, group_at(entries, newest, 2), lookups[(newest - 2) % RING]);
        find_answers(join, lookups[(newest - 3) % RING], group_at(entries, newest, 3).count);
        if (!write_group(join, lookups[(newest - 4) % RING], group_at(entries, newest, 4).count,
                         error))
            return false;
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

bool broadcast_can_share(const struct join *join)
{
    const struct broadcast *self = join->strategy;
    return self->has_ended && (!writes_pairs(join) || self->most_partners <= MOST_SHARED_PARTNERS);
}

static void close_share(struct join *join)
{
    memory_free(((struct broadcast *)join->strategy)->partners.items);
}

void broadcast_share(struct join *shard, const struct join *whole)
{
    static const struct strategy_type type = {.take_left = take_left, .close = close_share};
    struct broadcast *self = arena_alloc(&shard->context->arena, sizeof *self);
    *self = (struct broadcast){.keys = ((const struct broadcast *)whole->strategy)->keys};
    shard->type = &type;
    shard->strategy = self;
}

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
