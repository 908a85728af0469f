/* The operator for a stream of records. Each is placed in a window of its key; the runtime then
 * moves W, and fires the timers of the groups whose windows have closed. */
#include "ops/window/engine.h"

#include "input/op_field.h"
#include "operator/matching.h"

struct windower {
    struct stream_operator base; /* Its alarm is the W of the next early results. */
    struct engine engine;
    enum window_kind kind;
    struct partial_header partial;
    int op_column;
    struct bounds sound_times; /* A record in this stretch is never out of range. */
};

static enum admission refuse_out_of_range(const struct engine *engine, const struct entry *entry,
                                          struct error *error)
{
    int time_column = engine->context->description.inputs[0].time_column;
    error_write(error, ERROR_DATA,
                "%s: %s is in a window that reaches outside the years 1678 to 2261",
                engine->config->watermark.time, cell_time_phrase(&entry->cells[time_column]).text);
    return BAD_RECORD;
}

static enum admission admit(struct stream_operator *base, const struct arrival *arrival,
                            struct error *error)
{
    struct windower *self = (struct windower *)base;
    struct engine *engine = &self->engine;
    const struct entry *entry = arrival->entry;
    if (self->op_column >= 0 &&
        UNLIKELY(!check_is_fact(entry, &entry->cells[self->op_column].value, error)))
        return FATAL_RECORD;
    if (engine->aggregates.needs_check && !aggregates_check(&engine->aggregates, entry, error)) {
        if (!engine->aggregates.clashes)
            return BAD_RECORD;
        record_locate(&entry->record, error);
        return FATAL_RECORD;
    }
    struct bounds *sound = &self->sound_times;
    if (arrival->time >= sound->start && arrival->time < sound->end)
        return ADMITTED;
    if (engine->type->is_out_of_range(engine, arrival, sound))
        return refuse_out_of_range(engine, entry, error);
    if (!engine->aggregates.needs_check)
        base->plain = (struct plain_records){
            .from = sound->start, .until = sound->end, .column = self->op_column};
    return ADMITTED;
}

/* The hot path: the record joins the span that its key used last, and that changes nothing else. */
static inline bool joins_recent(struct windower *self, struct group *group,
                                const struct arrival *arrival)
{
    struct span *span = group->recent;
    if (self->kind == WINDOW_WHOLE)
        return true;
    int64_t time = arrival->time;
    bool fits = (time >= span->node.start) & (time < span->end) & (arrival->watermark < span->end);
    if (self->kind != WINDOW_SESSION)
        return fits & span->node.stale;
    if (!fits || span->node.written)
        return false;
    int64_t end = MAX(span->end, time + self->engine.config->session.nanoseconds);
    /* If the timer is only for the end of this session, it would fire for nothing. */
    if (group_row(group)->due == span->end && !self->engine.lateness)
        keyed_row_postpone(group_row(group), end);
    span->end = end;
    return true;
}

/* NULL if the record needs the general path. Totals are tested for here, and not reached through
 * their type, since that would cost every record a call. */
static inline struct accumulator *accumulator_at_hand(struct windower *self, struct group *group,
                                                      const struct arrival *arrival)
{
    if (self->engine.type == &total_windows)
        return keyed_row_payload(group_row(group));
    if (UNLIKELY(!group->recent || !joins_recent(self, group, arrival)))
        return NULL;
    return span_accumulator(group->recent);
}

/* The row has been loaded. This starts on the next step from it: what its accumulator points at, or
 * else its latest span, if that lies outside the row. */
static void prefetch_parts(void *owner, struct keyed_row *row)
{
    const struct engine *engine = owner;
    struct group *group = keyed_row_payload(row);
    if (group->recent == group_room(group))
        accumulator_prefetch(&engine->aggregates, span_accumulator(group->recent));
    else if (group->recent)
        span_prefetch(&engine->groups.spans, &group->recent->node);
}

