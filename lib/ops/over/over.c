#include "ops/over/over.h"

#include "input/op_field.h"
#include "operator/right/right_time.h"
#include "ops/over/batch.h"
#include "ops/over/stream.h"
#include "trace/recorder.h"

enum ordering {
    BY_ARRIVAL,
    BY_SORTING,
    BY_WATERMARK
};

struct over {
    struct stream_operator base;
    const struct over *whole; /* Itself, unless it is a shard. */
    struct over_plan plan;
    struct histories histories;
    struct answers answers;
    int op_columns[2]; /* Or NO_COLUMN. */

    enum ordering ordering;
    struct over_batch batch;
    struct over_stream stream;
    struct keyed_table keys; /* By arrival: each payload is a history. */
    struct buffer answer;

    int unheeded_column; /* Without -w: that of available_at until it has been warned of. */
    struct right_time right_time;
    struct availability availability;
    bool has_had_right;
    uint64_t *right_records, *right_unusable;
};

static bool refuse_timeless(const struct over *self, const struct entry *entry, struct error *error)
{
    error_write(error, ERROR_DATA,
                "this record has neither valid_from nor %s; name the right side's time with "
                "--right-time",
                self->plan.config->watermark.time);
    return record_locate(&entry->record, error);
}

static bool check_right(struct over *self, const struct entry *entry, struct error *error)
{
    const struct over_plan *plan = &self->plan;
    struct right_time *time = &self->right_time;
    struct time_field *field = &self->availability.field;
    bool is_first = !self->has_had_right;
    self->has_had_right = true;
    if (!right_time_check_fields(time, field, entry, is_first, error))
        return false;
    if (is_first && !time->field.is_named && !time->field.is_seen &&
        !time_field_is_in(&time->namesake, entry))
        return refuse_timeless(self, entry, error);
    if (!time_field_is_in(field, entry))
        return true;
    if (!plan->step_count && !over_plan_calls(plan, CALL_EWMA))
        return true;
    return error_usage(error,
                       "%s needs the records in order of time, but by %.*s they may become known "
                       "in another; compute it on the right side first, or use --refresh or --lag "
                       "with --available-at none",
                       plan->step_count ? "increase" : "ewma", SLICE_ARGS(field->name));
}

static void warn_of_unheeded_availability(struct over *self, const struct entry *entry)
{
    if (entry->cells[self->unheeded_column].value.type == VALUE_MISSING)
        return;
    self->unheeded_column = NO_COLUMN;
    context_warn(self->plan.context,
                 "%s:%llu: available_at counts only with -w, so a frame may have records that were "
                 "not known yet; name the same file with -w too, or add --available-at none",
                 entry->record.origin->file, record_line(&entry->record));
}

/* What ends the run. It serves for a record that waits for the other side, too. */
static bool check_record(struct stream_operator *base, size_t input, const struct entry *entry,
                         bool is_first_of_input, struct error *error)
{
    struct over *self = (struct over *)base;
    int op_column = self->op_columns[input];
    (void)is_first_of_input;
    if (op_column != NO_COLUMN && !check_is_fact(entry, &entry->cells[op_column].value, error))
        return false;
    return input == LEFT || check_right(self, entry, error);
}

static enum admission admit(struct stream_operator *base, const struct arrival *arrival,
                            struct error *error)
{
    struct over *self = (struct over *)base;
    struct aggregates *aggregates = &self->plan.aggregates;
    const struct entry *entry = arrival->entry;
    if (!check_record(base, arrival->input, entry, false, error))
        return FATAL_RECORD;
    if (self->unheeded_column != NO_COLUMN)
        warn_of_unheeded_availability(self, entry);
    bool is_checked = arrival->input == self->plan.fact_input && aggregates->needs_check;
    if (!is_checked || aggregates_check(aggregates, entry, error))
        return ADMITTED;
    if (!aggregates->clashes)
        return BAD_RECORD;
    record_locate(&entry->record, error);
    return FATAL_RECORD;
}

