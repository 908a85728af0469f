/* The operator: checks each record, and hands it to the strategy. */
#include "ops/join/core.h"

#include "input/op_field.h"
#include "io/process/followed.h"
#include "trace/recorder.h"

/* Keeps the first key for the warning that nothing matched. */
static inline bool admit(struct join *self, enum side side, const struct entry *entry,
                         struct error *error)
{
    struct side_columns *columns = &self->sides[side];
    if (UNLIKELY(!*columns->first_key.text) && entry_has_key(entry, columns->request))
        columns->first_key = join_key_phrase(entry->key.bytes);
    return self->is_asof || columns->op == NO_COLUMN ||
           check_is_fact(entry, &entry->cells[columns->op].value, error);
}

/* `number` must be above that of any earlier record. */
static bool take_right(struct join *self, const struct entry *entry, uint64_t number,
                       struct error *error)
{
    struct right_row *row;
    bool usable;
    if (!admit(self, RIGHT, entry, error) || !intake_row(self, entry, number, &row, &usable, error))
        return false;
    if (!row)
        return true;
    self->sides[RIGHT].records++;
    ++*self->right_records;
    *self->right_unusable += !usable;
    return self->type->take_right(self, entry, row, usable, error);
}

bool join_take_left(struct join *self, struct entries entries, struct error *error)
{
    /* An as-of join refuses no left record, so it looks at them only until it has seen a key. */
    size_t good = entries.count;
    if (!self->is_asof || !*self->sides[LEFT].first_key.text) {
        good = 0;
        while (good < entries.count && admit(self, LEFT, entries_at(entries, good), error))
            good++;
    }
    self->sides[LEFT].records += good;
    if (good && !self->type->take_left(self, entries_range(entries, 0, good), error))
        return false;
    return good == entries.count;
}

bool join_take_right(struct join *self, struct entries entries, struct error *error)
{
    uint64_t records_before = self->context->merger.record_number;
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch(entries, i);
        if (!take_right(self, entries_at(entries, i), records_before + i, error))
            return false;
    }
    return true;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct join *self = (struct join *)base;
    if (input == LEFT)
        return join_take_left(self, entries, error);
    return join_take_right(self, entries, error);
}

/* A record's watermark speaks of the records after it, so it is false in any other order. */
static void warn_of_watermark(const struct join *self, const struct record *record)
{
    struct field_list fields = {0};
    fields_add_record(&fields, record);
    struct text_list picked = self->context->settings->fields;
    bool is_written = !picked.count || text_list_find(picked, SLICE(WATERMARK_FIELD)) >= 0;
    if (is_written && fields_named(&fields, SLICE(WATERMARK_FIELD)))
        context_warn(self->context,
                     "with --delay the rows come in another order, so the left's " WATERMARK_FIELD
                     " is no longer true of them; give the next tool a --delay of its own");
    fields_release(&fields);
}

static bool take_one_left(struct join *self, const struct entry *entry, struct error *error)
{
    if (UNLIKELY(!self->sides[LEFT].records))
        warn_of_watermark(self, &entry->record);
    if (!admit(self, LEFT, entry, error))
        return false;
    self->sides[LEFT].records++;
    return self->type->take_one_left(self, entry, error);
}

static bool take_one(struct stream_operator *base, struct arrival *arrival, struct error *error)
{
    struct join *self = (struct join *)base;
    self->arrival = arrival;
    bool taken = arrival->input == RIGHT
                     ? take_right(self, arrival->entry, right_records_so_far(self), error)
                     : take_one_left(self, arrival->entry, error);
    struct side_columns *side = &self->sides[arrival->input];
    side->newest = MAX(side->newest, arrival->time);
    return taken;
}

static bool check_waiting(struct stream_operator *base, size_t input, const struct entry *entry,
                          bool is_first_of_input, struct error *error)
{
    struct join *self = (struct join *)base;
    if (!admit(self, (enum side)input, entry, error))
        return false;
    return input == LEFT || intake_check_fields(self, entry, is_first_of_input, error);
}

/* Under --state, good records may be waiting for the other side's next batch. */
static bool has_only_bad_records(const struct join *self, size_t input)
{
    const struct input_facts *side = &self->context->inputs[input];
    uint64_t good = context_has_state(self->context) ? side->kept : self->sides[input].records;
    return side->records && !side->filtered && !good;
}

/* A shuffle becomes this once its right side has ended, since its shards then hold records. */
static const struct operator_type of_shuffled_lefts;

