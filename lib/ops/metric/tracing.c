#include "ops/metric/tracing.h"

#include "aggregate/aggregate.h"
#include "ops/metric/model/reach.h"
#include "ops/metric/survey.h"
#include "trace/recorder.h"

/* One column, and the source whose records it is being traced to. */
struct traced {
    const struct reading *reading;
    struct survey *surveys; /* For each source. Only those that are joined are run. */
    struct slice column;
    struct model_source *source;
};

/* The model's dataset depends on all its sources, so one that this run does not read is given a
 * number that no input has. */
static size_t input_of(const struct reading *reading, const struct model_source *source)
{
    const struct source_use *use = &reading->uses[source->number];
    if (use->facts_input >= 0)
        return (size_t)use->facts_input;
    return use->lookup ? use->lookup->input : MOST_INPUTS + source->number;
}

static void declare_fields(const struct traced *traced, const struct model_source *source,
                           struct text_list fields, enum dependency dependency, bool masks)
{
    for (size_t i = 0; i < fields.count; i++)
        trace_dependency(traced->reading->context->recorder, traced->column,
                         input_of(traced->reading, source), fields.items[i], dependency, masks);
}

static void declare_time(const struct traced *traced, enum dependency dependency)
{
    declare_fields(traced, traced->source, (struct text_list){&traced->source->time, 1}, dependency,
                   false);
}

/* All that decides which row a join finds. */
static void declare_route(const struct traced *traced, const struct route *route)
{
    const struct model_source *to = route->source;
    struct arena *arena = &traced->reading->model->arena;
    struct validity validity = source_validity(to);
    struct text_list deciding = {0};
    if (to->where.data)
        expr_parse(to->where, &deciding, arena, &(struct error){0});
    struct survey *survey = &traced->surveys[to->number];
    if (!survey->is_done)
        survey_run(survey, traced->reading->context);
    if (survey_has(survey, validity.from)) {
        declare_time(traced, DEPENDENCY_JOIN);
        arena_append(arena, &deciding, validity.from.name);
        if (survey_has(survey, validity.to))
            arena_append(arena, &deciding, validity.to.name);
    }
    declare_fields(traced, route->before->source, route->join->key, DEPENDENCY_JOIN, false);
    declare_fields(traced, to, to->key, DEPENDENCY_JOIN, false);
    declare_fields(traced, to, deciding, DEPENDENCY_JOIN, false);
}

static bool is_copy(const struct term *term)
{
    while (term->text.data && expr_field_name(term->expr).size)
        term = term->parts[0];
    return !term->text.data;
}

/* `term` is all that the reach has been asked for. */
static void declare_term(const struct traced *traced, const struct reach *reach,
                         const struct term *term, enum dependency dependency, bool masks)
{
    bool *is_used = memory_zeroed(reach->term_count, sizeof *is_used);
    is_used[term->number] = true;
    for (const struct term *each = reach->terms; each; each = each->next)
        for (size_t i = 0; i < each->names.count; i++)
            is_used[each->parts[i]->number] = true;
    for (struct term *each = reach->terms; each; each = each->next)
        if (!each->text.data && is_used[each->number])
            declare_fields(traced, each->route->source, (struct text_list){&each->name, 1},
                           dependency, masks);
    for (const struct route *route = reach->home.next; route; route = route->next)
        declare_route(traced, route);
    memory_free(is_used);
}

static void declare_expression(const struct traced *traced, struct slice text, enum naming naming,
                               enum dependency dependency, bool masks)
{
    struct reach reach;
    reach_init(&reach, traced->reading->model, traced->source);
    if (text.data)
        declare_term(traced, &reach, reach_expression(&reach, text, naming), dependency, masks);
}

static void declare_dimension(const struct traced *traced)
{
    struct reach reach;
    reach_init(&reach, traced->reading->model, traced->source);
    const struct term *term = reach_name(&reach, traced->column, NAMES_DIMENSIONS);
    declare_term(traced, &reach, term,
                 is_copy(term) ? DEPENDENCY_IDENTITY : DEPENDENCY_TRANSFORMATION, false);
}

