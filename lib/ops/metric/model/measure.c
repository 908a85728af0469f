#include "ops/metric/model/measure.h"

int measures_find(const struct measures *measures, const struct measure *measure)
{
    for (size_t i = 0; i < measures->count; i++)
        if (measures->items[i].metric->function == measure->metric->function &&
            slice_equal(measures->items[i].text, measure->text))
            return (int)i;
    return -1;
}

/* One name for each expression in the model. Messages about its values start with that. */
static struct slice name_of_computed(struct model *model, const struct measure *measure)
{
    int index = text_list_find(model->computed, measure->text);
    if (index >= 0)
        return model->computed_names.items[index];
    struct buffer name = {0};
    buffer_printf(&name, "metric %s", measure->metric->name.data);
    if (text_list_find(model->computed_names, buffer_slice(&name)) >= 0)
        buffer_printf(&name, " (%zu)", model->computed.count);
    arena_append(&model->arena, &model->computed, measure->text);
    arena_append(&model->arena, &model->computed_names,
                 arena_copy(&model->arena, buffer_slice(&name)));
    buffer_release(&name);
    return model->computed_names.items[model->computed.count - 1];
}

/* Whether aggregates_parse would read this back as the name of a field. */
static bool is_plain_field(struct slice field)
{
    return field.size && slice_trim(field).size == field.size && !slice_equal(field, SLICE("*"));
}

static size_t add_measure(struct measures *measures, struct model *model,
                          const struct metric *metric, struct slice filters)
{
    struct measure measure = {.metric = metric, .text = SLICE(""), .field = SLICE("")};
    if (metric->expr) {
        measure.text = metric->definition;
        measure.field = expr_field_name(metric->expr);
    }
    if (filters.size) {
        struct buffer text = {0};
        buffer_printf(&text, "case when %.*s then %s end", SLICE_ARGS(filters),
                      metric->expr ? metric->definition.data : "1");
        measure.text = arena_copy(&model->arena, buffer_slice(&text));
        buffer_release(&text);
    }
    measure.is_computed = filters.size || (metric->expr && !is_plain_field(measure.field));
    if (measure.is_computed)
        measure.field = name_of_computed(model, &measure);
    int index = measures_find(measures, &measure);
    if (index >= 0)
        return (size_t)index;
    ARRAY_RESERVE(measures->items, measures->capacity, measures->count + 1);
    measures->items[measures->count] = measure;
    return measures->count++;
}

static struct formula expand(struct measures *measures, struct model *model,
                             const struct metric *metric, struct slice outer_filters,
                             const struct metric *cumulative)
{
    struct formula formula = {metric, .cumulative = cumulative};
    struct buffer filters = {0};
    buffer_add(&filters, outer_filters);
    if (metric->where.data)
        buffer_printf(&filters, "%s(%s)", filters.size ? " and " : "", metric->where.data);
    if (metric->kind == METRIC_SIMPLE) {
        formula.measure = add_measure(measures, model, metric, buffer_slice(&filters));
    } else if (metric->kind == METRIC_CUMULATIVE) {
        formula = expand(measures, model, model_metric(model, metric->definition),
                         buffer_slice(&filters), metric);
    } else {
        formula.parts = arena_alloc(&model->arena, metric->parts.count * sizeof *formula.parts);
        for (size_t i = 0; i < metric->parts.count; i++)
            formula.parts[i] = expand(measures, model, model_metric(model, metric->parts.items[i]),
                                      buffer_slice(&filters), cumulative);
    }
    buffer_release(&filters);
    return formula;
}

struct formula measures_add(struct measures *measures, struct model *model,
                            const struct metric *metric)
{
    return expand(measures, model, metric, SLICE(""), NULL);
}

void measures_settle(struct measures *measures)
{
    struct text_list specs = {0};
    struct buffer spec = {0};
    struct arena arena = {0};
    for (const struct measure *measure = measures->items;
         measure < measures->items + measures->count; measure++) {
        spec.size = 0;
        buffer_printf(&spec, "%s:%.*s", measure->metric->function, SLICE_ARGS(measure->field));
        arena_append(&arena, &specs, arena_copy(&arena, buffer_slice(&spec)));
    }
    aggregates_parse(&measures->aggregates, specs, &(struct error){0});
    buffer_release(&spec);
    arena_release(&arena);
}

void measures_release(struct measures *measures)
{
    aggregates_release(&measures->aggregates);
    memory_free(measures->items);
}
