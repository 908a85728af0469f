/* easof-join --delay: an as-of join of two streams.
 *
 * Each record is held (held.h) with a timer, so that as W moves they come up in time order, however
 * they arrived:
 *
 *   - For a backward rule, a right row comes up where its reach begins. It then joins the versions
 *     of its key, of which only those are kept that may yet be the answer (rule.h).
 *   - A left record comes up at its time, and the best version then is its backward answer. If a
 *     forward rule could still do better, it is listed under its key, and waits.
 *   - For a forward rule, a right row comes up at its time, and answers the waiting records in its
 *     reach. A record that no row has answered in time comes up again, and gives up.
 *
 * A key is forgotten once nothing is left under it.
 *
 * A right row behind W is late if it might have changed an answer that was given. It is used all
 * the same, since every later answer for its key would otherwise be stale. */
#include "ops/join/core.h"

#include "ops/join/held.h"
#include "value/time/far.h"

/* In the order in which those of one time come up. These numbers are stored. */
enum held_kind {
    HELD_BACKWARD,
    HELD_LEFT,
    HELD_FORWARD
};

/* How far a key has come, for judging its records that are behind W. Each starts as TIME_MIN. */
struct marks {
    int64_t answered; /* The newest left time that was answered. */
    int64_t complete; /* The least left time for which no right row has been let go. */
    int64_t deleted;  /* The time of the newest delete that was let go. */
};

/* The payload of a key. Its timer is for when its best version is to be let go. */
struct key_history {
    struct marks marks;
    struct contenders versions;
    struct held_list waiting;
};

struct asof_stream {
    struct join *join;
    const struct rule *backward, *forward; /* One may be NULL. */
    struct held_records held;
    struct keyed_table keys;
    struct marks of_other_keys; /* The greatest of all the keys that have no row. */
    int64_t has_answered;       /* 0 or 1. */
    struct buffer copy;
};

/* Keys */

