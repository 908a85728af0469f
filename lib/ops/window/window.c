/* The stream: each record is placed, then W advances and fires what is due. */
#include "ops/window/engine.h"

#include <stdlib.h>

#include "input/op_field.h"
#include "ops/watermark/jump.h"

/* Fewer groups than this stay in the cache by themselves. */
enum {
    MANY_GROUPS = 2048
};

struct windower {
    struct stream_operator base;
    struct engine engine;
    const struct window_type *type;
    enum window_kind kind;
    struct late_records late;
    struct partial_header partial;
    int op_column;
    bool started;
    struct state *state;
    int64_t idle_credit; /* How much of the present silence W has followed. */
    struct open_windows open;
};

static int compare_open(const void *left, const void *right)
{
    const struct open_window *a = left, *b = right;
    if (a->bounds.end != b->bounds.end)
        return COMPARE(a->bounds.end, b->bounds.end);
    return a->group != b->group ? slice_compare(a->group->key.bytes, b->group->key.bytes)
                                : COMPARE(a->bounds.start, b->bounds.start);
}

static bool write_early(struct windower *self, struct error *error)
{
    struct engine *engine = &self->engine;
    bool first_watermark = self->engine.next_early == TIME_MIN;
    if (engine->watermark.now == TIME_MIN)
        return true;
    self->engine.next_early = time_add(engine->watermark.now, engine->config->early.nanoseconds);
    if (first_watermark)
        return true;
    size_t cursor = self->open.count = 0;
    for (struct group *group; (group = map_next(&engine->groups.map, &cursor));)
        self->type->list_open(engine, group, &self->open);
    if (self->open.count)
        qsort(self->open.items, self->open.count, sizeof *self->open.items, compare_open);
    for (size_t i = 0; i < self->open.count; i++)
        if (!self->type->write_early(engine, &self->open.items[i], error))
            return false;
    engine->early_arrival = engine->arrivals;
    return true;
}

static bool check_unspilled(const struct engine *engine, struct error *error)
{
    return !engine->spill.rounds || engine->watermark.now == TIME_MIN ||
           error_data(error,
                      "the first records had no " WATERMARK_FIELD
                      " and outgrew --memory, and now one has it; raise that, or add --delay D");
}

static inline bool fire_due(struct windower *self, int64_t until, struct error *error)
{
    struct engine *engine = &self->engine;
    if (LIKELY(!timers_due_by(&engine->groups.timers, until)))
        return true;
    return check_unspilled(engine, error) &&
           (!engine->config->fill || grid_check_fill(engine, until, error)) &&
           groups_run_timers(&engine->groups, until, self->type->timer, engine, error);
}

static inline bool follow_watermark(struct windower *self, struct error *error)
{
    int64_t now = self->engine.watermark.now;
    return fire_due(self, now, error) &&
           (LIKELY(now < self->engine.next_early) || write_early(self, error));
}

/* The hot path: the record joins the span that its key used last, and that changes nothing else. */
static inline bool joins_recent(const struct windower *self, struct span *span, int64_t time)
{
    if (self->kind == WINDOW_WHOLE)
        return true;
    bool fits =
        (time >= span->node.start) & (time < span->end) & (self->engine.watermark.now < span->end);
    if (self->kind != WINDOW_SESSION)
        return fits & span->node.stale;
    int64_t end = time_add(time, self->engine.config->session.nanoseconds);
    if (!fits || span->node.written || end == TIME_MAX)
        return false;
    span->end = MAX(span->end, end);
    return true;
}

static bool out_of_range(const struct engine *engine, const struct entry *entry,
                         struct error *error)
{
    value_error(&entry->cells[engine->watermark.time_column].value,
                "is in a window that reaches outside the years 1678 to 2261", error);
    error_write_prefix(error, "%s: ", engine->config->watermark.time);
    return context_reject(engine->context, &entry->record, error);
}

static inline bool take_record(struct windower *self, const struct entry *entry,
                               struct error *error)
{
    struct engine *engine = &self->engine;
    if (self->op_column >= 0 &&
        UNLIKELY(!check_is_fact(entry, &entry->cells[self->op_column].value, error)))
        return false;
    if (engine->aggregates.needs_check && !aggregates_check(&engine->aggregates, entry, error))
        return context_refuse(engine->context, entry, engine->aggregates.clashes, error);
    struct moment moment = {watermark_time(&engine->watermark, entry), ++engine->arrivals};
    struct group *group = map_find(&engine->groups.map, &entry->key);
    enum plot_class fate = moment.time < engine->watermark.now ? PLOT_ACCEPTED : PLOT_ON_TIME;
    if (LIKELY(group && group->recent && joins_recent(self, group->recent, moment.time))) {
        accumulator_add(&engine->aggregates, span_accumulator(group->recent), entry, moment);
    } else {
        struct placement placement = {PLACED, 0};
        if (!self->type->add(engine, group, entry, moment, &placement, error))
            return false;
        if (placement.outcome == PLACED_OUT_OF_RANGE)
            return out_of_range(engine, entry, error);
        if (placement.outcome == PLACED_LATE) {
            fate = PLOT_DEAD;
            if (!late_add(&self->late, entry,
                          time_subtract(engine->watermark.now, placement.late_from), error))
                return false;
        }
    }
    watermark_plot(&engine->watermark, entry, moment.time, fate);
    watermark_advance(&engine->watermark, entry, moment.time);
    return follow_watermark(self, error);
}

