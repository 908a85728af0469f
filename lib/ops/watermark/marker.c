#include "ops/watermark/marker.h"

#include "operator/output/column_types.h"
#include "ops/watermark/advice.h"
#include "ops/watermark/time_sort.h"
#include "trace/recorder.h"

enum {
    WATERMARK_VALUE,
    STAMP_VALUE
};

struct marker {
    struct stream_operator base;
    struct context *context;
    const struct marker_config *config;
    struct sink *main, *behind;
    struct slice names[2];
    struct row_edits edits;
    const struct row_edits *written_edits; /* Those, or in a shard the whole operator's. */
    struct time_text texts[2];
    uint64_t *behind_count, records;
    int64_t furthest_behind;
    struct time_sort held;
    struct grid grid;
    struct advice advice;
};

static bool write_record(struct marker *self, struct sink *sink, const struct record *record,
                         int64_t watermark, int64_t stamp, struct error *error)
{
    const struct time_style *style = &self->context->time_style;
    struct value values[2] = {time_write(style, watermark, &self->texts[WATERMARK_VALUE])};
    if (self->config->stamp)
        values[STAMP_VALUE] = time_write(style, stamp, &self->texts[STAMP_VALUE]);
    return context_emit(
        self->context, sink,
        &(struct row){.edits = self->written_edits, .values = values, .first = record}, error);
}

static bool write_held(void *owner, const struct record *record, int64_t time, int64_t stamp,
                       struct error *error)
{
    struct marker *self = owner;
    return write_record(self, self->main, record, time, stamp, error);
}

static void drop_behind(struct marker *self, const struct entry *entry, int64_t behind)
{
    if (!self->furthest_behind)
        context_warn(self->context,
                     "%s:%llu: this record is %s behind the watermark, too late to sort, and was "
                     "dropped; the run will end with status 3",
                     entry->record.origin->file, record_line(&entry->record),
                     duration_phrase(behind).text);
    self->furthest_behind = MAX(self->furthest_behind, behind);
}

static bool take_one(struct stream_operator *base, struct arrival *arrival, struct error *error)
{
    struct marker *self = (struct marker *)base;
    const struct marker_config *config = self->config;
    bool is_behind = arrival->time < arrival->watermark;
    bool is_diverted = is_behind && (self->behind || config->sort);
    self->records++;
    *self->behind_count += is_behind;
    if (UNLIKELY(config->advise)) {
        int64_t newest = arrival->watermark;
        if (newest != TIME_MIN)
            newest = time_add(newest, config->watermark.delay.nanoseconds);
        advice_add(&self->advice, arrival->time, newest);
        return true;
    }

    arrival->is_diverted = is_diverted;
    if (is_diverted && !self->behind) {
        drop_behind(self, arrival->entry, time_subtract(arrival->watermark, arrival->time));
        return true;
    }
    if (!is_diverted && config->sort)
        return time_sort_add(&self->held, arrival, error);
    return write_record(self, is_diverted ? self->behind : self->main, &arrival->entry->record,
                        arrival->next_watermark, arrival->clock, error);
}

/* After --flush, a record from before the last that was written can no longer be put in order. */
static bool settle(struct stream_operator *base, struct error *error)
{
    struct marker *self = (struct marker *)base;
    (void)error;
    if (self->config->sort)
        context_raise_watermark(self->context, self->held.last_time);
    return true;
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct marker *self = (struct marker *)base;
    return !self->config->advise || advice_write(&self->advice, self->main, error);
}

static bool check_dropped(struct stream_operator *base, struct error *error)
{
    struct marker *self = (struct marker *)base;
    if (!self->furthest_behind)
        return true;
    struct phrase delay =
        late_delay_phrase(self->config->watermark.delay.nanoseconds, self->furthest_behind);
    return error_set(error, ERROR_CHECK,
                     "%s of %s records were behind the watermark and dropped; --delay %s would "
                     "keep them, --behind FILE saves them",
                     phrase_count(*self->behind_count).text, phrase_count(self->records).text,
                     delay.text);
}

static bool stamp_is_time(const struct marker_config *config)
{
    return config->stamp &&
           (!config->watermark.time || strcmp(config->watermark.time, config->stamp) == 0);
}

static const char *option_for_records(const struct marker_config *config)
{
    if (config->sort)
        return "--sort";
    if (config->behind)
        return "--behind";
    return config->stamp ? "--stamp" : NULL;
}

static bool check(const struct marker_config *config, struct error *error)
{
    const char *excluded = option_for_records(config);
    if (!config->watermark.time && !config->stamp)
        return error_usage(error, "name the event time's field with -t FIELD");
    if (config->advise && excluded)
        return error_usage(error, "--advise writes advice, not records, so %s cannot apply",
                           excluded);
    if (config->advise && config->state.folder)
        return error_usage(error, "--advise weighs one input by itself, so --state cannot apply");
    if (config->state.flush && !config->state.folder)
        return error_usage(error,
                           "--flush applies to --state; without that, nothing waits at the end");
    if (config->tumble.given && !config->advise)
        return error_usage(error,
                           "--tumble applies to --advise; ewindow makes the windows themselves");
    if (stamp_is_time(config) && (config->sort || config->behind))
        return error_usage(error,
                           "arrival times are always in order, so %s cannot apply; name an event "
                           "time with -t FIELD",
                           excluded);
    if (config->stamp && config->watermark.arrival &&
        strcmp(config->stamp, config->watermark.arrival) == 0)
        return error_usage(
            error, "--arrival must name a field of the input, and --stamp's is only in the output");
    if (config->stamp && strcmp(config->stamp, WATERMARK_FIELD) == 0)
        return error_usage(error, "--stamp cannot be called " WATERMARK_FIELD);
    return true;
}