static void declare_metric(const struct traced *traced, const struct metric *metric)
{
    if (!(metric->sources & source_bit(traced->source)))
        return;
    declare_expression(traced, metric->where, NAMES_FIELDS, DEPENDENCY_CONDITIONAL, false);
    if (metric->kind == METRIC_SIMPLE && metric->expr)
        declare_expression(traced, metric->definition, NAMES_FIELDS, DEPENDENCY_AGGREGATION,
                           aggregate_masks(metric->type));
    if (metric->kind == METRIC_CUMULATIVE || metric->kind == METRIC_OFFSET)
        declare_time(traced, DEPENDENCY_WINDOW);
    for (size_t i = 0; i < metric->parts.count; i++)
        declare_metric(traced, model_metric(traced->reading->model, metric->parts.items[i]));
}

/* A source that the run has no need of may be absent, and is then left out. */
static void declare_files(struct reading *reading, const struct model_source *source)
{
    struct recorder *recorder = reading->context->recorder;
    const struct origin_state *origin = reading_origin(reading, source, &(struct error){0});
    size_t input = input_of(reading, source);
    if (!origin)
        return;
    if (origin->table)
        trace_source_of(recorder, input, origin->table->snapshot.folder);
    for (size_t i = 0; i < origin->files.count; i++)
        if (!origin->files.items[i].data_file)
            trace_source_of(recorder, input, origin->files.items[i].path);
}

/* The recorder itself sees the conditions that the workers test, but not those of the joiner. */
static void declare_question(struct traced traced, const struct question *question)
{
    for (size_t i = 0; i < question->by.count; i++) {
        traced.column = question->by.items[i];
        if (text_list_find(traced.source->dimension_names, traced.column) < 0)
            declare_dimension(&traced);
    }
    traced.column = ALL_ROWS;
    for (size_t i = 0; i < question->conditions.count; i++)
        declare_expression(&traced, question->conditions.items[i], NAMES_DIMENSIONS,
                           DEPENDENCY_FILTER, false);
}

static void declare_source(struct traced traced, const struct question *question)
{
    const struct model *model = traced.reading->model;
    for (size_t i = 0; i < traced.source->dimension_names.count; i++) {
        traced.column = traced.source->dimension_names.items[i];
        declare_dimension(&traced);
    }
    for (size_t i = 0; i < model->metric_names.count; i++) {
        traced.column = model->metrics[i].name;
        declare_metric(&traced, &model->metrics[i]);
    }
    if (traced.reading->uses[traced.source->number].facts_input < 0)
        return;
    traced.column = SLICE("window_start");
    declare_time(&traced, DEPENDENCY_TRANSFORMATION);
    traced.column = SLICE("window_end");
    declare_time(&traced, DEPENDENCY_TRANSFORMATION);
    traced.column = ALL_ROWS;
    declare_expression(&traced, traced.source->where, NAMES_FIELDS, DEPENDENCY_FILTER, false);
    if (question)
        declare_question(traced, question);
}

void metric_declare_lineage(struct reading *reading, const struct question *question)
{
    struct context *context = reading->context;
    struct model *model = reading->model;
    struct text_list columns = {0};
    if (!context->recorder)
        return;
    if (context->settings->input.filename)
        trace_generated(context->recorder, slice_of(context->settings->input.filename));
    struct survey *surveys = surveys_of(model);
    for (struct model_source *source = model->sources;
         source < model->sources + model->source_count; source++) {
        declare_files(reading, source);
        declare_source((struct traced){reading, surveys, .source = source}, question);
        for (size_t i = 0; i < source->dimension_names.count; i++)
            arena_append(&model->arena, &columns, source->dimension_names.items[i]);
    }
    for (size_t i = 0; i < model->metric_names.count; i++)
        arena_append(&model->arena, &columns, model->metrics[i].name);
    trace_output(context->recorder, model->path, columns, false, false);
}