static bool take_right(struct over *self, struct arrival *arrival, struct error *error)
{
    struct context *context = self->plan.context;
    const struct entry *entry = arrival->entry;
    bool is_usable = entry_has_key(entry, context_requested(context, RIGHT));
    int64_t time;
    if (!right_time_read(&self->right_time, entry, &time, &is_usable, error))
        return context_reject(context, &entry->record, error);
    int64_t available = availability_of(&self->availability, entry, time, &is_usable);
    ++*self->right_records;
    if (!is_usable || MAX(time, available) >= TIME_NEAR_END) {
        ++*self->right_unusable;
        return true;
    }
    /* To leave out the records of a subject's own time, each becomes known just after its own. */
    int64_t known = MAX(time + self->plan.config->strict, available);
    if (self->ordering == BY_WATERMARK)
        return over_stream_add_fact(&self->stream, arrival, time, known, error);
    return over_batch_add_fact(&self->batch, arrival, time, known, error);
}

static int64_t right_time_reached_by(void *owner, const struct entry *entry)
{
    struct over *self = owner;
    return right_time_reached(&self->right_time, &self->availability.field, entry);
}

static bool answer_at_once(struct over *self, const struct arrival *arrival, struct error *error)
{
    const struct over_plan *plan = &self->plan;
    const struct entry *entry = arrival->entry;
    struct fact *draft = self->histories.draft;
    draft->moment.arrival = arrival->number;
    for (size_t i = 0; i < plan->cell_count; i++)
        draft->cells[i] = entry->cells[plan->columns[i]];
    for (size_t i = 0; i < plan->formulas.fields.count; i++)
        self->answers.fields[i] = entry->cells[plan->field_columns[i]].value;

    struct history *history = keyed_row_payload(keyed_table_row(&self->keys, &entry->key, 0));
    self->answer.size = 0;
    history_add_and_answer_frames(&self->histories, history, &self->answer);
    history_answer_calls(&self->histories, history, &self->answer);
    return answers_write(&self->answers, &entry->record, buffer_slice(&self->answer),
                         &self->whole->answers.edits, error);
}

static bool take_one(struct stream_operator *base, struct arrival *arrival, struct error *error)
{
    struct over *self = (struct over *)base;
    if (arrival->input == RIGHT)
        return take_right(self, arrival, error);
    if (self->ordering == BY_SORTING)
        return over_batch_add_subject(&self->batch, arrival, error);
    if (self->ordering == BY_WATERMARK)
        return over_stream_add_subject(&self->stream, arrival, error);
    return answer_at_once(self, arrival, error);
}

static bool start(struct stream_operator *base, struct error *error)
{
    struct over *self = (struct over *)base;
    (void)error;
    if (self->ordering == BY_WATERMARK)
        over_stream_start(&self->stream);
    return true;
}

static bool settle(struct stream_operator *base, struct error *error)
{
    struct over *self = (struct over *)base;
    return self->ordering != BY_WATERMARK || over_stream_settle(&self->stream, error);
}

static void declare_time(const struct over *self, const struct time_field *field)
{
    struct text_list outputs = self->answers.edits.set;
    for (size_t i = 0; field->is_seen && i < outputs.count; i++)
        trace_dependency(self->plan.context->recorder, outputs.items[i], RIGHT, field->name,
                         DEPENDENCY_WINDOW, false);
}

static void review_right(const struct over *self)
{
    struct context *context = self->plan.context;
    const struct right_time *time = &self->right_time;
    declare_time(self, time->field.is_seen ? &time->field : &time->namesake);
    declare_time(self, &self->availability.field);
    if (self->histories.has_met_fact || !self->answers.sink->rows || context_has_state(context))
        return;
    if (!*self->right_records)
        context_warn(context, "every frame was empty: the right side has no records%s",
                     context->inputs[RIGHT].filtered ? " that --right-where keeps" : "");
    else
        context_warn(context,
                     "every frame was empty; check how the keys are spelled on both sides, and "
                     "their times%s",
                     availability_applies(&self->availability) ? " and availability" : "");
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct over *self = (struct over *)base;
    if (self->ordering == BY_SORTING && !over_batch_finish(&self->batch, error))
        return false;
    if (self->plan.has_right)
        review_right(self);
    return true;
}

static const char *memory_advice(const struct stream_operator *base)
{
    (void)base;
    return "shorten --range or --rows, since the frames of one key must fit in memory";
}

static void close_over(struct stream_operator *base)
{
    struct over *self = (struct over *)base;
    over_batch_release(&self->batch);
    over_stream_release(&self->stream);
    keyed_table_release(&self->keys);
    buffer_release(&self->answer);
    answers_release(&self->answers);
    histories_release(&self->histories);
    over_plan_release(&self->plan);
}