NEVER_INLINE bool take_slowly(struct engine *engine, struct group *group, struct arrival *arrival,
                              struct error *error)
{
    if (UNLIKELY(arrival->number == 1) && !engine->context->has_watermark &&
        !engine->groups.table.count)
        spill_allow(engine);
    return engine->type->add(engine, group, arrival, error);
}

static bool take_one(struct stream_operator *base, struct arrival *arrival, struct error *error)
{
    struct windower *self = (struct windower *)base;
    struct engine *engine = &self->engine;
    struct group *group = groups_find(&engine->groups, &arrival->entry->key);
    struct accumulator *accumulator =
        LIKELY(group) ? accumulator_at_hand(self, group, arrival) : NULL;
    if (UNLIKELY(!accumulator))
        return take_slowly(engine, group, arrival, error);
    accumulator_add(&engine->aggregates, accumulator, arrival->entry, moment_of(arrival));
    return true;
}

static bool before_timers(struct stream_operator *base, int64_t until, struct error *error)
{
    struct engine *engine = &((struct windower *)base)->engine;
    if (engine->spill.rounds && engine->context->watermark != TIME_MIN)
        return error_data(error,
                          "the first records had no " WATERMARK_FIELD " and outgrew --memory, and "
                          "now one has it; raise that, or add --delay D");
    if (engine->context->is_ending && !spill_finish(engine, error))
        return false;
    return !engine->config->fill || grid_check_fill(engine, until, error);
}

/* The first W only starts the clock of --early. */
static bool write_early(struct stream_operator *base, struct error *error)
{
    struct engine *engine = &((struct windower *)base)->engine;
    const struct context *context = engine->context;
    if (context->watermark == TIME_MIN || !engine->config->early.given)
        return true;
    bool is_first = base->alarm == TIME_MIN;
    base->alarm = time_add(context->watermark, engine->config->early.nanoseconds);
    if (is_first)
        return true;
    if (!early_write_all(engine, error))
        return false;
    engine->early_arrival = LIVE_ARRIVALS + context->merger.record_number;
    return true;
}

/* A window that --flush has closed must not open again in the next batch. */
static bool settle(struct stream_operator *base, struct error *error)
{
    struct windower *self = (struct windower *)base;
    struct engine *engine = &self->engine;
    (void)error;
    if (engine->context->is_ending && self->kind != WINDOW_WHOLE && engine->last_end != TIME_MIN)
        context_raise_watermark(engine->context, time_add(engine->last_end, engine->lateness));
    return true;
}

/* Such records are not late, so --late does not get them, and nothing else would show their loss.
 */
static bool warn_of_partly_late(struct stream_operator *base, struct error *error)
{
    const struct engine *engine = &((struct windower *)base)->engine;
    (void)error;
    if (*engine->partly_late)
        context_warn(
            engine->context,
            "records that came too late for some of their sliding windows (%s) count only in "
            "the others; a longer --delay or --lateness would keep them in all",
            phrase_count(*engine->partly_late).text);
    return true;
}

static const char *memory_advice(const struct stream_operator *base)
{
    return engine_memory_advice(&((const struct windower *)base)->engine);
}

static void close_windower(struct stream_operator *base)
{
    struct windower *self = (struct windower *)base;
    engine_release(&self->engine);
    memory_free(self);
}

/* Shards */

/* --fill and --early go through all the keys together. */
static enum division division(const struct stream_operator *base, size_t input)
{
    const struct engine *engine = &((const struct windower *)base)->engine;
    (void)input;
    if (engine->config->fill || engine->config->early.given || engine->spill.rounds)
        return DIVIDE_NOT;
    return DIVIDE_BY_KEY;
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    const struct engine *whole = &((const struct windower *)base)->engine;
    struct stream_operator *shard = window_open(context, whole->config, &(struct error){0});
    struct engine *engine = &((struct windower *)shard)->engine;
    engine->first_window = whole->first_window;
    engine->last_window = whole->last_window;
    results_follow(&engine->results, &whole->results);
    return shard;
}

