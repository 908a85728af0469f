/* --delay: an interval join of two streams. The side that is behind is read, so the order of the
 * output does not depend on timing. W is the lesser of the sides' newest times, less the delay, and
 * a row is held until W passes the last time of the other side that it could match.
 *
 * A record is late if W has passed that time already, or if it is behind W and a partner may have
 * been let go. The output is therefore the batch join of all the records that were not late. */
#include "ops/join/core.h"

#include "base/containers/heap.h"

struct held {
    struct stream_key *key; /* NULL if it is to meet no more. */
    int64_t time;
    bool matched;
    struct entry *left; /* One of these is its own copy. */
    struct right_row *right;
};

/* In time order, from `first` on. */
struct held_list {
    struct held **items;
    size_t first, end, capacity;
};

struct stream_key {
    struct map_key key;
    struct held_list lists[2];
};

struct stream_side {
    int64_t least, most; /* Of a partner's time less its own. */
    int64_t newest;      /* TIME_MAX once it has ended. */
    int64_t let_go;      /* The greatest time that has been. */
    struct heap endings;
};

struct interval_stream {
    struct stream_side sides[2];
    int64_t now;
    uint64_t arrivals;
    struct map keys;
    struct watermark_config watermark;
    struct late_records late;
};

/* The place of the first that is after `time`. */
static size_t place_after(const struct held_list *list, int64_t time)
{
    size_t low = list->first, high = list->end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle]->time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct held_list *list, struct held *held)
{
    if (list->first && list->first >= list->end / 2) {
        memmove(list->items, list->items + list->first,
                (list->end -= list->first) * sizeof(void *));
        list->first = 0;
    }
    if (list->end == list->capacity)
        list->items = memory_grow(list->items, &list->capacity, list->end + 1, sizeof(void *));
    size_t place = place_after(list, held->time);
    memmove(list->items + place + 1, list->items + place, (list->end++ - place) * sizeof(void *));
    list->items[place] = held;
}

static void release(struct interval_stream *self, enum side side, struct held *held)
{
    struct stream_key *key = held->key;
    memory_free(held->left);
    memory_free(held->right);
    memory_free(held);
    if (!key || ++key->lists[side].first < key->lists[side].end ||
        key->lists[!side].first < key->lists[!side].end)
        return;
    map_remove(&self->keys, &key->key);
    memory_free(key->lists[LEFT].items);
    memory_free(key->lists[RIGHT].items);
    memory_free(key);
}

static int64_t next_ending(const struct stream_side *side)
{
    return side->endings.count ? side->endings.items[0].priority : TIME_MAX;
}

static bool let_go(struct join *join, struct error *error)
{
    struct interval_stream *self = join->strategy;
    for (;;) {
        enum side side = !self->sides[LEFT].endings.count ||
                         next_ending(&self->sides[RIGHT]) < next_ending(&self->sides[LEFT]);
        struct stream_side *own = &self->sides[side];
        int64_t ending = next_ending(own);
        if (!own->endings.count ||
            (ending >= self->now && ending != TIME_MIN && self->now != TIME_MAX))
            return true;
        struct held *held = heap_pop(&own->endings).pointer;
        if (held->key)
            own->let_go = MAX(own->let_go, held->time);
        bool written =
            held->matched || (side == LEFT ? outcome_left(join, held->left, false, error)
                                           : outcome_lone_right(join, held->right, error));
        release(self, side, held);
        if (!written)
            return false;
    }
}

static bool advance(struct join *join, enum side side, int64_t time, struct error *error)
{
    struct interval_stream *self = join->strategy;
    struct stream_side *sides = self->sides;
    sides[side].newest = MAX(sides[side].newest, time);
    /* A row needs the names of both sides. */
    if (!join->sides[!side].records && sides[!side].newest != TIME_MAX) {
        join->base.wanted_input = !side;
        return true;
    }
    enum side behind = join->base.wanted_input = sides[RIGHT].newest < sides[LEFT].newest;
    int64_t newest = sides[behind].newest;
    self->now =
        newest == TIME_MAX ? TIME_MAX : time_subtract(newest, self->watermark.delay.nanoseconds);
    return let_go(join, error);
}

static bool pair_up(struct join *join, struct held *left, struct held *right, struct error *error)
{
    bool first = !left->matched;
    left->matched = right->matched = true;
    return (!writes_pairs(join) || outcome_pair(join, left->left, right->right, error)) &&
           (!first || outcome_left(join, left->left, true, error));
}