static bool add_right(struct over *self, struct error *error)
{
    struct context *context = self->plan.context;
    const struct over_config *config = self->plan.config;
    const char *time = config->watermark.time;
    if (!context_add_right_input(context, &config->right, config->keys, time, error) ||
        !availability_open(&self->availability, context, &config->availability, error))
        return false;
    availability_check_time(&self->availability, time, config->right.time);
    right_time_open(&self->right_time, context, config->right.time, time);
    struct column column = {.name = slice_of(time), .type = COLUMN_TIME, .need = NEED_VALUE};
    int left_time = (int)request_column(context_request(context, LEFT), column);
    self->right_records = stats_counter(&context->stats, "right_records", COUNTER_NOTE);
    self->right_unusable = stats_counter(&context->stats, "right_null", COUNTER_REASON);
    self->base.wanted_input = RIGHT;
    if (self->ordering != BY_WATERMARK) {
        context_describe(context)->inputs[LEFT].time_column = left_time;
        return true;
    }
    struct watermark_use use = {.idle = config->idle};
    if (!context_follow_both_inputs(context, &config->watermark, use, left_time,
                                    self->right_time.field.column, error))
        return false;
    context_read_second_time(context, right_time_reached_by, self);
    return true;
}

static bool request_inputs(struct over *self, struct error *error)
{
    struct context *context = self->plan.context;
    const struct over_config *config = self->plan.config;
    struct watermark_use use = {.is_optional = true,
                                .idle = config->idle,
                                .fates[PLOT_DEAD] =
                                    config->late.path ? "dead-lettered" : "dropped"};
    request_key(context_request(context, LEFT), config->keys, NEED_PRESENT);
    bool is_added = self->plan.has_right
                        ? add_right(self, error)
                        : context_follow_time(context, &config->watermark, use, error);
    if (!is_added)
        return false;
    for (size_t input = LEFT; input <= self->plan.fact_input; input++)
        self->op_columns[input] =
            config->ignore_op ? NO_COLUMN : (int)request_op(context_request(context, input));
    self->unheeded_column = NO_COLUMN;
    if (!self->plan.has_right && config->watermark.time && !config->availability.field) {
        struct column column = {SLICE("available_at"), COLUMN_VALUE, NEED_OPTIONAL};
        if (!slice_equal(column.name, slice_of(config->watermark.time)))
            self->unheeded_column = (int)request_column(context_request(context, LEFT), column);
    }
    context_request(context, LEFT)->writes_records = true;
    over_plan_request(&self->plan);
    return true;
}

/* What the first records have shown: the right side's fields, and the kinds of values. */
static bool save_findings(void *owner, struct state *state, struct error *error)
{
    const struct over *self = owner;
    struct buffer *out = state_body(state);
    (void)error;
    codec_put_count(out, self->has_had_right);
    if (self->has_had_right) {
        codec_put_count(out, self->right_time.field.is_seen);
        codec_put_count(out, self->right_time.namesake.is_seen);
        codec_put_count(out, self->availability.field.is_seen);
    }
    aggregates_save_kinds(&self->plan.aggregates, out);
    return true;
}

static bool load_findings(void *owner, struct state *state, struct error *error)
{
    struct over *self = owner;
    struct byte_reader *reader = state_reader(state);
    (void)error;
    self->has_had_right = codec_take_count(reader) != 0;
    if (self->has_had_right) {
        time_field_load(&self->right_time.field, reader);
        time_field_load(&self->right_time.namesake, reader);
        time_field_load(&self->availability.field, reader);
    }
    aggregates_load_kinds(&self->plan.aggregates, reader);
    return true;
}

static void describe_state(struct over *self)
{
    struct context *context = self->plan.context;
    const struct over_config *config = self->plan.config;
    context_depend_on_key_and_time(context);
    context_depend_on_list(context, "--aggregate",
                           formulas_describe(&self->plan.formulas, &context->arena));
    context_depend_on_list(context, "--range", config->ranges);
    context_depend_on_text(context, "--rows", config->rows);
    context_depend_on_flag(context, "--strict", config->strict);
    context_depend_on_flag(context, "--with", self->plan.has_right);
    context_keep(context,
                 (struct state_part){.save = save_findings, .load = load_findings, .owner = self});
}

