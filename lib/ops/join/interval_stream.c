/* --delay: an interval join of two streams. W is the lesser of the sides' newest times, less the
 * delay, and a record is held until W passes the last time of the other side that it could match.
 *
 * A record is late if W has passed that time already, or if it is behind W and a partner may have
 * been let go. The output is therefore the batch join of all the records that were not late.
 *
 * There are two tables. One has a row for each held record, with a timer for letting it go. Its key
 * is the side and the record's number, so records that end together go left first, and then in
 * order of arrival. The other has a row for each key of the join, which lists that key's held
 * records by time. */
#include "ops/join/core.h"

enum {
    HELD_KEY_SIZE = 1 + sizeof(uint64_t)
};

/* The timer of a record that can match nothing. */
#define AT_ONCE (TIME_MIN + 1)

/* The payload of a held record. The row's version is the join's key. It has a left record as its
 * own, and a right row as its notes. */
struct held {
    int64_t time;
    struct origin origin; /* Of a left record, for messages. */
    uint32_t line;
    bool is_listed; /* Under its key; otherwise it is to meet no more. */
    bool matched;
};

struct listed {
    int64_t time;
    uint64_t number;
};

/* In time order, from `first` on. */
struct held_list {
    struct listed *items;
    size_t first, end, capacity;
};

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
    struct keyed_table held, keys;
};

/* Lists */

static size_t list_count(const struct held_list *list)
{
    return list->end - list->first;
}

