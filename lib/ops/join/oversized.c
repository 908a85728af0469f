/* The right rows and the probes are sorted by key and time, and swept through. What each probe
 * finds is sorted back into the order of the probes. */
#include "ops/join/oversized.h"

/* What follows the group in a key of `meetings`. At one time, rows come before probes. */
struct __attribute__((packed)) place {
    uint8_t rule;
    char time[8];
    bool is_probe;
    char number[8];
};

struct sweep {
    const struct join *join;
    size_t partition;
    struct sorter meetings; /* Right rows and probes, by key and then by `struct place`. */
    struct sorter found;    /* The right rows that the probes found, by the probe's number. */
    struct sorter *lone;
    struct buffer key, group;
    struct contenders contenders;

    /* For an equality join: the rows that are within reach, oldest first. */
    struct spool queue;
    struct spool_reader reader;
    uint64_t head;   /* The offset of the first row that is still in the queue. */
    uint64_t probed; /* The rows before this offset have met a probe. */
};

/* Adds a right row, or if `row` is NULL a probe. `number` is the place of either among its like. */
static bool add_meeting(struct sweep *self, const struct map_key *key, size_t rule, int64_t time,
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

/* `order` sorts one probe's rows. It is the rule in an as-of join, and otherwise the row's
 * own number. */
static bool add_found(struct sweep *self, uint64_t probe, uint64_t order,
                      const struct right_row *row, struct error *error)
{
    self->key.size = 0;
    sort_key_add_number(&self->key, probe);
    sort_key_add_number(&self->key, order);
    return sorter_add(&self->found, buffer_slice(&self->key), right_row_bytes(row), error);
}

bool lone_rows_add(struct sorter *lone, const struct right_row *row, struct error *error)
{
    uint64_t key = __builtin_bswap64(row->number);
    return sorter_add(lone, (struct slice){(const char *)&key, sizeof key}, right_row_bytes(row),
                      error);
}

static bool add_lone(struct sweep *self, const struct right_row *row, struct error *error)
{
    return !keeps_lone_right(self->join) || lone_rows_add(self->lone, row, error);
}

static bool add_right(struct sweep *self, const struct right_row *row, struct error *error)
{
    const struct join *join = self->join;
    struct slice bytes = divided_key_of(row);
    if (!bytes.data)
        return add_lone(self, row, error);
    struct map_key key = map_key_of(bytes);
    struct reach reach;
    for (size_t rule = 0; rule < join->rule_count; rule++)
        if (rule_reach(&join->rules[rule], row, &reach) &&
            !add_meeting(self, &key, rule, reach.first, row->number, row, error))
            return false;
    return true;
}

static bool add_rights(struct sweep *self, struct error *error)
{
    const struct divided_rows *rights = &self->join->rights;
    for (size_t i = 0; i < rights->source_count; i++) {
        while (partitions_unread(rights->sources[i], self->partition)) {
            struct slice item = partitions_read(rights->sources[i], self->partition, error);
            if (!item.data || !add_right(self, (const struct right_row *)item.data, error))
                return false;
        }
    }
    divided_drop(rights, self->partition);
    return true;
}

/* Numbers them from *next on. */
static bool add_probes(struct sweep *self, struct lefts *lefts, uint64_t *next, struct error *error)
{
    const struct join *join = self->join;
    for (struct probe probe; lefts_unread_probes(lefts, self->partition); ++*next) {
        if (!lefts_read_probe(lefts, self->partition, &probe, error))
            return false;
        for (size_t rule = 0; rule < join->rule_count; rule++)
            if (!add_meeting(self, &probe.key, rule, rule_view(&join->rules[rule], probe.time),
                             *next, NULL, error))
                return false;
    }
    lefts_drop_probes(lefts, self->partition);
    return true;
}

static bool read_queued(struct sweep *self, const struct right_row **row, struct error *error)
{
    struct slice item;
    if (!spool_read(&self->reader, &item, error))
        return false;
    *row = (const struct right_row *)item.data;
    return true;
}

/* Lets go of the rows whose reach ends before `time`; with TIME_MAX, of all. */
static bool pass_queued(struct sweep *self, int64_t time, struct error *error)
{
    const struct join *join = self->join;
    const struct right_row *row;
    struct reach reach;
    self->reader.offset = self->head;
    while (spool_has_more(&self->reader)) {
        if (!read_queued(self, &row, error))
            return false;
        rule_reach(join->rules, row, &reach);
        if (reach.last >= time && time != TIME_MAX)
            return true;
        if (self->head >= self->probed && !add_lone(self, row, error))
            return false;
        self->head = self->reader.offset;
    }
    spool_clear(&self->queue);
    self->head = self->probed = 0;
    return true;
}

/* In an equality join's sweep, a row joins the queue, and a probe finds all that are in it. */
static bool meet_partners(struct sweep *self, const struct place *place,
                          const struct right_row *row, struct error *error)
{
    const struct join *join = self->join;
    if (!pass_queued(self, sort_key_time(place->time), error))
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
static bool meet_answer(struct sweep *self, const struct place *place, const struct right_row *row,
                        struct error *error)
{
    const struct join *join = self->join;
    const struct rule *rule = &join->rules[place->rule];
    const struct right_row *best = contenders_best(&self->contenders, sort_key_time(place->time));
    struct reach reach;
    if (place->is_probe)
        return !best || add_found(self, sort_key_number(place->number), place->rule, best, error);
    rule_reach(rule, row, &reach);
    contenders_offer(&self->contenders, rule, row, reach.last);
    return true;
}

static bool meet_all(struct sweep *self, struct error *error)
{
    const struct join *join = self->join;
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
            if (!pass_queued(self, TIME_MAX, error))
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
        bool met = join->is_asof ? meet_answer(self, place, row, error)
                                 : meet_partners(self, place, row, error);
        if (!met || !sorter_advance(meetings, error) ||
            !workspace_relieve(&join->context->workspace, error))
            return false;
    }
    return pass_queued(self, TIME_MAX, error);
}

static bool is_found_for(const struct sorter *found, uint64_t probe)
{
    return found->has_item && sort_key_number(found->key.data) == probe;
}

/* Passes on the next row that was found. */
static bool pass_on_found(struct sweep *self, struct lefts *lefts, struct error *error)
{
    const struct right_row *row = (const struct right_row *)self->found.value.data;
    return lefts_add_answer(lefts, self->partition, row, error) &&
           sorter_advance(&self->found, error);
}

static bool pass_on_answers(struct sweep *self, struct lefts *lefts, uint64_t probe,
                            struct error *error)
{
    const struct sorter *found = &self->found;
    for (size_t rule = 0; rule < self->join->rule_count; rule++) {
        bool has_answer =
            is_found_for(found, probe) && sort_key_number(found->key.data + sizeof probe) == rule;
        bool passed = has_answer ? pass_on_found(self, lefts, error)
                                 : lefts_add_answer(lefts, self->partition, NULL, error);
        if (!passed)
            return false;
    }
    return true;
}

static bool pass_on_partners(struct sweep *self, struct lefts *lefts, uint64_t probe,
                             struct error *error)
{
    while (is_found_for(&self->found, probe))
        if (!pass_on_found(self, lefts, error))
            return false;
    return lefts_add_answer(lefts, self->partition, NULL, error);
}

static bool run(struct sweep *self, const struct all_lefts *lefts, struct error *error)
{
    uint64_t ends[MOST_LEFTS], count = 0; /* Of the numbers of each one's probes. */
    if (!add_rights(self, error))
        return false;
    for (size_t i = 0; i < lefts->count; i++) {
        if (!add_probes(self, lefts->items[i], &count, error))
            return false;
        ends[i] = count;
    }
    if (!sorter_finish(&self->meetings, error) || !meet_all(self, error))
        return false;
    sorter_release(&self->meetings);
    if (!sorter_finish(&self->found, error))
        return false;
    uint64_t probe = 0;
    for (size_t i = 0; i < lefts->count; i++) {
        for (; probe < ends[i]; probe++) {
            bool passed = self->join->is_asof
                              ? pass_on_answers(self, lefts->items[i], probe, error)
                              : pass_on_partners(self, lefts->items[i], probe, error);
            if (!passed)
                return false;
        }
    }
    return true;
}

bool oversized_answer(const struct join *join, const struct all_lefts *lefts, size_t partition,
                      struct sorter *lone, struct error *error)
{
    struct context *context = join->context;
    struct sweep self = {.join = join,
                         .partition = partition,
                         .meetings.workspace = &context->workspace,
                         .found.workspace = &context->workspace,
                         .lone = lone,
                         .contenders.copies = true,
                         .queue.patience = budget_share(&context->budget, 16),
                         .reader.spool = &self.queue};
    bool swept = run(&self, lefts, error);
    sorter_release(&self.meetings);
    sorter_release(&self.found);
    spool_release(&self.queue);
    spool_reader_release(&self.reader);
    contenders_release(&self.contenders);
    buffer_release(&self.key);
    buffer_release(&self.group);
    return swept;
}
