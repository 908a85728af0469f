#include "ops/metric/model/measure.h"

int measures_find(const struct measures *measures, const struct measure *measure)
{
    for (size_t i = 0; i < measures->count; i++)
        if (measures->items[i].metric->source == measure->metric->source &&
            slice_equal(measures->items[i].metric->type, measure->metric->type) &&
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
    /* In delimited text, names that differ only in case are one. */
    for (size_t i = 0; i < model->computed_names.count; i++)
        if (slice_equal_ignoring_case(model->computed_names.items[i], buffer_slice(&name)))
            buffer_printf(&name, " (%zu)", model->computed.count);
    arena_append(&model->arena, &model->computed, measure->text);
    arena_append(&model->arena, &model->computed_names,
                 arena_copy(&model->arena, buffer_slice(&name)));
    buffer_release(&name);
    return model->computed_names.items[model->computed.count - 1];
}

/* Whether it is the source's own, and aggregates_parse would read it back as the name of a field.
 */
static bool is_plain_field(const struct model_source *source, struct slice field)
{
    return field.size && slice_trim(field).size == field.size && !slice_equal(field, SLICE("*")) &&
           !source_join_of(source, field);
}

static size_t append(struct measures *measures, struct measure measure)
{
    ARRAY_RESERVE(measures->items, measures->capacity, measures->count + 1);
    measures->items[measures->count] = measure;
    return measures->count++;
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
    measure.is_computed =
        filters.size || (metric->expr && !is_plain_field(metric->source, measure.field));
    if (measure.is_computed)
        measure.field = name_of_computed(model, &measure);
    int index = measures_find(measures, &measure);
    return index >= 0 ? (size_t)index : append(measures, measure);
}

/* `within` has the cumulative metric and the offsets that this one is a part of. */
static struct formula expand(struct measures *measures, struct model *model,
                             const struct metric *metric, struct slice outer_filters,
                             struct formula within)
{
    struct formula formula = {metric, .cumulative = within.cumulative, .offsets = within.offsets};
    struct buffer filters = {0};
    buffer_add(&filters, outer_filters);
    if (metric->where.data)
        buffer_printf(&filters, "%s(%s)", filters.size ? " and " : "", metric->where.data);
    if (metric->kind == METRIC_CUMULATIVE)
        within.cumulative = metric;
    if (metric->kind == METRIC_OFFSET) {
        struct offset *offset = arena_alloc(&model->arena, sizeof *offset);
        *offset = (struct offset){metric, within.offsets};
        within.offsets = offset;
    }
    if (metric->kind == METRIC_SIMPLE) {
        formula.measure = add_measure(measures, model, metric, buffer_slice(&filters));
    } else if (metric->kind == METRIC_COMPUTED) {
        formula.parts = arena_alloc(&model->arena, metric->parts.count * sizeof *formula.parts);
        for (size_t i = 0; i < metric->parts.count; i++)
            formula.parts[i] = expand(measures, model, model_metric(model, metric->parts.items[i]),
                                      buffer_slice(&filters), within);
    } else {
        formula = expand(measures, model, model_metric(model, metric->definition),
                         buffer_slice(&filters), within);
    }
    buffer_release(&filters);
    return formula;
}

struct formula measures_add(struct measures *measures, struct model *model,
                            const struct metric *metric)
{
    return expand(measures, model, metric, SLICE(""), (struct formula){0});
}

void measures_select(struct measures *measures, const struct measures *all,
                     const struct model_source *source)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].metric->source == source)
            append(measures, all->items[i]);
}

void measures_settle(struct measures *measures)
{
    struct text_list specs = {0};
    struct buffer spec = {0};
    struct arena arena = {0};
    for (const struct measure *measure = measures->items;
         measure < measures->items + measures->count; measure++) {
        spec.size = 0;
        buffer_printf(&spec, "%s:%.*s", measure->metric->type.data, SLICE_ARGS(measure->field));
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