/* The place of the first that is after `time`. */
static size_t place_after(const struct held_list *list, int64_t time)
{
    size_t low = list->first, high = list->end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves the items from `from` on to `to`, which makes a gap or closes one. */
static void shift(struct held_list *list, size_t from, size_t to)
{
    size_t count = list->end - from;
    memmove(list->items + to, list->items + from, count * sizeof *list->items);
    list->end = to + count;
}

static void insert(struct held_list *list, struct listed item)
{
    if (list->first && list->first >= list->end / 2) {
        shift(list, list->first, 0);
        list->first = 0;
    }
    ARRAY_RESERVE(list->items, list->capacity, list->end + 1);
    size_t place = place_after(list, item.time);
    shift(list, place, place + 1);
    list->items[place] = item;
}

static void spill_lists(void *context, void *payload, struct buffer *out)
{
    const struct key_lists *lists = payload;
    (void)context;
    for (const struct held_list *list = lists->sides; list < lists->sides + 2; list++) {
        codec_put_count(out, list_count(list));
        for (size_t i = list->first; i < list->end; i++) {
            codec_put_integer(out, list->items[i].time);
            codec_put_count(out, list->items[i].number);
        }
    }
}

static void recall_lists(void *context, void *payload, struct byte_reader *reader)
{
    struct key_lists *lists = payload;
    (void)context;
    for (struct held_list *list = lists->sides; list < lists->sides + 2; list++) {
        for (uint64_t count = codec_take_count(reader); count; count--) {
            int64_t time = codec_take_integer(reader);
            insert(list, (struct listed){.time = time, .number = codec_take_count(reader)});
        }
    }
}

static void release_lists(void *context, void *payload)
{
    struct key_lists *lists = payload;
    (void)context;
    memory_free(lists->sides[LEFT].items);
    memory_free(lists->sides[RIGHT].items);
}

/* Held records */

static struct map_key held_key(enum side side, uint64_t number, char bytes[HELD_KEY_SIZE])
{
    uint64_t sortable = __builtin_bswap64(number);
    bytes[0] = (char)side;
    memcpy(bytes + 1, &sortable, sizeof sortable);
    return map_key_of((struct slice){bytes, HELD_KEY_SIZE});
}

static struct held *held_in(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

static struct entry left_in(struct keyed_row *row)
{
    struct entry entry = {.record = keyed_row_contents(row).record};
    entry.record.line = held_in(row)->line;
    entry.record.origin = &held_in(row)->origin;
    return entry;
}

static const struct right_row *right_in(const struct keyed_row *row)
{
    return (const struct right_row *)keyed_row_contents(row).notes.data;
}

/* `right` is NULL for the left. */
static struct keyed_row *hold(struct interval_stream *self, const struct arrival *arrival,
                              const struct right_row *right)
{
    const struct record *record = &arrival->entry->record;
    struct row_contents contents = {.version = arrival->entry->key.bytes};
    if (right)
        contents.notes = right_row_bytes(right);
    else
        contents.record = *record;

    char bytes[HELD_KEY_SIZE];
    struct map_key key = held_key((enum side)arrival->input, arrival->number, bytes);
    size_t size = contents.version.size + contents.notes.size + contents.record.size;
    struct keyed_row *row = keyed_table_row(&self->held, &key, size);
    keyed_table_set(&self->held, row, &contents);
    held_in(row)->time = arrival->time;
    held_in(row)->origin = *record->origin;
    held_in(row)->line = record->line;
    return row;
}

/* Records of one side are let go in time order, so this one is the first of its list. */
static void unlist_first(struct interval_stream *self, enum side side, struct slice key_bytes)
{
    struct map_key key = map_key_of(key_bytes);
    struct keyed_row *row = keyed_table_find(&self->keys, &key);
    if (!row)
        return;
    struct key_lists *lists = keyed_row_payload(row);
    lists->sides[side].first++;
    if (!list_count(&lists->sides[LEFT]) && !list_count(&lists->sides[RIGHT]))
        keyed_table_remove(&self->keys, row);
}

static bool write_unmatched(struct join *join, enum side side, struct keyed_row *row,
                            struct error *error)
{
    if (side == RIGHT)
        return outcome_lone_right(join, right_in(row), error);
    struct entry left = left_in(row);
    return outcome_left(join, &left, false, error);
}

static bool let_go(void *owner, struct keyed_row *row, int64_t due, struct error *error)
{
    struct join *join = owner;
    struct interval_stream *self = join->strategy;
    enum side side = (enum side)row->key.bytes.data[0];
    const struct held *held = held_in(row);
    (void)due;
    if (!held->matched && !write_unmatched(join, side, row, error))
        return false;
    if (held->is_listed) {
        self->sides[side].let_go = MAX(self->sides[side].let_go, held->time);
        unlist_first(self, side, keyed_row_contents(row).version);
    }
    keyed_table_remove(&self->held, row);
    return true;
}

/* Meeting */

static bool pair_up(struct join *join, struct keyed_row *left, struct keyed_row *right,
                    struct error *error)
{
    struct entry entry = left_in(left);
    bool is_first = !held_in(left)->matched;
    held_in(left)->matched = true;
    held_in(right)->matched = true;
    if (writes_pairs(join) && !outcome_pair(join, &entry, right_in(right), error))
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
    size_t first = place_after(others, time_subtract(time_add(time, own->least), 1));
    size_t end = place_after(others, time_add(time, own->most));
    if (side == LEFT && !writes_pairs(join))
        end = MIN(end, first + 1);

    for (size_t i = first; i < end; i++) {
        char bytes[HELD_KEY_SIZE];
        struct map_key key = held_key(!side, others->items[i].number, bytes);
        struct keyed_row *other = keyed_table_find(&self->held, &key);
        if (!other)
            return workspace_check(&join->context->workspace, error);
        if (!pair_up(join, side == LEFT ? row : other, side == LEFT ? other : row, error))
            return false;
    }
    if (side == RIGHT && !writes_pairs(join) && first < end)
        shift(others, end, first);
    return true;
}

static bool is_late(const struct interval_stream *self, const struct arrival *arrival)
{
    const struct stream_side *own = &self->sides[arrival->input];
    if (arrival->time >= arrival->watermark)
        return false;
    bool is_over = time_add(arrival->time, own->most) < arrival->watermark;
    bool may_have_lost_partner =
        time_add(arrival->time, own->least) <= self->sides[!arrival->input].let_go;
    return is_over || may_have_lost_partner;
}

/* `right` is NULL for the left. */
static bool take(struct join *join, const struct right_row *right, bool usable, struct error *error)
{
    struct interval_stream *self = join->strategy;
    struct arrival *arrival = join->arrival;
    enum side side = (enum side)arrival->input;
    if (usable && is_late(self, arrival))
        return context_drop_late(join->context, arrival, arrival->time + 1, error);

    struct keyed_row *row = hold(self, arrival, right);
    int64_t last_partner = time_add(arrival->time, self->sides[side].most);
    keyed_table_set_timer(&self->held, row, usable ? time_add(last_partner, 1) : AT_ONCE);
    if (!usable)
        return true;

    struct key_lists *lists =
        keyed_row_payload(keyed_table_row(&self->keys, &arrival->entry->key, 0));
    held_in(row)->is_listed = true;
    if (!meet(join, side, row, &lists->sides[!side], error))
        return false;
    if (held_in(row)->is_listed)
        insert(&lists->sides[side],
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
    keyed_table_release(&self->held);
    keyed_table_release(&self->keys);
    memory_free(self);
}

bool interval_stream_open(struct join *join, struct error *error)
{
    static const struct strategy_type type = {
        .take_right = take_right, .take_left = take_left, .close = close_stream};
    static const struct payload_type lists_type = {
        .spill = spill_lists, .recall = recall_lists, .release = release_lists};
    struct context *context = join->context;
    const struct rule *rule = join->rules;
    struct interval_stream *self = memory_alloc(sizeof *self);
    *self = (struct interval_stream){
        .sides[LEFT] = {.least = rule->least, .most = rule->most, .let_go = TIME_MIN},
        .sides[RIGHT] = {.least = -rule->most, .most = -rule->least, .let_go = TIME_MIN},
        .held = {.workspace = &context->workspace, .payload_size = sizeof(struct held)},
        .keys = {.workspace = &context->workspace,
                 .payload_size = sizeof(struct key_lists),
                 .payload_type = &lists_type}};
    join->strategy = self;
    join->type = &type;
    keyed_table_use_timers(&self->held);
    keyed_table_use_timers(&self->keys); /* It sets no timers, but it removes rows. */
    context_use_table(context, &self->held, let_go, join);
    context_follow_both_inputs(context, join->config->delay, join->sides[LEFT].time,
                               intake_time_column(join));
    context->budget.advice = "shorten the interval or --delay; without --delay, both sides are "
                             "sorted on disk";
    return join->config->explain || context_allow_late(context, &join->config->late, error);
}