static bool meet(struct join *join, enum side side, struct held *held, struct held_list *others,
                 struct error *error)
{
    const struct stream_side *own = &((struct interval_stream *)join->strategy)->sides[side];

    size_t first = place_after(others, time_subtract(time_add(held->time, own->least), 1)),
           end = place_after(others, time_add(held->time, own->most));
    if (side == LEFT && !writes_pairs(join))
        end = MIN(end, first + 1);
    for (size_t i = first; i < end; i++)
        if (!pair_up(join, side == LEFT ? held : others->items[i],
                     side == LEFT ? others->items[i] : held, error))
            return false;
    /* Where one partner is enough, a left record that has it meets no more. */
    if (side == RIGHT && !writes_pairs(join) && first < end) {
        for (size_t i = first; i < end; i++)
            others->items[i]->key = NULL;
        memmove(others->items + first, others->items + end, (others->end - end) * sizeof(void *));
        others->end -= end - first;
    }
    return true;
}

static bool is_late(const struct interval_stream *self, enum side side, int64_t time)
{
    const struct stream_side *own = &self->sides[side];
    return time < self->now && (time_add(time, own->most) < self->now ||
                                time_add(time, own->least) <= self->sides[!side].let_go);
}

/* `row` is NULL for the left. */
static bool take(struct join *join, const struct entry *entry, const struct right_row *row,
                 int64_t time, bool usable, struct error *error)
{
    struct interval_stream *self = join->strategy;
    enum side side = row ? RIGHT : LEFT;
    if (usable && is_late(self, side, time)) {
        self->late.side = row ? "right" : "left";
        return late_add(&self->late, entry, time_subtract(self->now, time) - 1, error);
    }
    struct held *held = memory_alloc(sizeof *held);
    *held = (struct held){NULL, time, false, row ? NULL : entry_copy(entry, 0),
                          row ? right_row_copy(row) : NULL};
    heap_push(&self->sides[side].endings,
              (struct heap_item){usable ? time_add(time, self->sides[side].most) : TIME_MIN,
                                 self->arrivals++, held});
    struct stream_key *key = usable ? map_find(&self->keys, &entry->key) : NULL;
    if (key && !meet(join, side, held, &key->lists[!side], error))
        return false;
    if (usable && (side == RIGHT || !held->matched || writes_pairs(join))) {
        held->key = key ? key : map_add_copy(&self->keys, entry->key, sizeof *key);
        insert(&held->key->lists[side], held);
    }
    return advance(join, side, time, error);
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    return take(join, entry, row, row->time, usable, error);
}

static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    struct left_row left = left_row_of(join, entries_at(entries, 0));
    joined_see(&join->joined, &left.entry->record);
    return take(join, left.entry, NULL, left.time, left.usable, error);
}

static bool end_side(struct join *join, enum side side, struct error *error)
{
    return advance(join, side, TIME_MAX, error);
}

static bool finish(struct join *join, struct error *error)
{
    const struct interval_stream *self = join->strategy;
    return late_finish(&self->late, join->sides[LEFT].records + join->sides[RIGHT].records, error);
}

static void close_stream(struct join *join)
{
    struct interval_stream *self = join->strategy;
    for (int side = LEFT; side <= RIGHT; side++) {
        struct heap *endings = &self->sides[side].endings;
        for (size_t i = 0; i < endings->count; i++)
            release(self, (enum side)side, endings->items[i].pointer);
        heap_release(endings);
    }
    map_release(&self->keys);
    memory_free(self);
}

bool interval_stream_open(struct join *join, struct error *error)
{
    static const struct strategy_type type = {take_right, take_left, end_side, finish,
                                              close_stream};
    const struct rule *rule = join->rules;
    struct interval_stream *self = join->strategy = memory_alloc(sizeof *self);
    *self =
        (struct interval_stream){.sides = {{rule->least, rule->most, TIME_MIN, TIME_MIN, {0}},
                                           {-rule->most, -rule->least, TIME_MIN, TIME_MIN, {0}}},
                                 .now = TIME_MIN,
                                 .watermark.delay = join->config->delay};
    join->type = &type;
    join->base.wanted_input = LEFT;
    join->context->budget.advice =
        "shorten the interval or --delay; without --delay, the join can go to disk";
    return join->config->explain ||
           late_init(&self->late, join->context, &join->config->late, &self->watermark, error);
}