static bool end_input(struct stream_operator *base, size_t input, struct error *error)
{
    struct join *self = (struct join *)base;
    if (has_only_bad_records(self, input)) {
        error_write(error, ERROR_DATA,
                    "every record of the %s side was bad%s; the first bad record: %.800s",
                    input == LEFT ? "left" : "right",
                    followed()->job ? " in this batch" : ", so nothing was written",
                    self->context->first_reject.message);
        bool is_lookup = input == RIGHT && !context_has_state(self->context);
        if (is_lookup || !context_refuse_input(self->context, error))
            return false;
    }
    if (input == RIGHT && !intake_end(self, error))
        return false;
    if (self->type->end_side && !self->type->end_side(self, (enum side)input, error))
        return false;
    if (self->type == &shuffle_type)
        base->type = &of_shuffled_lefts;
    return true;
}

/* One batch of a stream may well have no match, or a side with no records. */
static bool is_too_early_to_judge(const struct join *self)
{
    return context_has_state(self->context) && (!*self->unmatched || !self->sides[RIGHT].records);
}

static void warn_of_no_match(struct join *self)
{
    const char *left = self->sides[LEFT].first_key.text, *right = self->sides[RIGHT].first_key.text;
    const char *times =
        intake_has_availability(self)
            ? "the times, and when the right rows became available (see --available-at)"
            : "the times and their formats";
    if (self->has_match || !self->sides[LEFT].records || is_too_early_to_judge(self))
        return;
    if (!self->sides[RIGHT].records)
        context_warn(self->context, "nothing matched: the right side, %s, has no records%s",
                     join_right_name(self->config),
                     self->context->inputs[RIGHT].filtered ? " that --right-where keeps" : "");
    else if (self->config->keys.count)
        context_warn(self->context,
                     "nothing matched: a left key is %s and a right key is %s; check how they are "
                     "spelled%s%s",
                     *left ? left : "null", *right ? right : "null",
                     self->config->time ? ", and " : "", self->config->time ? times : "");
    else
        context_warn(self->context, "nothing matched; check %s", times);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct join *self = (struct join *)base;
    const struct shape *header = self->context->inputs[LEFT].first_shape;
    if (self->plan) {
        explain_plan(self, self->plan);
        return true;
    }
    if (self->type->finish && !self->type->finish(self, error))
        return false;
    warn_of_no_match(self);
    if (self->audit)
        return audit_write(self, error);
    /* With no rows, there is still a header. */
    if (header && header->delimiter)
        joined_see(&self->joined, &(struct record){.shape = header});
    const struct entry *sample = self->context->inputs[LEFT].sample;
    if (sample && self->context->description.needs_types) /* Parquet has the sample's columns. */
        joined_see(&self->joined, &sample->record);
    joined_name_columns(&self->joined);
    return true;
}

void join_release(struct join *self)
{
    if (self->type && self->type->close)
        self->type->close(self);
    audit_close(self->audit);
    intake_close(self->intake);
    joined_release(&self->joined);
    divided_release(&self->rights);
    right_columns_release(&self->columns);
}

static void close_join(struct stream_operator *base)
{
    join_release((struct join *)base);
    memory_free(base);
}

static const struct operator_type of_shuffled_lefts = {.take = take,
                                                       .end_input = end_input,
                                                       .finish = finish,
                                                       .close = close_join,
                                                       .sharding = &join_holding_sharding};

/* --explain reads only what it must measure. */
static bool add_right_input(struct join *self, struct error *error)
{
    static struct slice no_file = {"/dev/null", sizeof "/dev/null" - 1};
    const struct join_config *config = self->config;
    struct right_config right = config->right;
    if (config->explain) {
        self->no_input.files = (struct text_list){&no_file, 1};
        self->context->inputs[LEFT].settings = &self->no_input;
    }
    if (config->explain && config->delay.given && right_is_given(&right)) {
        right.files = self->no_input.files;
        right.command = NULL;
    }
    return context_add_right_input(self->context, &right, config->keys, config->time, error);
}

static void request_left(struct join *self)
{
    const struct join_config *config = self->config;
    struct context *context = self->context;
    struct request *request = context_request(context, LEFT);
    self->sides[LEFT].request = request;
    request_key(request, config->keys, NEED_PRESENT);
    self->sides[LEFT].time =
        config->time ? (int)request_column(request, (struct column){slice_of(config->time),
                                                                    COLUMN_TIME, NEED_PRESENT})
                     : NO_COLUMN;
    self->sides[LEFT].op =
        self->is_asof || config->ignore_op ? NO_COLUMN : (int)request_op(request);
    trace_requested(context->recorder, LEFT, context_requested(context, LEFT), DEPENDENCY_JOIN,
                    DEPENDENCY_JOIN);
}

