/* ejoin --delay: an interval join of two streams. W is the lesser of the sides' newest times, less
 * the delay, and a record is held until W passes the last time of the other side that it could
 * match.
 *
 * A record is late if W has passed that time already, or if it is behind W and a partner may have
 * been let go. The output is therefore the batch join of all the records that were not late.
 *
 * There are two tables. One has the held records (held.h), whose kind is their side, each with a
 * timer for letting it go. The other has a row for each key of the join, which lists that key's
 * held records by time. */
#include "ops/join/core.h"

#include "ops/join/held.h"

/* The timer of a record that can match nothing. */
#define AT_ONCE (TIME_MIN + 1)

/* The payload of a key of the join. */
struct key_lists {
    struct held_list sides[2];
};

struct stream_side {
    int64_t least, most; /* Of a partner's time less its own. */
    int64_t let_go;      /* The greatest time of a listed record that has been let go. */
};

struct interval_stream {
    struct stream_side sides[2];
    struct held_records held;
    struct keyed_table keys;
};

static void save_lists(void *context, void *payload, struct buffer *out)
{
    const struct key_lists *lists = payload;
    (void)context;
    held_list_save(&lists->sides[LEFT], out);
    held_list_save(&lists->sides[RIGHT], out);
}

static void load_lists(void *context, void *payload, struct byte_reader *reader)
{
    struct key_lists *lists = payload;
    (void)context;
    held_list_load(&lists->sides[LEFT], reader);
    held_list_load(&lists->sides[RIGHT], reader);
}

static void release_lists(void *context, void *payload)
{
    struct key_lists *lists = payload;
    (void)context;
    held_list_release(&lists->sides[LEFT]);
    held_list_release(&lists->sides[RIGHT]);
}

/* Letting go */

/* Records of one side are let go in time order, so this one is the first of its list. */
static void unlist_first(struct interval_stream *self, enum side side, struct map_key key)
{
    struct keyed_row *row = keyed_table_find(&self->keys, &key);
    if (!row)
        return;
    struct key_lists *lists = keyed_row_payload(row);
    if (held_list_count(&lists->sides[side]))
        lists->sides[side].first++;
    if (!held_list_count(&lists->sides[LEFT]) && !held_list_count(&lists->sides[RIGHT]))
        keyed_table_remove(&self->keys, row);
}

static bool write_unmatched(struct join *join, enum side side, struct keyed_row *row,
                            struct error *error)
{
    if (side == RIGHT)
        return outcome_lone_right(join, held_right(row), error);
    struct entry left = held_left(row);
    return outcome_left(join, &left, false, error);
}

static bool let_go(void *owner, struct keyed_row *row, int64_t due, struct error *error)
{
    struct join *join = owner;
    struct interval_stream *self = join->strategy;
    enum side side = held_kind(row) == LEFT ? LEFT : RIGHT;
    const struct held *held = held_in(row);
    (void)due;
    struct map_key key = held_join_key(row);
    row_map_prefetch(&self->keys.map, key.hash);
    row_map_prefetch(&self->held.table.map, keyed_row_map_key(row).hash);
    if (!held->matched && !write_unmatched(join, side, row, error))
        return false;
    if (held->is_listed) {
        self->sides[side].let_go = MAX(self->sides[side].let_go, held->time);
        unlist_first(self, side, key);
    }
    keyed_table_remove(&self->held.table, row);
    return true;
}

/* After --flush, a record that comes for one that was let go must be behind W. */
static bool settle(struct join *join, struct error *error)
{
    const struct interval_stream *self = join->strategy;
    (void)error;
    for (const struct stream_side *side = self->sides; side < self->sides + 2; side++)
        if (join->context->is_ending && side->let_go != TIME_MIN)
            context_raise_watermark(join->context, time_add(time_add(side->let_go, side->most), 1));
    return true;
}

/* Meeting */

static bool pair_up(struct join *join, struct keyed_row *left, struct keyed_row *right,
                    struct error *error)
{
    struct entry entry = held_left(left);
    bool is_first = !held_in(left)->matched;
    held_in(left)->matched = true;
    held_in(right)->matched = true;
    if (writes_pairs(join) && !outcome_pair(join, &entry, held_right(right), error))
        return false;
    /* Where one partner is enough, a left record that has it meets no more. */
    if (!writes_pairs(join))
        held_in(left)->is_listed = false;
    return !is_first || outcome_left(join, &entry, true, error);
}