/* The first record shows whether the input has a watermark, and whether it can be read. */
static bool check_watermark_field(const struct engine *engine, const struct entry *first,
                                  struct error *error)
{
    const struct window_config *config = engine->config;
    const struct cell *field = &first->cells[engine->watermark.field_column];
    const char *option = config->lateness.given ? "--lateness"
                         : config->idle.given   ? "--idle"
                         : config->early.given  ? "--early"
                         : config->state.folder ? "--state"
                                                : NULL;
    const char *advice = "add --delay D, or pipe the records through ewatermark";
    if (value_is_null(&field->value)) {
        if (!option && (config->late.path || config->late.most))
            context_warn(engine->context, "there is no watermark, so nothing can be late; %s",
                         advice);
        return !option || error_usage(error, "%s needs a watermark; %s", option, advice);
    }
    if (config->watermark.max_jump.given)
        return error_usage(
            error, "--max-jump is too late here, since a jump has already moved " WATERMARK_FIELD
                   "; give it to ewatermark, or add --delay D");
    if (!number_is_json(&field->value) ||
        time_subtract(watermark_time(&engine->watermark, first), field->time) < 20 * 365 * DAY)
        return true;
    value_error(&field->value,
                "is not in the unit of the event time; leave out ewatermark's --time-output",
                error);
    return error_prefix(error, WATERMARK_FIELD ": ") || record_locate(&first->record, error);
}

static bool start(struct windower *self, const struct entry *first, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct watermark *watermark = &engine->watermark;
    bool follows_field = watermark->follows == FOLLOW_FIELD;
    self->started = true;
    if (follows_field ? value_is_null(&first->cells[watermark->field_column].value)
                      : watermark->follows == FOLLOW_NOTHING)
        spill_allow(engine);
    return !follows_field || check_watermark_field(engine, first, error);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct windower *self = (struct windower *)base;
    (void)input;
    if (!self->started && !start(self, entries_at(entries, 0), error))
        return false;
    self->idle_credit = 0;
    bool prefetch = self->engine.groups.map.count > MANY_GROUPS;
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch_cells(entries, i);
        if (prefetch)
            groups_prefetch(&self->engine.groups, entries, i);
        if (!take_record(self, entries_at(entries, i), error))
            return false;
    }
    return true;
}

static bool take_watermark(struct stream_operator *base, int64_t time, struct error *error)
{
    struct windower *self = (struct windower *)base;
    self->idle_credit = 0;
    self->engine.watermark.now = MAX(self->engine.watermark.now, time);
    return follow_watermark(self, error);
}

/* W moves at the clock's pace from where it stood. It does not leap to the present, which would
 * make the rest of a backlog late. */
static bool idle(struct stream_operator *base, int64_t silence, struct error *error)
{
    struct windower *self = (struct windower *)base;
    struct watermark *watermark = &self->engine.watermark;
    const struct duration *after = &self->engine.config->idle;
    if (!after->given || silence < after->nanoseconds || watermark->now == TIME_MIN)
        return true;
    watermark->now = time_add(watermark->now, MAX(silence - self->idle_credit, 0));
    self->idle_credit = silence;
    return follow_watermark(self, error);
}

/* They are not late, so --late does not get them, and nothing else would show their loss. */
static void warn_of_partly_late(const struct engine *engine)
{
    if (*engine->partly_late)
        context_warn(
            engine->context,
            "records that came too late for some of their sliding windows (%s) count only in "
            "the others; a longer --delay or --lateness would keep them in all",
            phrase_count(*engine->partly_late).text);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct windower *self = (struct windower *)base;
    struct engine *engine = &self->engine;
    engine->finishing = !self->state || engine->config->flush;
    if (engine->spill.rounds
            ? !check_unspilled(engine, error) || !spill_finish(engine, self->type, error)
            : engine->finishing && !fire_due(self, TIME_MAX, error))
        return false;
    /* A window that --flush has closed must not open again in the next batch. */
    if (engine->finishing && self->kind != WINDOW_WHOLE && engine->last_end != TIME_MIN)
        engine->watermark.now =
            MAX(engine->watermark.now, time_add(engine->last_end, engine->lateness));
    watermark_finish(&engine->watermark);
    warn_of_partly_late(engine);
    return (!self->state || window_state_save(engine, self->state, error)) &&
           late_finish(&self->late, engine->arrivals - engine->carried_arrivals, error);
}