static void absorb(struct stream_operator *base, struct stream_operator *other)
{
    struct engine *whole = &((struct windower *)base)->engine;
    const struct engine *shard = &((const struct windower *)other)->engine;
    whole->last_end = MAX(whole->last_end, shard->last_end);
    whole->first_window = MIN(whole->first_window, shard->first_window);
    whole->last_window = MAX(whole->last_window, shard->last_window);
}

/* Opening */

static const char *option_that_needs_watermark(const struct window_config *config)
{
    if (config->lateness.given)
        return "--lateness";
    if (config->idle.given)
        return "--idle";
    if (config->early.given)
        return "--early";
    return config->state.folder ? "--state" : NULL;
}

static bool may_leave_gaps(const struct window_config *config)
{
    const struct duration *size = &config->slide, *step = &config->every;
    if (size->months && step->months)
        return size->months < step->months;
    int128 shortest_size = size->months ? (int128)size->months * 28 * DAY : size->nanoseconds;
    int128 longest_step = step->months ? (int128)step->months * 31 * DAY : step->nanoseconds;
    return shortest_size < longest_step;
}

/* increase counts from the key's previous record, which these options would hide or change. */
static bool check_increase(const struct window_config *config, struct error *error)
{
    if (config->lateness.nanoseconds)
        return error_usage(error, "-a: increase cannot follow --lateness, since a late reading "
                                  "changes the next window too; use a longer --delay instead");
    if (config->partial && config->slide.given)
        return error_usage(error, "-a: increase cannot be merged from windows that overlap; leave "
                                  "out --partial, or use --tumble");
    if (config->partial && !config->watermark.time)
        return error_usage(error, "-a: increase with --partial needs -t FIELD, so that --combine "
                                  "can put the readings in order");
    if (config->slide.given && may_leave_gaps(config))
        return error_usage(error, "-a: increase would miss the readings between windows; give "
                                  "--slide a SIZE of at least --every's STEP");
    return true;
}

/* For the message, if an option names a result as if it were a field. */
static void advise_on_results(struct engine *engine, struct request *request)
{
    struct arena *arena = &engine->formulas.arena;
    for (size_t i = 0; i < engine->formulas.count; i++) {
        struct slice name = engine->formulas.items[i].name;
        if (request_has_column(request, name))
            continue;
        arena_append(arena, &request->doubted, name);
        arena_append(arena, &request->advice,
                     SLICE("that is a result, and --set and --where come before the windows; to "
                           "test results, pipe them to eselect --where"));
    }
}

static bool request_input(struct windower *self, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct window_config *config = engine->config;
    struct watermark_use use = {.is_optional = true,
                                .follows_field = true,
                                .needed_by = option_that_needs_watermark(config),
                                .idle = config->idle,
                                .fates[PLOT_DEAD] =
                                    config->late.path ? "dead-lettered" : "dropped"};
    if (!context_follow_time(engine->context, &config->watermark, use, error))
        return false;

    struct slice count = SLICE("count");
    struct text_list lists =
        config->aggregates.count ? config->aggregates : (struct text_list){&count, 1};
    struct formula_options options = engine_formula_options(engine);
    if (!formulas_parse(&engine->formulas, &engine->aggregates, lists, &options, error))
        return error_prefix(error, "-a: ");
    if (engine->aggregates.has_increase && !check_increase(config, error))
        return false;
    struct request *request = context_request(engine->context, 0);
    formulas_request(&engine->formulas, &engine->aggregates, request);
    matching_add_distinct(engine->context->matching, engine->context, 0, &engine->aggregates);
    advise_on_results(engine, request);
    request_key(request, config->keys, NEED_PRESENT);
    self->op_column = config->ignore_op ? -1 : (int)request_op(request);
    return true;
}

/* Merging a few panes anew for each window costs less than the memory to keep their merges. */
static bool has_many_panes(const struct window_config *config)
{
    enum {
        FEW_STEPS = 8
    };
    const struct duration *size = &config->slide, *step = &config->every;
    if (size->months || step->months)
        return size->given;
    return size->nanoseconds / FEW_STEPS > step->nanoseconds;
}