static bool meet(struct join *join, enum side side, struct keyed_row *row, struct held_list *others,
                 struct error *error)
{
    struct interval_stream *self = join->strategy;
    const struct stream_side *own = &self->sides[side];
    int64_t time = held_in(row)->time;
    size_t first = held_list_after(others, time_subtract(time_add(time, own->least), 1));
    size_t end = held_list_after(others, time_add(time, own->most));
    if (side == LEFT && !writes_pairs(join))
        end = MIN(end, first + 1);

    for (size_t i = first; i < end; i++) {
        struct keyed_row *other = held_find(&self->held, !side, others->items[i].number);
        if (!other)
            return workspace_check(&join->context->workspace, error);
        if (!pair_up(join, side == LEFT ? row : other, side == LEFT ? other : row, error))
            return false;
    }
    if (side == RIGHT && !writes_pairs(join) && first < end)
        held_list_remove(others, first, end);
    return true;
}

static bool is_late(const struct join *join, const struct arrival *arrival)
{
    const struct interval_stream *self = join->strategy;
    const struct stream_side *own = &self->sides[arrival->input];
    if (arrival->time >= arrival->watermark)
        return false;
    if (time_add(arrival->time, own->least) <= self->sides[!arrival->input].let_go)
        return true;
    bool is_over = time_add(arrival->time, own->most) < arrival->watermark;
    return is_over && !was_passed_while_idle(join, arrival);
}

/* `right` is NULL for the left. */
static bool take(struct join *join, const struct right_row *right, bool usable, struct error *error)
{
    struct interval_stream *self = join->strategy;
    struct arrival *arrival = join->arrival;
    enum side side = (enum side)arrival->input;
    if (usable && is_late(join, arrival)) {
        /* A response that comes back after an outage still answers the requests that are held. */
        bool is_of_use =
            side == RIGHT && !writes_pairs(join) && was_passed_while_idle(join, arrival);
        if (!is_of_use)
            return context_drop_late(join->context, arrival, arrival->time + 1, error);
        if (!context_use_late(join->context, arrival, arrival->time + 1, error))
            return false;
    }

    row_map_prefetch(&self->keys.map, arrival->entry->key.hash);
    struct keyed_row *row = held_add(&self->held, side, arrival, right);
    int64_t last_partner = time_add(arrival->time, self->sides[side].most);
    keyed_table_set_timer(&self->held.table, row, usable ? time_add(last_partner, 1) : AT_ONCE);
    if (!usable)
        return true;

    struct key_lists *lists =
        keyed_row_payload(keyed_table_row(&self->keys, &arrival->entry->key, 0));
    held_in(row)->is_usable = true;
    held_in(row)->is_listed = true;
    if (!meet(join, side, row, &lists->sides[!side], error))
        return false;
    if (held_in(row)->is_listed)
        held_list_insert(&lists->sides[side],
                         (struct listed){.time = arrival->time, .number = arrival->number});
    return true;
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    (void)entry;
    return take(join, row, usable, error);
}

static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    struct left_row left = left_row_of(join, entries_at(entries, 0));
    joined_see(&join->joined, &left.entry->record);
    return take(join, NULL, left.usable, error);
}

static void close_stream(struct join *join)
{
    struct interval_stream *self = join->strategy;
    keyed_table_release(&self->held.table);
    keyed_table_release(&self->keys);
    memory_free(self);
}

void interval_stream_open(struct join *join)
{
    static const struct strategy_type type = {
        .take_right = take_right, .take_left = take_left, .settle = settle, .close = close_stream};
    static const struct payload_type lists_type = {.save = save_lists,
                                                   .load = load_lists,
                                                   .spill = save_lists,
                                                   .recall = load_lists,
                                                   .release = release_lists};
    struct context *context = join->context;
    const struct rule *rule = join->rules;
    struct interval_stream *self = memory_alloc(sizeof *self);
    *self = (struct interval_stream){
        .sides[LEFT] = {.least = rule->least, .most = rule->most, .let_go = TIME_MIN},
        .sides[RIGHT] = {.least = -rule->most, .most = -rule->least, .let_go = TIME_MIN},
        .keys = {.workspace = &context->workspace,
                 .payload_size = sizeof(struct key_lists),
                 .payload_type = &lists_type}};
    join->strategy = self;
    join->type = &type;
    held_open(&self->held, context, &join->columns, LEFT, let_go, join);
    keyed_table_use_timers(&self->keys); /* It sets no timers, but it removes rows. */
    context_keep_table(context, &self->keys);
    context_keep_integer(context, &self->sides[LEFT].let_go);
    context_keep_integer(context, &self->sides[RIGHT].let_go);
    context->budget.advice = "shorten the interval or --delay; without --delay, both sides are "
                             "sorted on disk";
}