static void close_windower(struct stream_operator *base)
{
    struct windower *self = (struct windower *)base;
    engine_release(&self->engine);
    memory_free(self->open.items);
    memory_free(self);
}

static bool set_up_grid(struct engine *engine, struct error *error)
{
    const struct window_config *config = engine->config;
    bool tumbles = config->tumble.given;
    engine->open.end = engine->remembered.end = TIME_MIN;
    engine->first_window = INT64_MAX;
    engine->last_window = INT64_MIN;
    engine->scratch = memory_zeroed(1, engine->aggregates.size);
    return grid_init(&engine->grid, tumbles ? config->tumble : config->slide,
                     tumbles ? config->tumble : config->every, config->offset,
                     engine->context->time_style.zone, error);
}

static bool set_up(struct windower *self, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct window_config *config = engine->config;
    struct context *context = engine->context;
    struct request *request = context_request(context, 0);
    struct watermark_use use = {
        .follows_field = true,
        .fates = {"on time", "late but accepted", config->late.path ? "dead-lettered" : "dropped"}};
    struct slice count = SLICE("count");
    if (!watermark_init(&engine->watermark, context, &config->watermark, use, error))
        return false;
    if (!aggregates_parse(
            &engine->aggregates,
            config->aggregates.count ? config->aggregates : (struct text_list){&count, 1}, error))
        return error_prefix(error, "-a: ");
    aggregates_request(&engine->aggregates, request);
    request_key(request, config->keys, NEED_PRESENT);
    self->op_column = config->ignore_op ? -1 : (int)request_op(request);
    groups_init(&engine->groups, &engine->aggregates, config->keys.count);
    engine->key_values = memory_zeroed(config->keys.count, sizeof *engine->key_values);
    if (self->type == &grid_windows && !set_up_grid(engine, error))
        return false;

    self->partial = partial_header_of(config, context->settings->zone, &engine->results.arena);
    bool revises = (config->lateness.given || config->early.given) && !config->partial;
    struct result_layout layout = {config->keys, self->kind != WINDOW_WHOLE, revises,
                                   config->partial ? &self->partial : NULL,
                                   .time = self->partial.time_field};
    engine->results.context = context;
    if (!results_lay_out(&engine->results, &engine->groups, layout, error) ||
        !late_init(&self->late, context, &config->late, &config->watermark, error))
        return false;
    context_describe(context)->times =
        (struct time_use){.is_known = true, .writes = self->kind != WINDOW_WHOLE};
    engine->partly_late = stats_counter(&context->stats, "partly_late", COUNTER_NOTE);
    engine->between_windows = stats_counter(&context->stats, "between_windows", COUNTER_REASON);
    if (config->state.folder && !(self->state = window_state_open(engine, &self->partial, error)))
        return false;
    return results_open(&engine->results, context, error);
}

struct stream_operator *window_open(struct context *context, const void *options,
                                    struct error *error)
{
    static const struct operator_type type = {.take = take,
                                              .take_watermark = take_watermark,
                                              .finish = finish,
                                              .close = close_windower,
                                              .idle = idle};
    const struct window_config *config = options;
    if (!window_check_options(config, error))
        return NULL;
    if (config->combine)
        return combine_open(context, config, error);
    enum window_kind kind = window_kind_of(config);
    struct windower *self = memory_alloc(sizeof *self);
    *self = (struct windower){
        .base = {.type = &type, .idle_interval = MIN(config->idle.nanoseconds, 100 * MILLISECOND)},
        .engine = {.context = context,
                   .config = config,
                   .lateness = config->lateness.nanoseconds,
                   .last_end = TIME_MIN,
                   .spans_merge = kind == WINDOW_SESSION,
                   .next_early = config->early.given ? TIME_MIN : TIME_MAX},
        .type =
            kind == WINDOW_TUMBLING || kind == WINDOW_SLIDING ? &grid_windows : &session_windows,
        .kind = kind,
    };
    context->budget.find_advice = engine_memory_advice;
    context->budget.adviser = &self->engine;
    if (set_up(self, error))
        return jump_guard(&self->base, context, &config->watermark, &self->engine.watermark);
    close_windower(&self->base);
    return NULL;
}