/* Without --sort the table stays empty, and W is all that there is to keep. */
static void describe_state(struct marker *self)
{
    const struct marker_config *config = self->config;
    if (config->sort || config->state.folder)
        time_sort_open(&self->held, self->context, write_held, self);
    context_depend_on_flag(self->context, "--sort", config->sort);
    context_depend_on_text(self->context, "--stamp", config->stamp);
}

/* A W that starts afresh only lags, and the next tool's never goes back. These options do more with
 * it than write it. */
static struct batch_use batch_use_of(const struct marker_config *config)
{
    if (config->advise)
        return (struct batch_use){.advice = "run --advise on a sample, outside COMMAND"};
    bool remembers = config->sort || config->behind || config->watermark.source ||
                     config->watermark.max_jump.given;
    return (struct batch_use){.needs_no_state = !remembers, .advice = "add --state DIR"};
}

static bool open_advice(struct marker *self, struct error *error)
{
    const struct marker_config *config = self->config;
    struct context *context = self->context;
    if (config->tumble.given && !grid_init(&self->grid, config->tumble, config->tumble,
                                           (struct duration){0}, context->time_style.zone, error))
        return false;
    advice_init(&self->advice, config->tumble.given ? &self->grid : NULL,
                config->watermark.delay.nanoseconds);
    self->main = context_open_main(context, (struct row_form){&advice_edits, false}, error);
    return self->main != NULL;
}

static bool open_outputs(struct marker *self, struct error *error)
{
    const struct marker_config *config = self->config;
    struct context *context = self->context;
    self->names[WATERMARK_VALUE] = SLICE(WATERMARK_FIELD);
    self->names[STAMP_VALUE] = slice_of(config->stamp ? config->stamp : "");
    self->edits.set = (struct text_list){self->names, config->stamp ? 2 : 1};
    for (size_t i = 0; i < self->edits.set.count; i++)
        context_declare_type(context, self->names[i], TYPE_TIMESTAMP);
    if (!stamp_is_time(config))
        trace_dependency(context->recorder, SLICE(WATERMARK_FIELD), 0,
                         slice_of(config->watermark.time), DEPENDENCY_TRANSFORMATION, false);
    if (config->sort || config->behind)
        trace_dependency(context->recorder, ALL_ROWS, 0, slice_of(config->watermark.time),
                         config->sort ? DEPENDENCY_SORT : DEPENDENCY_FILTER, false);

    struct row_form form = {&self->edits, true};
    if (config->behind) {
        self->behind = context_open_dead_letters(context, config->behind, form, error);
        if (!self->behind)
            return false;
    }
    self->main = context_open_main(context, form, error);
    return self->main != NULL;
}

static bool set_up(struct marker *self, struct error *error)
{
    const struct marker_config *config = self->config;
    struct context *context = self->context;
    struct watermark_use use = {
        .reads_clock = config->stamp != NULL,
        .clock_is_time = stamp_is_time(config),
        .fates = {"on time", "behind, passed on", config->behind ? "diverted" : "dropped"}};
    if (!check(config, error) ||
        !context_use_state(context, &config->state, (struct state_use){0}, error) ||
        !context_follow_time(context, &config->watermark, use, error))
        return false;
    describe_state(self);
    context_describe(context)->batches = batch_use_of(config);
    context_describe(context)->times =
        (struct time_use){.is_known = true, .writes = !config->advise};
    self->behind_count = stats_counter(
        &context->stats, "behind", config->behind || config->sort ? COUNTER_REASON : COUNTER_NOTE);
    return config->advise ? open_advice(self, error) : open_outputs(self, error);
}

/* Shards only write each record with the W that the sequencer has found for it. */

static enum division division(const struct stream_operator *base, size_t input)
{
    const struct marker_config *config = ((const struct marker *)base)->config;
    (void)input;
    return config->sort || config->advise || config->stamp ? DIVIDE_NOT : DIVIDE_ANYHOW;
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    const struct marker *whole = (const struct marker *)base;
    struct marker *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct marker){.base.type = base->type,
                            .context = context,
                            .config = whole->config,
                            .main = whole->main,
                            .behind = whole->behind,
                            .written_edits = whole->written_edits,
                            .behind_count = stats_counter(&context->stats, "behind", COUNTER_NOTE)};
    return &self->base;
}

struct stream_operator *marker_open(struct context *context, const void *config,
                                    struct error *error)
{
    static const struct sharding sharding = {.division = division, .open = open_shard};
    static const struct operator_type type = {.take_one = take_one,
                                              .sharding = &sharding,
                                              .settle = settle,
                                              .finish = finish,
                                              .check = check_dropped};
    struct marker *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct marker){
        .base.type = &type, .context = context, .config = config, .written_edits = &self->edits};
    if (self->config->sort)
        context->budget.advice = "hold fewer records with a shorter --delay";
    return set_up(self, error) ? &self->base : NULL;
}