static bool set_up_grid(struct engine *engine, struct error *error)
{
    engine->open.end = engine->remembered.end = TIME_MIN;
    engine->groups.spans.caches_merges =
        !engine->aggregates.keeps_values && has_many_panes(engine->config);
    engine->first_window = INT64_MAX;
    engine->last_window = INT64_MIN;
    return window_lay_out_grid(engine, error);
}

static bool set_up(struct windower *self, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct window_config *config = engine->config;
    struct context *context = engine->context;
    if (!request_input(self, error))
        return false;
    engine_set_up_groups(engine, config->keys.count);
    if (engine->aggregates.keeps_values || self->kind == WINDOW_SLIDING)
        engine->groups.table.prefetch_parts = prefetch_parts;
    if (self->kind == WINDOW_WHOLE)
        totals_use_if_enough(engine);
    if (engine->type == &grid_windows && !set_up_grid(engine, error))
        return false;

    self->partial = partial_header_of(config, context->settings->zone, &engine->results.arena);
    struct result_layout layout = {.keys = config->keys,
                                   .formulas = &engine->formulas,
                                   .has_bounds = self->kind != WINDOW_WHOLE,
                                   .has_op = (config->lateness.given || config->early.given) &&
                                             !config->partial,
                                   .partial = config->partial ? &self->partial : NULL,
                                   .matching = context->matching,
                                   .time = self->partial.time_field};
    if (!results_lay_out(&engine->results, &engine->groups, layout, error) ||
        !context_allow_late(context, &config->late, error))
        return false;
    context_describe(context)->times = (struct time_use){
        .is_known = true, .writes = layout.has_bounds || formulas_compute_time(layout.formulas)};
    engine->partly_late = stats_counter(&context->stats, "partly_late", COUNTER_NOTE);
    engine->between_windows = stats_counter(&context->stats, "between_windows", COUNTER_REASON);
    window_describe_state(engine, &self->partial, &self->base.alarm);
    return true;
}

static bool start(struct stream_operator *base, struct error *error)
{
    return results_open(&((struct windower *)base)->engine.results, error);
}

struct stream_operator *window_open(struct context *context, const void *options,
                                    struct error *error)
{
    static const struct sharding sharding = {
        .division = division, .open = open_shard, .absorb = absorb};
    static const struct operator_type type = {.start = start,
                                              .sharding = &sharding,
                                              .admit = admit,
                                              .take_one = take_one,
                                              .before_timers = before_timers,
                                              .on_alarm = write_early,
                                              .settle = settle,
                                              .finish = warn_of_partly_late,
                                              .memory_advice = memory_advice,
                                              .close = close_windower};
    const struct window_config *config = options;
    if (!window_check_options(context, config, error))
        return NULL;
    if (config->combine)
        return combine_open(context, config, error);

    enum window_kind kind = window_kind_of(config);
    bool is_on_grid = kind == WINDOW_TUMBLING || kind == WINDOW_SLIDING;
    struct windower *self = memory_alloc(sizeof *self);
    *self = (struct windower){
        .base = {.type = &type, .alarm = config->early.given ? TIME_MIN : TIME_MAX},
        .kind = kind,
        .sound_times = {.start = TIME_MAX, .end = TIME_MIN}};
    engine_init(&self->engine, context, config, is_on_grid ? &grid_windows : &session_windows);
    self->engine.spans_merge = kind == WINDOW_SESSION;
    if (!set_up(self, error)) {
        close_windower(&self->base);
        return NULL;
    }
    struct request *request = context_request(context, 0);
    int time_column = context->description.inputs[0].time_column;
    request->ignores_text = !context->late.sink;
    request->has_bare_time = time_column >= 0;
    request->bare_time_column = (size_t)MAX(time_column, 0);
    return &self->base;
}