static enum ordering ordering_of(const struct over_plan *plan)
{
    if (plan->config->watermark.delay.given)
        return BY_WATERMARK;
    bool must_sort = plan->config->watermark.time || over_plan_calls(plan, CALL_LEAD);
    return must_sort ? BY_SORTING : BY_ARRIVAL;
}

/* With a lookup as its right side, only row_number() looks at other left records. */
static struct batch_use batch_use_of(const struct over *self)
{
    if (!self->plan.has_right)
        return (struct batch_use){.advice = "add --state DIR, with -t FIELD and --delay D"};
    if (self->ordering == BY_WATERMARK)
        return (struct batch_use){
            .advice = "add --state DIR, or where the right side is a lookup, leave out --delay"};
    return (struct batch_use){
        .needs_no_state = !over_plan_calls(&self->plan, CALL_ROW_NUMBER),
        .advice = "leave row_number() to another eover, with --delay D and --state DIR"};
}

static bool set_up(struct over *self, struct context *context, const struct over_config *config,
                   struct error *error)
{
    if (!over_plan_init(&self->plan, context, config, error) ||
        !context_use_state(context, &config->state, (struct state_use){0}, error))
        return false;
    if (!answers_init(&self->answers, &self->plan, error))
        return false;
    self->ordering = ordering_of(&self->plan);
    context_describe(context)->batches = batch_use_of(self);
    if (self->ordering == BY_SORTING)
        over_batch_init(&self->batch, &self->histories, &self->answers);
    if (!request_inputs(self, error))
        return false;

    histories_init(&self->histories, &self->plan);
    if (self->ordering == BY_ARRIVAL) {
        histories_fill_table(&self->histories, &self->keys);
        context_use_table(context, &self->keys, NULL, NULL);
    } else if (self->ordering == BY_WATERMARK) {
        over_stream_init(&self->stream, &self->histories, &self->answers);
        describe_state(self);
        if (!context_allow_late(context, &config->late, error))
            return false;
    }
    return context->whole || answers_open(&self->answers, error);
}

/* Shards */

static enum division division(const struct stream_operator *base, size_t input)
{
    const struct over *self = (const struct over *)base;
    if (input != LEFT)
        return DIVIDE_NOT;
    if (self->ordering == BY_WATERMARK && !over_stream_can_divide(&self->stream))
        return DIVIDE_NOT;
    return self->ordering == BY_SORTING ? DIVIDE_ANYHOW : DIVIDE_BY_KEY;
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    struct over *whole = (struct over *)base;
    struct over *self = (struct over *)over_open(context, whole->plan.config, &(struct error){0});
    self->whole = whole;
    self->answers.sink = whole->answers.sink;
    if (self->ordering == BY_SORTING)
        over_batch_follow(&self->batch, &whole->batch);
    else if (self->ordering == BY_WATERMARK)
        over_stream_follow(&self->stream, &whole->stream);
    return &self->base;
}

static void absorb(struct stream_operator *whole, struct stream_operator *shard)
{
    if (((struct over *)whole)->ordering == BY_WATERMARK)
        over_stream_absorb(&((struct over *)whole)->stream, &((struct over *)shard)->stream);
}

static bool meet(struct stream_operator *base, struct error *error)
{
    return over_batch_finish(&((struct over *)base)->batch, error);
}

static bool write_held(struct stream_operator *base, struct error *error)
{
    return over_batch_write(&((struct over *)base)->batch, error);
}

struct stream_operator *over_open(struct context *context, const void *options, struct error *error)
{
    static const struct sharding sharding = {.division = division,
                                             .open = open_shard,
                                             .absorb = absorb,
                                             .meet = meet,
                                             .write_held = write_held};
    static const struct operator_type type = {.start = start,
                                              .admit = admit,
                                              .sharding = &sharding,
                                              .check_waiting = check_record,
                                              .take_one = take_one,
                                              .settle = settle,
                                              .finish = finish,
                                              .memory_advice = memory_advice,
                                              .close = close_over};
    struct over *self = arena_zeroed(&context->arena, sizeof *self);
    self->base.type = &type;
    self->whole = self;
    if (set_up(self, context, options, error))
        return &self->base;
    close_over(&self->base);
    return NULL;
}
