#include "ops/metric/types.h"

#include "aggregate/result_type.h"
#include "operator/output/column_types.h"
#include "ops/metric/model/reach.h"

struct typing {
    const struct reading *reading;
    const struct question *question;
};

static struct known_type type_of_field(const struct reading *reading, const struct term *term)
{
    const struct source_use *use = &reading->uses[term->route->source->number];
    if (!term->route->number)
        return context_field_type(reading->context, (size_t)use->facts_input, term->name);
    if (!use->lookup) /* A rollup has answered. */
        return (struct known_type){0};
    return context_field_type(reading->context, use->lookup->input, term->name);
}

/* The terms are typed in order, since each comes after its parts. */
static struct known_type type_of_term(const struct reading *reading, const struct reach *reach,
                                      const struct term *wanted)
{
    struct arena arena = {0};
    struct known_type *types = arena_zeroed(&arena, reach->term_count * sizeof *types);
    for (const struct term *term = reach->terms; term; term = term->next) {
        struct known_type *parts = arena_zeroed(&arena, (term->names.count + 1) * sizeof *parts);
        for (size_t i = 0; i < term->names.count; i++)
            parts[i] = types[term->parts[i]->number];
        types[term->number] =
            term->text.data ? expr_result_type(term->expr, parts) : type_of_field(reading, term);
    }
    struct known_type type = types[wanted->number];
    arena_release(&arena);
    return type;
}

/* Its values come from every source that is read. */
static struct known_type type_of_dimension(const struct typing *typing, struct slice name)
{
    struct model *model = typing->reading->model;
    struct known_type type = {0};
    bool is_first = true;
    for (size_t i = 0; i < model->source_count; i++) {
        if (!question_reads(typing->question, &model->sources[i]))
            continue;
        struct reach reach;
        reach_init(&reach, model, &model->sources[i]);
        const struct term *term = reach_name(&reach, name, NAMES_DIMENSIONS);
        struct known_type here = type_of_term(typing->reading, &reach, term);
        type = is_first ? here : known_type_of_either(&type, &here);
        is_first = false;
    }
    return type;
}

static struct known_type type_of_simple(const struct typing *typing, const struct metric *metric)
{
    struct known_type argument = {0};
    if (metric->expr) {
        struct reach reach;
        reach_init(&reach, typing->reading->model, metric->source);
        const struct term *term = reach_expression(&reach, metric->definition, NAMES_FIELDS);
        argument = type_of_term(typing->reading, &reach, term);
    }
    return aggregate_result_type(metric->type, &argument);
}

static struct known_type type_of_metric(const struct typing *typing, struct slice name)
{
    const struct metric *metric = model_metric(typing->reading->model, name);
    if (metric->kind == METRIC_SIMPLE)
        return type_of_simple(typing, metric);
    if (metric->kind != METRIC_COMPUTED)
        return type_of_metric(typing, metric->definition);
    struct known_type *parts = memory_zeroed(metric->parts.count + 1, sizeof *parts);
    for (size_t i = 0; i < metric->parts.count; i++)
        parts[i] = type_of_metric(typing, metric->parts.items[i]);
    struct known_type type = expr_result_type(metric->expr, parts);
    memory_free(parts);
    return type;
}

static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    const struct typing *typing = owner;
    (void)is_set;
    if (text_list_find(typing->question->by, name) >= 0)
        *type = type_of_dimension(typing, name);
    else if (text_list_find(typing->question->metrics, name) >= 0)
        *type = type_of_metric(typing, name);
    else
        return false;
    return true;
}

void metric_declare_types(const struct reading *reading, const struct question *question)
{
    static const struct column_typer typer = {.type_of = type_of_column};
    struct context *context = reading->context;
    struct typing *typing = arena_alloc(&context->arena, sizeof *typing);
    *typing = (struct typing){reading, question};
    context_use_typer(context, &typer, typing);
    if (!question->grain.number)
        return;
    context_declare_type(context, SLICE("window_start"), TYPE_TIMESTAMP);
    context_declare_type(context, SLICE("window_end"), TYPE_TIMESTAMP);
}
