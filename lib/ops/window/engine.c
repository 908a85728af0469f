#include "ops/window/engine.h"

/* The one value of a row for the plot. */
struct plotted_window {
    struct bounds bounds;
    uint64_t opened_by;
};

static struct slice plotted_name = {"window", 6};
static const struct row_edits plotted_edits = {.set = {&plotted_name, 1}};

static bool plot_row(struct sink *sink, const struct row *row, struct error *error)
{
    struct plotted_window window;
    (void)error;
    memcpy(&window, row->values[0].data, sizeof window);
    plot_window(((struct plot_sink *)sink)->plot, window.bounds.start, window.bounds.end,
                window.opened_by);
    return true;
}

static bool fire_group(void *owner, struct keyed_row *row, int64_t due, struct error *error)
{
    struct engine *engine = owner;
    struct group *group = keyed_row_payload(row);
    if (!engine->type->on_timer(engine, group, due, error))
        return false;
    /* A counter's last reading is kept for the key's next window, however late that comes. */
    if (!group_is_scheduled(group) && !engine->aggregates.has_increase)
        keyed_table_remove(&engine->groups.table, row);
    return true;
}

struct formula_options engine_formula_options(const struct engine *engine)
{
    return (struct formula_options){.time_format = engine->context->inputs[0].time_format,
                                    .zone = engine->context->time_style.zone,
                                    .time_unit = engine->context->time_style.unit,
                                    .takes_fields = true,
                                    .takes_outputs = true};
}

void engine_init(struct engine *engine, struct context *context, const struct window_config *config,
                 const struct window_type *type)
{
    *engine = (struct engine){.context = context,
                              .config = config,
                              .type = type,
                              .plot_sink.sink.write = plot_row,
                              .lateness = config->lateness.nanoseconds,
                              .stored_arrivals = WRITTEN_ARRIVAL,
                              .early_arrival = WRITTEN_ARRIVAL,
                              .last_end = TIME_MIN};
    engine->results.context = context;
    context_use_table(context, &engine->groups.table, fire_group, engine);
}

void engine_set_up_groups(struct engine *engine, size_t key_count)
{
    groups_init(&engine->groups, &engine->context->workspace, &engine->aggregates, key_count,
                &stored_groups, engine);
    engine->key_values = memory_zeroed(key_count, sizeof *engine->key_values);
    engine->scratch = memory_zeroed(1, engine->aggregates.size);
}

void engine_release(struct engine *engine)
{
    if (engine->scratch)
        accumulator_clear(&engine->aggregates, engine->scratch);
    spill_release(engine);
    memory_free(engine->scratch);
    memory_free(engine->key_values);
    groups_release(&engine->groups);
    results_release(&engine->results);
    aggregates_release(&engine->aggregates);
    formulas_release(&engine->formulas);
}

struct group *engine_group_of(struct engine *engine, const struct map_key *key)
{
    struct group *group = groups_find(&engine->groups, key);
    if (group)
        return group;
    return group_begin(keyed_table_add(&engine->groups.table, key, engine->key_values));
}

void engine_retire_span(struct engine *engine, struct group *group, struct span *span)
{
    if (engine->aggregates.has_increase)
        accumulator_keep_latest(&engine->aggregates, group_readings(&engine->groups, group),
                                span_accumulator(span));
    group_drop_span(&engine->groups, group, span);
}

static bool plot_fired(struct engine *engine, struct bounds bounds,
                       const struct accumulator *accumulator, struct error *error)
{
    /* A window that an earlier batch opened counts as opened by this one's first record. */
    struct plotted_window window = {.bounds = bounds};
    if (accumulator->records)
        window.opened_by = MAX(accumulator->first_arrival, LIVE_ARRIVALS + 1) - LIVE_ARRIVALS;
    struct value value = value_of(VALUE_TEXT, (struct slice){(const char *)&window, sizeof window});
    engine->plot_sink.plot = engine->context->plot;
    return context_emit(engine->context, &engine->plot_sink.sink,
                        &(struct row){.edits = &plotted_edits, .values = &value}, error);
}

bool engine_fire(struct engine *engine, const struct group *group, struct bounds bounds,
                 struct accumulator *accumulator, char op, struct error *error)
{
    engine->last_end = MAX(engine->last_end, bounds.end);
    bool is_plotted = engine->context->plot && engine->results.layout.has_bounds;
    if (UNLIKELY(is_plotted) && !plot_fired(engine, bounds, accumulator, error))
        return false;
    return results_write(&engine->results, group, bounds, accumulator, op, error);
}

/* A window is held for its own length, then the delay, then the lateness: the longest is to blame.
 */
const char *engine_memory_advice(const struct engine *engine)
{
    const struct window_config *config = engine->config;
    if (engine->context->watermark == TIME_MIN)
        return NULL;
    int64_t length = MAX(config->tumble.nanoseconds, config->slide.nanoseconds);
    length = MAX(length, config->session.nanoseconds);
    if (!length)
        length = TIME_MAX;
    int64_t delay = config->watermark.delay.nanoseconds;
    if (engine->lateness > MAX(length, delay))
        return "forget windows sooner with a shorter --lateness";
    if (delay >= length)
        return "let windows close sooner with a shorter --delay; with no watermark at all, they "
               "are sorted on disk";
    if (engine->aggregates.keeps_values)
        return "keep fewer values for median, pNN, distinct, collect and increase with shorter "
               "windows or --delay, or use approx_quantile and approx_count_distinct; with no "
               "watermark at all, they are sorted on disk";
    return "keep fewer windows open, with fewer keys, shorter windows or a shorter --delay; with "
           "no watermark at all, they are sorted on disk";
}
