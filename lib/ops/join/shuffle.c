/* Both sides on disk. The right rows, and a small probe for each left record, are sorted by key and
 * time and swept through; what each probe finds is sorted back into the left's order. The left
 * records themselves are only written and read again in sequence. */
#include "ops/join/core.h"

#include <assert.h>

#include "store/sorter.h"

/* What follows the group in a key of `meetings`. At one time, rows come before probes. */
struct __attribute__((packed)) place {
    uint8_t rule;
    char time[8];
    bool is_probe;
    char number[8];
};

/* The left number of the right rows that matched nothing. It sorts them last. */
#define NO_LEFT UINT64_MAX

struct shuffle {
    struct sorter meetings; /* Right rows and probes, by key and then by `struct place`. */
    struct sorter found;    /* The right rows that the probes found, by the left record's number. */
    struct spool lefts;     /* Each left record, after its time. */
    uint64_t left_count;
    struct buffer key, group, packed;
    struct contenders contenders;

    /* For an equality join: the rows that are within reach, oldest first. */
    struct spool queue;
    struct spool_reader reader;
    uint64_t head;   /* The offset of the first row that is still in the queue. */
    uint64_t probed; /* The rows before this offset have met a probe. */
};

/* Adds a right row, or if `row` is NULL a probe. `number` is the place of either in its side. */
static bool add_meeting(struct shuffle *self, const struct map_key *key, size_t rule, int64_t time,
                        uint64_t number, const struct right_row *row, struct error *error)
{
    self->key.size = 0;
    sort_key_add_group(&self->key, key);
    buffer_add_byte(&self->key, (char)rule);
    sort_key_add_time(&self->key, time);
    buffer_add_byte(&self->key, (char)!row);
    sort_key_add_number(&self->key, number);
    return sorter_add(&self->meetings, buffer_slice(&self->key),
                      row ? right_row_bytes(row) : SLICE(""), error);
}

/* `order` sorts one left record's rows. It is the rule in an as-of join, and otherwise the row's
 * own number. */
static bool add_found(struct shuffle *self, uint64_t left, uint64_t order,
                      const struct right_row *row, struct error *error)
{
    self->key.size = 0;
    sort_key_add_number(&self->key, left);
    sort_key_add_number(&self->key, order);
    return sorter_add(&self->found, buffer_slice(&self->key), right_row_bytes(row), error);
}

static bool add_lone(struct join *join, const struct right_row *row, struct error *error)
{
    return !keeps_lone_right(join) || add_found(join->strategy, NO_LEFT, row->number, row, error);
}

bool shuffle_add_right(struct join *join, const struct map_key *key, const struct right_row *row,
                       struct error *error)
{
    struct reach reach;
    if (join->config->explain)
        return true;
    if (!key)
        return add_lone(join, row, error);
    for (size_t rule = 0; rule < join->rule_count; rule++)
        if (rule_reach(&join->rules[rule], row, &reach) &&
            !add_meeting(join->strategy, key, rule, reach.first, row->number, row, error))
            return false;
    return true;
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    return shuffle_add_right(join, usable ? &entry->key : NULL, row, error);
}

static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    struct shuffle *self = join->strategy;
    for (size_t i = 0; i < entries.count; i++) {
        struct left_row left = left_row_of(join, entries_at(entries, i));
        for (size_t rule = 0; left.usable && rule < join->rule_count; rule++)
            if (!add_meeting(self, &left.entry->key, rule, rule_view(&join->rules[rule], left.time),
                             self->left_count, NULL, error))
                return false;
        if (!spool_add_parts(&self->lefts,
                             (struct slice){(const char *)&left.time, sizeof left.time},
                             entry_pack(left.entry, 0, &self->packed), error))
            return false;
        self->left_count++;
    }
    return true;
}

