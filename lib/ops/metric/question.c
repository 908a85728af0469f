#include "ops/metric/question.h"

struct text_list question_operands(const struct context *context, struct arena *arena)
{
    struct text_list given = context->settings->input.files, names = {0};
    for (size_t i = 0; i < given.count; i++) {
        const char *rest = given.items[i].data;
        while (*rest) {
            struct slice name = {rest, strcspn(rest, ",")};
            arena_append(arena, &names, arena_copy(arena, name));
            rest = slice_end(name);
            if (*rest == ',')
                rest++;
        }
    }
    return names;
}

struct text_list question_columns(const struct question *question, struct arena *arena)
{
    struct text_list names = {0};
    for (size_t i = 0; i < question->by.count; i++)
        arena_append(arena, &names, question->by.items[i]);
    if (question->grain.number) {
        arena_append(arena, &names, SLICE("window_start"));
        arena_append(arena, &names, SLICE("window_end"));
    }
    for (size_t i = 0; i < question->metrics.count; i++)
        arena_append(arena, &names, question->metrics.items[i]);
    return names;
}

static bool count_window(const struct question *question, struct formula *formula,
                         struct error *error)
{
    const struct metric *cumulative = formula->cumulative;
    if (!question->grain.number)
        return error_usage(error, "%s is cumulative, so it needs --grain", cumulative->name.data);
    formula->periods =
        cumulative->window.given ? grain_count(&question->grain, cumulative->window) : ALL_PERIODS;
    if (!formula->periods)
        return error_usage(error,
                           "the window of %s is not a whole number of %ss; use another --grain",
                           cumulative->name.data, grain_name(question->grain.number));
    return true;
}

static bool count_shift(const struct question *question, struct formula *formula,
                        struct error *error)
{
    for (const struct offset *offset = formula->offsets; offset; offset = offset->outer) {
        const char *name = offset->metric->name.data;
        if (!question->grain.number)
            return error_usage(error, "%s is an offset, so it needs --grain", name);
        int64_t periods = grain_count(&question->grain, offset->metric->window);
        if (!periods)
            return error_usage(error,
                               "the offset of %s is not a whole number of %ss; use another --grain",
                               name, grain_name(question->grain.number));
        formula->shift += periods;
    }
    return true;
}

static bool count_periods(struct question *question, struct formula *formula, struct error *error)
{
    for (size_t i = 0; i < formula->metric->parts.count; i++)
        if (!count_periods(question, &formula->parts[i], error))
            return false;
    formula->periods = 1;
    if (formula->cumulative && !count_window(question, formula, error))
        return false;
    if (!count_shift(question, formula, error))
        return false;
    if (formula->cumulative || formula->offsets)
        question->most_periods =
            MAX(question->most_periods, time_add(formula->periods, formula->shift));
    return true;
}

static bool take_metrics(struct question *question, struct model *model, struct error *error)
{
    if (!question->metrics.count)
        return error_usage(error, "name a metric after the model; emetric list shows them");
    question->formulas =
        arena_alloc(&model->arena, question->metrics.count * sizeof *question->formulas);
    for (size_t i = 0; i < question->metrics.count; i++) {
        int index = model_find(model->metric_names, "metric", question->metrics.items[i], error);
        if (index < 0)
            return error_prefix(error, "%s: ", model->path);
        question->sources |= model->metrics[index].sources;
        question->formulas[i] = measures_add(&question->measures, model, &model->metrics[index]);
        if (!count_periods(question, &question->formulas[i], error))
            return false;
    }
    return true;
}

void question_reach(const struct question *question, struct reach *reach)
{
    struct measures measures = {0};
    measures_select(&measures, &question->measures, reach->home.source);
    reach_cube(reach, &measures, question->by);
    measures_release(&measures);
    for (size_t i = 0; i < question->tested.count; i++)
        reach_name(reach, question->tested.items[i], NAMES_DIMENSIONS);
}

