/* ejoin --delay: an interval join of two streams. W is the lesser of the sides' newest times, less
 * the delay, and a record is held until W passes the last time of the other side that it could
 * match.
 *
 * A record is late if W has passed that time already, or if it is behind W and a partner may have
 * been let go. The output is therefore the batch join of all the records that were not late.
 *
 * Each held record (held.h) has its side as its kind, and a timer for letting it go. Partners among
 * the recent ones are found by following their key's chain. For the stored ones a second table has
 * a row for each key of the join, which lists them by time. */
#include "ops/join/core.h"

#include "base/containers/prefix_sort.h"
#include "ops/join/held.h"

/* The timer of a record that can match nothing. */
#define AT_ONCE (TIME_MIN + 1)

enum {
    STEPS_FOR_RECORD = 16, /* Along a chain: about what a record's place in the lists would cost. */
    MOST_SAVED_STEPS = 1 << 20,
    LAX_RECORDS = 32 /* Of one side, between two looks at its lax timers. */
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
    struct held_records held;
    struct keyed_table keys;
    struct sort_slot *partners; /* The recent ones of the record at hand, by time. */
    size_t partner_count, partner_capacity;
    int64_t spare_steps; /* How many more may be taken along chains without finding a partner. */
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

static void forget_if_empty(struct interval_stream *self, struct keyed_row *key_row)
{
    const struct key_lists *lists = keyed_row_payload(key_row);
    if (!held_list_count(&lists->sides[LEFT]) && !held_list_count(&lists->sides[RIGHT]))
        keyed_table_remove(&self->keys, key_row);
}

/* Records of one side are let go in time order, so this one is the first of its list. */
static void unlist_first(struct interval_stream *self, enum side side, struct map_key key)
{
    struct keyed_row *row = keyed_table_find(&self->keys, &key);
    if (!row)
        return;
    struct key_lists *lists = keyed_row_payload(row);
    if (held_list_count(&lists->sides[side]))
        lists->sides[side].first++;
    forget_if_empty(self, row);
}

static bool write_unmatched(struct join *join, const struct held_record *record,
                            struct error *error)
{
    if (record->kind != LEFT)
        return outcome_lone_right(join, record->right, error);
    return outcome_left(join, &record->left, false, error);
}

static bool let_go(void *owner, struct held_record *record, int64_t due, struct error *error)
{
    struct join *join = owner;
    struct interval_stream *self = join->strategy;
    enum side side = record->kind == LEFT ? LEFT : RIGHT;
    const struct held *held = record->held;
    (void)due;
    if (!held->matched && !write_unmatched(join, record, error))
        return false;
    if (held->is_listed)
        self->sides[side].let_go = MAX(self->sides[side].let_go, held->time);
    if (held->is_listed && record->row)
        unlist_first(self, side, record->key);
    held_remove(&self->held, record);
    return true;
}

static void list_stored(void *owner, const struct held_record *record)
{
    struct interval_stream *self = ((struct join *)owner)->strategy;
    if (!record->held->is_listed)
        return;
    struct key_lists *lists = keyed_row_payload(keyed_table_row(&self->keys, &record->key, 0));
    held_list_insert(&lists->sides[record->kind],
                     (struct listed){.time = record->held->time, .number = record->number});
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

static bool pair_up(struct join *join, const struct held_record *own,
                    const struct held_record *other, struct error *error)
{
    const struct held_record *left = own->kind == LEFT ? own : other;
    const struct held_record *right = own->kind == LEFT ? other : own;
    bool is_first = !left->held->matched;
    left->held->matched = true;
    right->held->matched = true;
    if (writes_pairs(join) && !outcome_pair(join, &left->left, right->right, error))
        return false;
    /* Where one partner is enough, a left record that has it meets no more. */
    if (!writes_pairs(join))
        left->held->is_listed = false;
    return !is_first || outcome_left(join, &left->left, true, error);
}

static int64_t time_to_let_go(const struct stream_side *side, int64_t time)
{
    return time_add(time_add(time, side->most), 1);
}

static bool is_partner(const struct recent *other, const struct map_key *key, struct reach times)
{
    const struct held *held = &other->held;
    return other->key.hash == key->hash && held->time >= times.first && held->time <= times.last &&
           held->is_listed && !held->is_gone && map_confirm(&other->key, key);
}

/* Partners of one time are in order of arrival. */
static void sort_partners(struct sort_slot *partners, size_t count)
{
    for (size_t i = 0; i < count; i++)
        partners[i].prefix = ordered_bits(((struct recent *)partners[i].item)->held.time);
    prefix_sort(partners, count, NULL);
    for (size_t start = 0, end = 0; start < count; start = end) {
        uint64_t time = partners[start].prefix;
        for (; end < count && partners[end].prefix == time; end++)
            partners[end].prefix = ((struct recent *)partners[end].item)->number;
        prefix_sort(partners + start, end - start, NULL);
    }
}

static void find_recent_partners(struct interval_stream *self, const struct held_record *own,
                                 struct reach times, size_t most)
{
    const struct recent_queue *queue = &self->held.queues[!own->kind];
    int64_t least_due = time_to_let_go(&self->sides[!own->kind], times.first);
    self->partner_count = 0;
    for (uint64_t place = recent_chain_start(queue, own->key.hash);
         place && self->partner_count < most; place = recent_chain_next(queue, place)) {
        struct recent *other = recent_at(queue, place);
        if (other->latest_due < least_due)
            break;
        if (!is_partner(other, &own->key, times)) {
            self->spare_steps--;
            continue;
        }
        ARRAY_RESERVE(self->partners, self->partner_capacity, self->partner_count + 1);
        self->partners[self->partner_count++].item = other;
    }
    if (self->partner_count > 1)
        sort_partners(self->partners, self->partner_count);
}

/* Meets the recent partners from number *next on, as far as they come before `limit`. */
static bool meet_recent(struct join *join, const struct held_record *own, size_t *next,
                        struct listed limit, struct error *error)
{
    const struct interval_stream *self = join->strategy;
    for (; *next < self->partner_count; ++*next) {
        struct held_record other;
        held_view_recent(!own->kind, self->partners[*next].item, &other);
        int64_t time = other.held->time;
        if (time > limit.time || (time == limit.time && other.number > limit.number))
            return true;
        if (!pair_up(join, own, &other, error))
            return false;
    }
    return true;
}

/* And the recent ones between them. */
static bool meet_stored(struct join *join, const struct held_record *own, struct reach times,
                        size_t most, size_t *next_recent, struct error *error)
{
    struct interval_stream *self = join->strategy;
    struct keyed_row *row = keyed_table_find(&self->keys, &own->key);
    if (!row)
        return true;
    struct key_lists *lists = keyed_row_payload(row);
    struct held_list *others = &lists->sides[!own->kind];
    size_t first = held_list_after(others, time_subtract(times.first, 1));
    size_t end = first + MIN(held_list_after(others, times.last) - first, most);
    for (size_t i = first; i < end; i++) {
        struct held_record other;
        if (!held_find(&self->held, !own->kind, others->items[i].number, &other))
            return workspace_check(&join->context->workspace, error);
        if (!meet_recent(join, own, next_recent, others->items[i], error) ||
            !pair_up(join, own, &other, error))
            return false;
    }
    if (own->kind == RIGHT && !writes_pairs(join) && first < end) {
        held_list_remove(others, first, end);
        forget_if_empty(self, row);
    }
    return true;
}

/* It meets its partners in order of time, and then of arrival. */
static bool meet(struct join *join, const struct held_record *own, struct error *error)
{
    struct interval_stream *self = join->strategy;
    const struct stream_side *side = &self->sides[own->kind];
    int64_t time = own->held->time;
    struct reach times = {time_add(time, side->least), time_add(time, side->most)};
    size_t most = own->kind == LEFT && !writes_pairs(join) ? 1 : SIZE_MAX, next_recent = 0;
    find_recent_partners(self, own, times, most);
    if (self->keys.count &&
        !meet_stored(join, own, times, most - self->partner_count, &next_recent, error))
        return false;
    return !self->partner_count ||
           meet_recent(join, own, &next_recent, (struct listed){TIME_MAX, UINT64_MAX}, error);
}

/* Where chains are long and have few partners, the lists are quicker, so the records go there. */
static bool keep_chains_short(struct interval_stream *self, struct error *error)
{
    self->spare_steps = MIN(self->spare_steps + STEPS_FOR_RECORD, MOST_SAVED_STEPS);
    if (LIKELY(self->spare_steps >= 0))
        return true;
    self->spare_steps = 0;
    return held_store_all(&self->held, error);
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
    /* Only a record behind W could meet one that is overdue, or be judged by its being let go. */
    if (UNLIKELY(usable && arrival->time < arrival->watermark) &&
        !held_be_punctual(&self->held, arrival->watermark, error))
        return false;
    if (usable && is_late(join, arrival)) {
        /* A response that comes back after an outage still answers the requests that are held. */
        bool is_of_use =
            side == RIGHT && !writes_pairs(join) && was_passed_while_idle(join, arrival);
        if (!is_of_use)
            return context_drop_late(join->context, arrival, arrival->time + 1, error);
        if (!context_use_late(join->context, arrival, arrival->time + 1, error))
            return false;
    }

    if (!usable) {
        held_add_stored(&self->held, side, arrival, right, AT_ONCE);
        return true;
    }
    int64_t due = time_to_let_go(&self->sides[side], arrival->time);
    struct held_record record;
    held_view_recent(side, held_add(&self->held, side, arrival, right, due), &record);
    record.held->is_usable = true;
    record.held->is_listed = true;
    if (!meet(join, &record, error))
        return false;
    if (self->held.queues[side].end % LAX_RECORDS == 0 &&
        !held_fire_lax(&self->held, side, arrival->watermark, error))
        return false;
    return held_make_room(&self->held, side, error) && keep_chains_short(self, error);
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    (void)entry;
    return take(join, row, usable, error);
}

static bool take_left(struct join *join, const struct entry *entry, struct error *error)
{
    struct left_row left = left_row_of(join, entry);
    joined_see(&join->joined, &left.entry->record);
    return take(join, NULL, left.usable, error);
}

static void close_stream(struct join *join)
{
    struct interval_stream *self = join->strategy;
    held_release(&self->held);
    memory_free(self->partners);
    keyed_table_release(&self->keys);
    memory_free(self);
}

void interval_stream_open(struct join *join)
{
    static const struct strategy_type type = {.take_right = take_right,
                                              .take_one_left = take_left,
                                              .settle = settle,
                                              .close = close_stream};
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
    join->held = &self->held;
    held_open(&self->held, context,
              (struct held_use){.columns = &join->columns,
                                .left_kind = LEFT,
                                .keys = &self->keys,
                                .on_timer = let_go,
                                .on_stored = list_stored,
                                .owner = join,
                                .alarm = &join->base.alarm});
    if (!writes_left_alone(join->config->how, false))
        held_make_lax(&self->held, LEFT);
    if (!keeps_lone_right(join))
        held_make_lax(&self->held, RIGHT);
    keyed_table_use_timers(&self->keys); /* It sets no timers, but it removes rows. */
    context_keep_table(context, &self->keys);
    context_keep_integer(context, &self->sides[LEFT].let_go);
    context_keep_integer(context, &self->sides[RIGHT].let_go);
    context->budget.advice = "shorten the interval or --delay; without --delay, both sides are "
                             "sorted on disk";
}