static bool read_queued(struct shuffle *self, const struct right_row **row, struct error *error)
{
    struct slice item;
    if (!spool_read(&self->reader, &item, error))
        return false;
    *row = (const struct right_row *)item.data;
    return true;
}

/* Lets go of the rows whose reach ends before `time`; with TIME_MAX, of all. */
static bool pass_queued(struct join *join, int64_t time, struct error *error)
{
    struct shuffle *self = join->strategy;
    const struct right_row *row;
    struct reach reach;
    self->reader.offset = self->head;
    while (spool_has_more(&self->reader)) {
        if (!read_queued(self, &row, error))
            return false;
        rule_reach(join->rules, row, &reach);
        if (reach.last >= time && time != TIME_MAX)
            return true;
        if (self->head >= self->probed && !add_lone(join, row, error))
            return false;
        self->head = self->reader.offset;
    }
    spool_clear(&self->queue);
    self->head = self->probed = 0;
    return true;
}

/* In an equality join's sweep, a row joins the queue, and a probe finds all that are in it. */
static bool meet_partners(struct join *join, const struct place *place, const struct right_row *row,
                          struct error *error)
{
    struct shuffle *self = join->strategy;
    if (!pass_queued(join, sort_key_time(place->time), error))
        return false;
    if (!place->is_probe)
        return spool_add(&self->queue, right_row_bytes(row), error);
    self->probed = spool_size(&self->queue);
    self->reader.offset = self->head;
    while (spool_has_more(&self->reader)) {
        if (!read_queued(self, &row, error) ||
            !add_found(self, sort_key_number(place->number), row->number, row, error))
            return false;
        if (!writes_pairs(join))
            break;
    }
    return true;
}

/* In an as-of join's sweep, a row joins the contenders, and a probe finds the best of them. */
static bool meet_answer(struct join *join, const struct place *place, const struct right_row *row,
                        struct error *error)
{
    struct shuffle *self = join->strategy;
    const struct rule *rule = &join->rules[place->rule];
    const struct right_row *best = contenders_best(&self->contenders, sort_key_time(place->time));
    struct reach reach;
    if (place->is_probe)
        return !best || add_found(self, sort_key_number(place->number), place->rule, best, error);
    rule_reach(rule, row, &reach);
    contenders_offer(&self->contenders, rule, row, reach.last);
    return true;
}

static bool sweep(struct join *join, struct error *error)
{
    struct shuffle *self = join->strategy;
    struct sorter *meetings = &self->meetings;
    bool group_has_row = false;
    while (meetings->has_item) {
        struct slice key = sort_key_group(meetings->key);
        const struct place *place = (const struct place *)slice_end(key);
        /* Each key is swept once for each rule, so the rule is part of the group. */
        struct slice group = slice_between(meetings->key.data, slice_end(key) + sizeof place->rule);
        if (!slice_equal(group, buffer_slice(&self->group))) {
            group_has_row = false;
            self->group.size = 0;
            buffer_add(&self->group, group);
            contenders_clear(&self->contenders);
            if (!pass_queued(join, TIME_MAX, error))
                return false;
        }
        if (!place->is_probe) {
            if (group_has_row && join->config->unique) {
                outcome_repeated_key(key, error);
                return error_prefix(error, "%s: ", join_right_name(join->config));
            }
            group_has_row = true;
        }
        const struct right_row *row = (const struct right_row *)meetings->value.data;
        bool met = join->is_asof ? meet_answer(join, place, row, error)
                                 : meet_partners(join, place, row, error);
        if (!met || !sorter_advance(meetings, error) ||
            !workspace_relieve(&join->context->workspace, error))
            return false;
    }
    return pass_queued(join, TIME_MAX, error);
}

static bool is_found_for(const struct sorter *found, uint64_t left)
{
    return found->has_item && sort_key_number(found->key.data) == left;
}