static struct key_history *history_in(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

static struct marks *marks_of(struct asof_stream *self, struct keyed_row *key_row)
{
    return key_row ? &history_in(key_row)->marks : &self->of_other_keys;
}

static void raise_mark(int64_t *mark, int64_t time)
{
    *mark = MAX(*mark, time);
}

static struct keyed_row *find_key(struct asof_stream *self, const struct held_record *record)
{
    return keyed_table_find(&self->keys, &record->key);
}

static struct keyed_row *add_key(struct asof_stream *self, const struct held_record *record)
{
    struct keyed_row *row = keyed_table_row(&self->keys, &record->key, 0);
    *history_in(row) = (struct key_history){.marks = self->of_other_keys, .versions.copies = true};
    return row;
}

static const struct right_row *best_version(struct key_history *history, int64_t time)
{
    size_t count = history->versions.count;
    const struct right_row *best = contenders_best(&history->versions, time);
    if (history->versions.count < count)
        raise_mark(&history->marks.complete, time);
    return best;
}

/* A delete that holds for ever says no more than a key with no versions does. But it must stay if
 * an older version may still become known, and where its distance counts. */
static bool is_needless_delete(const struct asof_stream *self, const struct contender *version)
{
    return version->row->deletes && version->last == TIME_MAX && !self->forward &&
           !intake_has_field_of_availability(self->join);
}

static int64_t first_time_of(const struct asof_stream *self, const struct right_row *version)
{
    struct reach reach;
    rule_reach(self->backward, version, &reach);
    return reach.first;
}

/* Sets the key's timer, or forgets the key if nothing is left under it. */
static void tidy_key(struct asof_stream *self, struct keyed_row *row)
{
    const struct key_history *history = history_in(row);
    if (history->versions.count) {
        const struct contender *best = &history->versions.items[history->versions.count - 1];
        int64_t last = is_needless_delete(self, best) ? first_time_of(self, best->row) : best->last;
        keyed_table_set_timer(&self->keys, row, last == TIME_MAX ? NO_TIMER : last + 1);
    } else if (!held_list_count(&history->waiting)) {
        raise_mark(&self->of_other_keys.answered, history->marks.answered);
        raise_mark(&self->of_other_keys.complete, history->marks.complete);
        raise_mark(&self->of_other_keys.deleted, history->marks.deleted);
        keyed_table_remove(&self->keys, row);
    }
}

/* Lets go of the versions that no left record from `time` on can need. */
static bool expire_versions(struct asof_stream *self, int64_t time, struct error *error)
{
    int64_t due;
    for (struct keyed_row *row; (row = keyed_table_take_due(&self->keys, time, &due));) {
        struct key_history *history = history_in(row);
        const struct right_row *best = best_version(history, time);
        if (best &&
            is_needless_delete(self, &history->versions.items[history->versions.count - 1]) &&
            first_time_of(self, best) < time) {
            raise_mark(&history->marks.deleted, best->time);
            contenders_clear(&history->versions);
        }
        tidy_key(self, row);
        if (!workspace_relieve(&self->join->context->workspace, error))
            return false;
    }
    return true;
}

/* Left records come up */

/* `before` and `after` are the answers of the two rules. The record is removed. */
static bool answer(struct asof_stream *self, const struct held_record *record,
                   const struct right_row *before, const struct right_row *after,
                   struct error *error)
{
    struct entry entry = {.record = record->left};
    struct left_row left = {.entry = &entry, .time = record->held->time};
    const struct right_row *answers[JOIN_MOST_RULES] = {
        [RULE_SAFE] = self->backward ? before : after, [RULE_FORWARD] = after};
    if (!outcome_answers(self->join, &left, answers, error))
        return false;
    held_remove(&self->held, record);
    return true;
}

/* The last right time that could be the answer by the forward rule. To be the nearest, a row ahead
 * must be closer than the one behind. */
static int64_t last_time_ahead(const struct asof_stream *self, int64_t time,
                               const struct right_row *before)
{
    int128 last = self->forward->most == TIME_MAX ? TIME_MAX : (int128)time + self->forward->most;
    if (before)
        last = MIN(last, time + (time - time_of_rank(before->time)) - 1);
    return (int64_t)MIN(last, TIME_MAX);
}

/* A waiting record gives up just after a right row at the time `last` would have come up. */
static int64_t time_to_give_up(int64_t last)
{
    return time_add(last, 2);
}

/* A row's memory is freed only once its timer has come up, even if it is answered long before. So
 * the timer goes ahead in growing steps, and not straight to a time that W may never reach.
 * Where there are versions the steps are short, since each also lets some of those expire. */
static void wait_longer(struct asof_stream *self, const struct held_record *record, int64_t now,
                        int64_t last)
{
    enum {
        SHORT_STEP = 2, /* Times what it has waited so far. */
        LONG_STEP = 24
    };
    int64_t waited = time_subtract(now, record->held->time);
    int64_t next = time_add(now, SECOND);
    for (int i = self->backward ? SHORT_STEP : LONG_STEP; i; i--)
        next = time_add(next, waited);
    if (self->join->context->is_ending)
        next = TIME_MAX;
    keyed_table_set_timer(&self->held.table, record->row, MIN(next, time_to_give_up(last)));
}

/* The row keeps its backward answer as its notes. */
static void wait_for_row_ahead(struct asof_stream *self, const struct held_record *record,
                               struct keyed_row *key_row, const struct right_row *before,
                               int64_t last)
{
    if (before) {
        struct row_contents contents = keyed_row_contents(record->row);
        self->copy.size = 0;
        buffer_add(&self->copy, record_text(&contents.record));
        contents.record.data = self->copy.data;
        contents.notes = right_row_bytes(before);
        keyed_table_set(&self->held.table, record->row, &contents);
    }
    held_list_insert(&history_in(key_row)->waiting,
                     (struct listed){.time = record->held->time, .number = record->number});
    record->held->is_listed = true;
    wait_longer(self, record, record->held->time, last);
}

static bool look_up(struct asof_stream *self, const struct held_record *record, struct error *error)
{
    int64_t time = record->held->time;
    struct keyed_row *key_row = find_key(self, record);
    const struct right_row *before = key_row ? best_version(history_in(key_row), time) : NULL;
    self->has_answered = true;
    int64_t last = self->forward ? last_time_ahead(self, time, before) : TIME_MIN;
    bool waits = last >= time;
    if (waits && !key_row)
        key_row = add_key(self, record);
    if (self->backward)
        raise_mark(&marks_of(self, key_row)->answered, time);
    if (!waits)
        return answer(self, record, before, NULL, error);
    wait_for_row_ahead(self, record, key_row, before, last);
    return true;
}

static void unlist(struct held_list *list, const struct held_record *record, int64_t time)
{
    size_t place = held_list_after(list, time_subtract(time, 1));
    while (place < list->end && list->items[place].number != record->number)
        place++;
    if (place < list->end)
        held_list_remove(list, place, place + 1);
}

static bool give_up(struct asof_stream *self, const struct held_record *record, struct error *error)
{
    struct keyed_row *key_row = find_key(self, record);
    if (key_row) {
        unlist(&history_in(key_row)->waiting, record, record->held->time);
        raise_mark(&history_in(key_row)->marks.answered, record->held->time);
        tidy_key(self, key_row);
    }
    return answer(self, record, record->right, NULL, error);
}

static bool left_comes_up(struct asof_stream *self, const struct held_record *record, int64_t due,
                          struct error *error)
{
    const struct held *held = record->held;
    if (!held->is_usable)
        return answer(self, record, NULL, NULL, error);
    if (!held->is_listed || !self->forward)
        return look_up(self, record, error);
    int64_t last = last_time_ahead(self, held->time, record->right);
    if (due >= time_to_give_up(last))
        return give_up(self, record, error);
    wait_longer(self, record, due, last);
    return true;
}

/* Right rows come up */

static const struct rule *rule_of_kind(const struct asof_stream *self, int kind)
{
    return kind == HELD_BACKWARD ? self->backward : self->forward;
}

/* Its reach as left times, and not in the mirror of a forward rule. False if that is empty. */
static bool left_times_of(const struct rule *rule, const struct right_row *right,
                          struct reach *times)
{
    if (!rule || !rule_reach(rule, right, times))
        return false;
    if (rule->forward)
        *times = (struct reach){rule_view(rule, times->last), rule_view(rule, times->first)};
    return true;
}

/* A row at infinity must still come up before the records that have waited for ever give up. */
static int64_t timer_of_right(int kind, const struct right_row *right, struct reach times)
{
    if (kind == HELD_BACKWARD)
        return time_add(times.first, 1);
    return MIN(time_add(right->time, 1), TIME_MAX - 1);
}

static void add_version(struct asof_stream *self, const struct held_record *record,
                        struct reach times)
{
    struct keyed_row *key_row = find_key(self, record);
    if (!key_row)
        key_row = add_key(self, record);
    struct key_history *history = history_in(key_row);
    best_version(history, times.first);
    contenders_offer(&history->versions, self->backward, record->right, times.last);
    raise_mark(&history->marks.complete, times.first);
    tidy_key(self, key_row);
}

static bool answer_waiting(struct asof_stream *self, const struct held_record *record,
                           struct reach times, struct error *error)
{
    struct keyed_row *key_row = find_key(self, record);
    raise_mark(&marks_of(self, key_row)->complete, time_add(times.last, 1));
    if (!key_row)
        return true;
    struct key_history *history = history_in(key_row);
    size_t first = held_list_after(&history->waiting, time_subtract(times.first, 1));
    size_t end = held_list_after(&history->waiting, times.last);
    for (size_t i = first; i < end; i++) {
        struct held_record left;
        if (!held_find(&self->held, HELD_LEFT, history->waiting.items[i].number, &left))
            return workspace_check(&self->join->context->workspace, error);
        raise_mark(&history->marks.answered, left.held->time);
        if (!answer(self, &left, left.right, record->right, error))
            return false;
    }
    held_list_remove(&history->waiting, first, end);
    tidy_key(self, key_row);
    return true;
}

/* At the end every timer fires, but a batch may follow --flush. So a row that is ahead of all the
 * left records stays, and `settle` sets its timer again. */
static bool right_comes_up(struct asof_stream *self, const struct held_record *record, int64_t due,
                           struct error *error)
{
    const struct join *join = self->join;
    bool stays = join->context->is_ending && due - 1 > join->sides[LEFT].newest;
    int kind = record->kind;
    struct reach times;
    if (left_times_of(rule_of_kind(self, kind), record->right, &times)) {
        if (kind == HELD_BACKWARD && !stays)
            add_version(self, record, times);
        if (kind != HELD_BACKWARD && !answer_waiting(self, record, times, error))
            return false;
    }
    if (!stays || !context_has_state(join->context))
        held_remove(&self->held, record);
    return true;
}

static bool come_up(void *owner, struct held_record *record, int64_t due, struct error *error)
{
    struct asof_stream *self = owner;
    bool done = record->kind == HELD_LEFT ? left_comes_up(self, record, due, error)
                                          : right_comes_up(self, record, due, error);
    if (!done)
        return false;
    /* A change log often starts with a table in no order of time. That is harmless as long as no
     * delete has been let go, so nothing expires until the left side has begun. */
    if (!self->has_answered || self->join->context->is_ending || due - 1 < self->keys.next_due)
        return true;
    return expire_versions(self, due - 1, error);
}

static bool set_timer_again(void *owner, struct keyed_row *row, struct error *error)
{
    struct asof_stream *self = owner;
    struct held_record record = held_of_row(row);
    int kind = record.kind;
    struct reach times;
    (void)error;
    if (kind != HELD_LEFT && left_times_of(rule_of_kind(self, kind), record.right, &times))
        keyed_table_set_timer(&self->held.table, row, timer_of_right(kind, record.right, times));
    return true;
}

static bool settle(struct join *join, struct error *error)
{
    struct asof_stream *self = join->strategy;
    if (!join->context->is_ending || !context_has_state(join->context))
        return true;
    return keyed_table_each(&self->held.table, set_timer_again, self, error);
}

/* Arriving */

static struct marks marks_of_arrival(struct asof_stream *self, const struct arrival *arrival)
{
    return *marks_of(self, keyed_table_find(&self->keys, &arrival->entry->key));
}

/* Under a forward rule a left record may wait, for which it must be stored. */
static struct held *hold(struct asof_stream *self, int kind, const struct right_row *right,
                         int64_t due)
{
    if (self->forward)
        return held_add_stored(&self->held, kind, self->join->arrival, right, due);
    return &held_add(&self->held, kind, self->join->arrival, right, due)->held;
}

static bool is_late_left(struct asof_stream *self, const struct arrival *arrival)
{
    if (arrival->time >= arrival->watermark)
        return false;
    return !was_passed_while_idle(self->join, arrival) ||
           arrival->time < marks_of_arrival(self, arrival).complete;
}

static bool take_left(struct join *join, const struct entry *entry, struct error *error)
{
    struct asof_stream *self = join->strategy;
    struct arrival *arrival = join->arrival;
    struct left_row left = left_row_of(join, entry);
    joined_see(&join->joined, &left.entry->record);
    if (left.usable && is_late_left(self, arrival))
        return context_drop_late(join->context, arrival, arrival->time + 1, error);
    hold(self, HELD_LEFT, NULL, arrival->time + 1)->is_usable = left.usable;
    return held_make_room(&self->held, HELD_LEFT, error);
}

/* Holds the row for one rule, and lowers *first to the first left time that it may so answer. */
static void hold_right(struct asof_stream *self, int kind, const struct right_row *right,
                       int64_t *first)
{
    struct reach times;
    if (!left_times_of(rule_of_kind(self, kind), right, &times))
        return;
    hold(self, kind, right, timer_of_right(kind, right, times));
    *first = MIN(*first, times.first);
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    struct asof_stream *self = join->strategy;
    struct arrival *arrival = join->arrival;
    (void)entry;
    if (!usable)
        return true;
    struct marks marks = {TIME_MIN, TIME_MIN, TIME_MIN};
    if (row->time < arrival->watermark)
        marks = marks_of_arrival(self, arrival);
    /* This one cannot be used, since it might bring a deleted key back. */
    if (row->time < marks.deleted)
        return context_drop_late(join->context, arrival, row->time + 1, error);

    int64_t first = TIME_MAX;
    hold_right(self, HELD_BACKWARD, row, &first);
    hold_right(self, HELD_FORWARD, row, &first);
    if (!held_make_room(&self->held, HELD_BACKWARD, error))
        return false;
    if (marks.answered == TIME_MIN || first > marks.answered)
        return true;
    return context_use_late(join->context, arrival, MAX(row->time, first) + 1, error);
}

/* Opening */

static void save_history(void *owner, void *payload, struct buffer *out)
{
    const struct key_history *history = payload;
    (void)owner;
    codec_put_integer(out, history->marks.answered);
    codec_put_integer(out, history->marks.complete);
    codec_put_integer(out, history->marks.deleted);
    codec_put_count(out, history->versions.count);
    for (size_t i = 0; i < history->versions.count; i++)
        codec_put_bytes(out, right_row_bytes(history->versions.items[i].row));
    held_list_save(&history->waiting, out);
}

static void take_history(const struct asof_stream *self, struct key_history *history,
                         struct byte_reader *reader, bool is_trusted)
{
    *history = (struct key_history){.versions.copies = true};
    history->marks.answered = codec_take_integer(reader);
    history->marks.complete = codec_take_integer(reader);
    history->marks.deleted = codec_take_integer(reader);
    for (size_t count = codec_take_length(reader); count; count--) {
        struct slice bytes = codec_take_bytes(reader);
        const struct right_row *version = (const struct right_row *)bytes.data;
        struct reach times;
        bool is_sound = is_trusted || right_row_is_sound(&self->join->columns, bytes);
        if (is_sound && left_times_of(self->backward, version, &times))
            contenders_offer(&history->versions, self->backward, version, times.last);
        else
            reader->damaged = true;
    }
    held_list_load(&history->waiting, reader);
}

static void load_history(void *owner, void *payload, struct byte_reader *reader)
{
    take_history(owner, payload, reader, false);
}

static void recall_history(void *owner, void *payload, struct byte_reader *reader)
{
    take_history(owner, payload, reader, true);
}

static void release_history(void *owner, void *payload)
{
    struct key_history *history = payload;
    (void)owner;
    contenders_release(&history->versions);
    held_list_release(&history->waiting);
}

static void close_stream(struct join *join)
{
    struct asof_stream *self = join->strategy;
    held_release(&self->held);
    keyed_table_release(&self->keys);
    buffer_release(&self->copy);
    memory_free(self);
}

void asof_stream_open(struct join *join)
{
    static const struct strategy_type type = {.take_right = take_right,
                                              .take_one_left = take_left,
                                              .settle = settle,
                                              .close = close_stream};
    static const struct payload_type history_type = {.save = save_history,
                                                     .load = load_history,
                                                     .spill = save_history,
                                                     .recall = recall_history,
                                                     .release = release_history};
    struct context *context = join->context;
    const struct rule *first = join->rules, *last = &join->rules[join->rule_count - 1];
    struct asof_stream *self = memory_alloc(sizeof *self);
    *self = (struct asof_stream){.join = join,
                                 .backward = first->forward ? NULL : first,
                                 .forward = last->forward ? last : NULL,
                                 .keys = {.workspace = &context->workspace,
                                          .payload_size = sizeof(struct key_history),
                                          .payload_type = &history_type,
                                          .payload_context = self},
                                 .of_other_keys = {TIME_MIN, TIME_MIN, TIME_MIN}};
    join->strategy = self;
    join->type = &type;
    join->held = &self->held;
    held_open(&self->held, context,
              (struct held_use){.columns = &join->columns,
                                .left_kind = HELD_LEFT,
                                .keys = &self->keys,
                                .on_timer = come_up,
                                .owner = self,
                                .alarm = &join->base.alarm});
    keyed_table_use_timers(&self->keys);
    context_keep_table(context, &self->keys);
    context_keep_integer(context, &self->of_other_keys.answered);
    context_keep_integer(context, &self->of_other_keys.complete);
    context_keep_integer(context, &self->of_other_keys.deleted);
    context_keep_integer(context, &self->has_answered);
    context->budget.advice = self->forward && self->forward->most == TIME_MAX
                                 ? "add --within D, so that a record does not wait for ever"
                                 : "shorten --delay, or add --idle D if one side is often quiet";
}
