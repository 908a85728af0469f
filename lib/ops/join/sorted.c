/* --sorted: an as-of join of two streams in time order. One left record waits while the right side
 * is read as far as its answer needs. */
#include "ops/join/core.h"

#include "base/containers/heap.h"

enum {
    LEAST_SWEEP = 1024
};

/* A right row that has been read ahead of the left side. A copy of the row follows it. */
struct row_ahead {
    struct row_ahead *next;
    struct sorted_key *key;
};

struct sorted_key {
    struct map_key key;
    struct contenders behind;       /* For a backward rule: the rows whose reach has begun. */
    struct row_ahead *first, *last; /* For a forward rule: a queue in time order. */
    size_t waiting;                 /* How many of its rows are in the heap. */
};

struct sorted {
    struct left_row left; /* Its entry is NULL if none is waiting. */
    int64_t newest[2];
    bool ended[2];
    struct map keys;
    struct heap waiting; /* Rows for a backward rule, by the start of their reach. */
    size_t until_sweep;  /* How many more rows are held before idle keys are forgotten. */
};

static const struct right_row *row_in(const struct row_ahead *ahead)
{
    return (const struct right_row *)(ahead + 1);
}

static struct row_ahead *copy_ahead(struct sorted_key *key, const struct right_row *row)
{
    struct row_ahead *ahead = memory_alloc(sizeof *ahead + row->size);
    *ahead = (struct row_ahead){NULL, key};
    memcpy(ahead + 1, row, row->size);
    return ahead;
}

/* Drops the rows up to and including `time` from the forward queue. */
static void drop_passed(struct sorted_key *key, int64_t time)
{
    while (key->first && row_in(key->first)->time <= time) {
        struct row_ahead *passed = key->first;
        key->first = passed->next;
        memory_free(passed);
    }
}

static void release_key(struct sorted_key *key)
{
    drop_passed(key, TIME_MAX);
    contenders_release(&key->behind);
    memory_free(key);
}

/* Forgets the keys that have nothing left to offer. */
static void sweep(struct sorted *self)
{
    struct map kept = {0};
    size_t cursor = 0;
    map_reserve(&kept, self->keys.count);
    for (struct sorted_key *key; (key = map_next(&self->keys, &cursor));) {
        drop_passed(key, time_subtract(self->newest[LEFT], 1));
        if (contenders_best(&key->behind, self->newest[LEFT]) || key->first || key->waiting)
            map_insert(&kept, &key->key);
        else
            release_key(key);
    }
    map_release(&self->keys);
    self->keys = kept;
    self->until_sweep = kept.count * 4 + LEAST_SWEEP;
}

static struct sorted_key *find_or_add_key(struct sorted *self, const struct map_key *bytes)
{
    struct sorted_key *key = map_find(&self->keys, bytes);
    if (!key) {
        key = map_add_copy(&self->keys, *bytes, sizeof *key);
        key->behind.copies = true;
    }
    return key;
}

/* Keeps a copy of the row for each rule by which it could still answer a left record. */
static void hold(struct join *join, const struct map_key *bytes, const struct right_row *row)
{
    struct sorted *self = join->strategy;
    struct sorted_key *key = NULL;
    struct reach reach;
    if (!self->until_sweep--)
        sweep(self);
    for (const struct rule *rule = join->rules; rule < join->rules + join->rule_count; rule++) {
        if (!rule_reach(rule, row, &reach))
            continue;
        /* A forward rule's reach is mirrored, so its start is the latest left time. */
        int64_t latest = rule->forward ? rule_view(rule, reach.first) : reach.last;
        if (latest < self->newest[LEFT])
            continue;
        if (!key)
            key = find_or_add_key(self, bytes);
        struct row_ahead *ahead = copy_ahead(key, row);
        if (rule->forward) {
            if (key->first)
                key->last->next = ahead;
            else
                key->first = ahead;
            key->last = ahead;
        } else {
            key->waiting++;
            heap_push(&self->waiting, (struct heap_item){.priority = reach.first,
                                                         .order = row->number,
                                                         .pointer = ahead});
        }
    }
}

/* Moves the rows whose reach has begun from the heap to their keys' contenders. */
static void offer_reached(struct join *join, struct sorted *self)
{
    struct reach reach;
    while (heap_has_at_most(&self->waiting, self->newest[LEFT])) {
        struct row_ahead *ahead = heap_pop(&self->waiting).pointer;
        rule_reach(join->rules, row_in(ahead), &reach);
        contenders_best(&ahead->key->behind, self->newest[LEFT]); /* Drops those that have ended. */
        contenders_offer(&ahead->key->behind, join->rules, row_in(ahead), reach.last);
        ahead->key->waiting--;
        memory_free(ahead);
    }
}