static bool write_partners(struct join *join, const struct left_row *left, uint64_t number,
                           struct error *error)
{
    struct sorter *found = &((struct shuffle *)join->strategy)->found;
    bool matched = is_found_for(found, number);
    while (is_found_for(found, number)) {
        const struct right_row *row = (const struct right_row *)found->value.data;
        if (writes_pairs(join) && !outcome_pair(join, &left->entry->record, row, error))
            return false;
        if (!sorter_advance(found, error))
            return false;
    }
    return outcome_left(join, &left->entry->record, matched, error);
}

static bool write_answers(struct join *join, const struct left_row *left, uint64_t number,
                          struct buffer *copies, struct error *error)
{
    struct sorter *found = &((struct shuffle *)join->strategy)->found;
    const struct right_row *answers[JOIN_MOST_RULES] = {0};
    while (is_found_for(found, number)) {
        uint64_t rule = sort_key_number(found->key.data + sizeof number);
        copies[rule].size = 0;
        buffer_add(&copies[rule], found->value);
        answers[rule] = (const struct right_row *)copies[rule].data;
        if (!sorter_advance(found, error))
            return false;
    }
    return outcome_answers(join, left, answers, error);
}

static bool write_lefts(struct join *join, struct error *error)
{
    struct shuffle *self = join->strategy;
    struct spool_reader reader = {.spool = &self->lefts};
    struct buffer copies[JOIN_MOST_RULES] = {{0}};
    struct slice item;
    bool written = true;
    for (uint64_t number = 0; written && spool_has_more(&reader); number++) {
        written = spool_read(&reader, &item, error);
        if (!written)
            break;
        struct left_row left = {
            .entry = entry_unpack(slice_from(item, sizeof left.time), 0, &self->packed),
            .time = (int64_t)load_word(item.data),
            .usable = true};
        written = join->is_asof ? write_answers(join, &left, number, copies, error)
                                : write_partners(join, &left, number, error);
    }
    for (size_t i = 0; i < JOIN_MOST_RULES; i++)
        buffer_release(&copies[i]);
    spool_reader_release(&reader);
    return written;
}

static bool end_side(struct join *join, enum side side, struct error *error)
{
    (void)join, (void)side, (void)error;
    return true;
}

static bool finish(struct join *join, struct error *error)
{
    struct shuffle *self = join->strategy;
    if (!sorter_finish(&self->meetings, error) || !sweep(join, error))
        return false;
    sorter_release(&self->meetings);
    if (!sorter_finish(&self->found, error) || !write_lefts(join, error))
        return false;
    while (self->found.has_item) {
        assert(is_found_for(&self->found, NO_LEFT));
        const struct right_row *row = (const struct right_row *)self->found.value.data;
        if (!outcome_lone_right(join, row, error) || !sorter_advance(&self->found, error))
            return false;
    }
    return true;
}

static void close_shuffle(struct join *join)
{
    struct shuffle *self = join->strategy;
    sorter_release(&self->meetings);
    sorter_release(&self->found);
    spool_release(&self->lefts);
    spool_release(&self->queue);
    spool_reader_release(&self->reader);
    contenders_release(&self->contenders);
    buffer_release(&self->key);
    buffer_release(&self->group);
    buffer_release(&self->packed);
    memory_free(self);
}

void shuffle_open(struct join *join)
{
    static const struct strategy_type type = {
        .take_right = take_right,
        .take_left = take_left,
        .end_side = end_side,
        .finish = finish,
        .close = close_shuffle,
    };
    struct budget *budget = &join->context->budget;
    struct shuffle *self = memory_alloc(sizeof *self);
    *self = (struct shuffle){.meetings.workspace = &join->context->workspace,
                             .found.workspace = &join->context->workspace,
                             .contenders.copies = true,
                             .queue.patience = budget_share(budget, 16),
                             .reader.spool = &self->queue};
    join->type = &type;
    join->strategy = self;
    budget->advice =
        join->is_asof ? "close the ranges of validity that one key has open at once" : NULL;
}