void join_add_counters(struct join *self)
{
    struct stats *stats = &self->context->stats;
    int how = self->config->how;
    bool drops_unmatched = how == HOW_INNER || how == HOW_RIGHT || how == HOW_SEMI;
    self->matched =
        stats_counter(stats, "matched", how == HOW_ANTI ? COUNTER_REASON : COUNTER_NOTE);
    self->unmatched =
        stats_counter(stats, "unmatched", drops_unmatched ? COUNTER_REASON : COUNTER_NOTE);
    self->right_records = stats_counter(stats, "right_records", COUNTER_NOTE);
    self->right_unusable =
        stats_counter(stats, "right_null", keeps_lone_right(self) ? COUNTER_NOTE : COUNTER_REASON);
}

static bool open_strategy(struct join *self, struct error *error)
{
    const struct join_config *config = self->config;
    if (config->sorted) {
        sorted_open(self);
        return true;
    }
    if (config->delay.given)
        return stream_open(self, error);
    /* Unless it is told to broadcast, it changes over to shuffle in time. */
    context_describe(self->context)->limits_itself = config->strategy != STRATEGY_BROADCAST;
    if (config->strategy == STRATEGY_SHUFFLE)
        shuffle_open(self);
    else
        broadcast_open(self);
    return true;
}

/* This is for a right side that is a lookup. The runtime refuses any other without a state. */
static struct batch_use batch_use_of(const struct join *self)
{
    const struct join_config *config = self->config;
    if (config->audit)
        return (struct batch_use){0};
    if (config->delay.given)
        return (struct batch_use){
            .advice = "add --state DIR, or where the right side is a lookup, leave out --delay"};
    return (struct batch_use){.needs_no_state = !keeps_lone_right(self),
                              .advice = "a right row that one batch does not match may be matched "
                                        "by the next, so use --how left or inner"};
}

static bool set_up(struct join *self, struct error *error)
{
    const struct join_config *config = self->config;
    struct context *context = self->context;
    if (!add_right_input(self, error) || !join_read_options(self, error))
        return false;
    request_left(self);
    if (!intake_open(self, error))
        return false;
    context_describe(context)->times = (struct time_use){.is_known = true, .writes = config->audit};
    context_describe(context)->batches = batch_use_of(self);
    join_add_counters(self);
    self->base.takes_turns = config->sorted;
    context_describe(context)->checks_to_the_end |= config->sorted;
    if (!open_strategy(self, error))
        return false;
    if (config->explain) {
        self->plan = context_open_document(context, "-", error);
        return self->plan != NULL;
    }
    if (config->audit)
        return audit_open(self, error);
    struct text_list lone_keys = keeps_lone_right(self) ? self->right_keys : (struct text_list){0};
    return joined_open(&self->joined, lone_keys, error);
}

static struct stream_operator *join_open(struct context *context, const struct join_config *config,
                                         bool is_asof, struct error *error)
{
    static const struct operator_type of_batches = {.take = take,
                                                    .end_input = end_input,
                                                    .finish = finish,
                                                    .close = close_join,
                                                    .sharding = &join_sharding};
    static const struct operator_type of_streams = {.take_one = take_one,
                                                    .check_waiting = check_waiting,
                                                    .end_input = end_input,
                                                    .before_timers = stream_before_timers,
                                                    .look_ahead = stream_look_ahead,
                                                    .on_alarm = stream_on_alarm,
                                                    .settle = stream_settle,
                                                    .finish = finish,
                                                    .close = close_join};
    struct join *self = memory_alloc(sizeof *self);
    *self = (struct join){
        .base = {.type = config->delay.given ? &of_streams : &of_batches, .wanted_input = RIGHT},
        .context = context,
        .config = config,
        .is_asof = is_asof,
        .sides = {{.newest = TIME_MIN}, {.newest = TIME_MIN}},
        .right_keys = right_key_names(&config->right, config->keys)};
    joined_init(&self->joined, context, &self->columns, config->keys, config->prefix);
    if (set_up(self, error))
        return &self->base;
    close_join(&self->base);
    return NULL;
}

struct stream_operator *asof_join_open(struct context *context, const void *options,
                                       struct error *error)
{
    return join_open(context, options, true, error);
}

struct stream_operator *equality_join_open(struct context *context, const void *options,
                                           struct error *error)
{
    return join_open(context, options, false, error);
}