static const struct right_row *first_ahead(struct sorted_key *key, const struct rule *rule,
                                           int64_t time)
{
    struct reach reach;
    drop_passed(key, time_subtract(time, 1));
    for (const struct row_ahead *ahead = key->first; ahead; ahead = ahead->next)
        if (rule_reach(rule, row_in(ahead), &reach) && reach.first <= ~time && ~time <= reach.last)
            return row_in(ahead);
    return NULL;
}

/* Finds the waiting left record's answers. False if right rows still to come could change them. */
static bool find_answers(struct join *join, struct sorted *self, const struct right_row **answers)
{
    int64_t time = self->left.time, read = self->newest[RIGHT];
    if (!self->left.usable)
        return true;
    if (!self->ended[RIGHT] && read < time)
        return false;
    struct sorted_key *key = map_find(&self->keys, &self->left.entry->key);
    for (size_t i = 0; i < join->rule_count; i++) {
        const struct rule *rule = &join->rules[i];
        int64_t needed = time_add(time, rule->most);
        if (key)
            answers[i] =
                rule->forward ? first_ahead(key, rule, time) : contenders_best(&key->behind, time);
        if (i != RULE_SAFE && answers[RULE_SAFE]) {
            /* To be the nearest, a row ahead must be closer than the one behind. */
            int64_t distance = time_subtract(time, answers[RULE_SAFE]->time);
            needed = MIN(needed, time_add(time, distance) - 1);
        }
        if (self->ended[RIGHT] || read > needed)
            continue;
        bool is_final = rule->forward && answers[i]; /* No later row beats the first one ahead. */
        if (!is_final)
            return false;
    }
    return true;
}

/* Answers the waiting left record if it can, and chooses the side to read next. */
static bool advance(struct join *join, struct error *error)
{
    struct sorted *self = join->strategy;
    const struct right_row *answers[JOIN_MOST_RULES] = {0};
    offer_reached(join, self);
    if (self->left.entry && find_answers(join, self, answers)) {
        if (!outcome_answers(join, &self->left, answers, error))
            return false;
        self->left.entry = NULL;
    }
    join->base.wanted_input = self->left.entry ? RIGHT : LEFT;
    return true;
}

static bool check_order(struct join *join, enum side side, const struct entry *entry, int64_t time,
                        struct error *error)
{
    struct sorted *self = join->strategy;
    if (time >= self->newest[side]) {
        self->newest[side] = time;
        return true;
    }
    error_write(error, ERROR_DATA,
                "this record is %s earlier than one before it; sort the %s side with ewatermark "
                "--sort, or leave out --sorted",
                duration_phrase(time_subtract(self->newest[side], time)).text,
                side == LEFT ? "left" : "right");
    return record_locate(&entry->record, error);
}

/* Once the left has ended, the rest is read only to see that it is in order. */
static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    const struct sorted *self = join->strategy;
    if (usable && !check_order(join, RIGHT, entry, row->time, error))
        return false;
    if (usable && !self->ended[LEFT])
        hold(join, &entry->key, row);
    return advance(join, error);
}

static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    struct sorted *self = join->strategy;
    self->left = left_row_of(join, entries_at(entries, 0));
    if (self->left.usable && !check_order(join, LEFT, self->left.entry, self->left.time, error))
        return false;
    return advance(join, error);
}

static bool end_side(struct join *join, enum side side, struct error *error)
{
    ((struct sorted *)join->strategy)->ended[side] = true;
    return advance(join, error);
}

static void close_sorted(struct join *join)
{
    struct sorted *self = join->strategy;
    size_t cursor = 0;
    for (struct sorted_key *key; (key = map_next(&self->keys, &cursor));)
        release_key(key);
    for (size_t i = 0; i < self->waiting.count; i++)
        memory_free(self->waiting.items[i].pointer);
    map_release(&self->keys);
    heap_release(&self->waiting);
    memory_free(self);
}

void sorted_open(struct join *join)
{
    static const struct strategy_type type = {
        .take_right = take_right,
        .take_left = take_left,
        .end_side = end_side,
        .close = close_sorted,
    };
    struct sorted *self = memory_alloc(sizeof *self);
    *self = (struct sorted){.newest = {TIME_MIN, TIME_MIN}, .until_sweep = LEAST_SWEEP};
    join->type = &type;
    join->strategy = self;
    join->context->budget.advice =
        "add --within D, or leave out --sorted so that the join can go to disk";
}