/* The dimensions and the conditions must make sense in each source that is read. */
static bool check_source(const struct question *question, struct model *model,
                         struct model_source *source, struct error *error)
{
    for (size_t i = 0; i < question->by.count; i++) {
        if (source_check_dimension(source, question->by.items[i], error))
            continue;
        if (question->sources != source_bit(source))
            error_write_note(error, "metrics of different sources meet only on dimensions that "
                                    "each has, which may be written NAME: EXPR");
        return error_prefix(error, "--by: ");
    }
    struct reach reach;
    reach_init(&reach, model, source);
    question_reach(question, &reach);
    for (size_t i = 0; i < question->tested.count; i++) {
        struct slice name = question->tested.items[i];
        if (text_list_find(model->metric_names, name) >= 0 &&
            text_list_find(source->fields, name) < 0)
            return error_usage(
                error,
                "--where tests the source's records, and %s is a metric; filter the output instead",
                phrase_quoted(name).text);
    }
    return reach_check(&reach, error);
}

static bool check_names(const struct question *question, struct model *model, struct error *error)
{
    for (size_t i = 0; i < model->source_count; i++)
        if (question_reads(question, &model->sources[i]) &&
            !check_source(question, model, &model->sources[i], error))
            return false;
    struct text_list columns = question_columns(question, &model->arena);
    for (size_t i = 0; i < columns.count; i++)
        if (text_list_find(columns, columns.items[i]) < (int)i)
            return error_usage(error, "%s is asked for twice",
                               phrase_quoted(columns.items[i]).text);
    return true;
}

/* No record has a far time here, but one in a database that runs the SQL may. */
static int128 far_bound(const struct context *context, const char *text)
{
    struct time_format format = {.zone = context->time_style.zone ? context->time_style.zone
                                                                  : context->input_zone};
    struct value value = value_of(VALUE_TEXT, slice_of(text ? text : ""));
    int128 time;
    if (time_parse_exact(&format, &value, &time) != TIME_UNBOUNDED)
        return 0;
    return time == TIME_INFINITY || time == -TIME_INFINITY ? 0 : time;
}

static bool take_range(struct question *question, const struct metric_config *config,
                       const struct context *context, struct error *error)
{
    struct grain *grain = &question->grain;
    if (config->since &&
        !context_read_time(context, "--since", config->since, &question->since, error))
        return false;
    if (config->until &&
        !context_read_time(context, "--until", config->until, &question->until, error))
        return false;
    question->far_bounds[0] = far_bound(context, config->since);
    question->far_bounds[1] = far_bound(context, config->until);
    if (question->since == TIME_MAX || question->until == TIME_MIN)
        return error_usage(
            error, "%s leaves out all of the years 1678 to 2261, which a model's time must be in",
            question->since == TIME_MAX ? "--since" : "--until");
    if (question->since >= question->until)
        return error_usage(error, "--until must be after --since; the range leaves out its end");
    question->read_since = question->since;
    if (!question->most_periods || question->since == TIME_MIN)
        return true;
    int64_t first = grain_period(grain, question->since);
    question->read_since = question->most_periods > first - grain_period(grain, TIME_MIN + 1)
                               ? TIME_MIN
                               : grain_start(grain, first - (question->most_periods - 1));
    if (!grain_has_edge(grain, question->since))
        return error_usage(
            error, "with a cumulative metric or an offset, --since must be the start of a %s",
            grain_name(grain->number));
    return true;
}

/* The first option that was given of those that need the model's time, or NULL. */
static const char *timed_option(const struct metric_config *config)
{
    if (config->grain)
        return "--grain";
    if (config->since)
        return "--since";
    return config->until ? "--until" : NULL;
}

bool question_init(struct question *question, struct model *model,
                   const struct metric_config *config, const struct context *context,
                   struct error *error)
{
    const char *timed = timed_option(config);
    *question = (struct question){.metrics = question_operands(context, &model->arena),
                                  .by = config->by,
                                  .conditions = context->settings->input.conditions,
                                  .grain = grain_of(config->grain, context->time_style.zone),
                                  .since = TIME_MIN,
                                  .until = TIME_MAX};
    for (size_t i = 0; i < question->conditions.count; i++)
        if (!expr_parse(question->conditions.items[i], &question->tested, &model->arena, error))
            return error_prefix(error, "--where: ");
    if (!take_metrics(question, model, error))
        return false;
    if (timed && !model_check_times(model, question->sources, timed, error))
        return error_prefix(error, "%s: ", model->path);
    return check_names(question, model, error) && take_range(question, config, context, error);
}

void question_release(struct question *question)
{
    measures_release(&question->measures);
}
