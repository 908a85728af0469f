#include "ops/window/results.h"

#include "trace/recorder.h"

bool results_open(struct results *results, struct error *error)
{
    results->sink =
        context_open_main(results->context, (struct row_form){.edits = &results->edits}, error);
    return results->sink != NULL;
}

/* Points the states of `chosen` at where the accumulators of `all` keep them. */
static bool choose(struct results *results, const struct aggregates *all, struct aggregates *chosen,
                   struct error *error)
{
    results->shown = *chosen;
    for (size_t i = 0; i < chosen->count; i++) {
        struct aggregate wanted = chosen->items[i];
        if (!aggregates_can_answer(all, &wanted))
            return error_usage(error,
                               "-a: the partial results do not hold %.*s:%.*s; ask for it with "
                               "--partial too, or leave out -a",
                               SLICE_ARGS(wanted.function_name), SLICE_ARGS(wanted.field));
        if (wanted.field.size)
            chosen->states[chosen->items[i].state].offset = all->states[wanted.state].offset;
    }
    return true;
}

/* A partial result holds each aggregated field as a column inside it. */
static void declare_lineage(const struct results *results)
{
    const struct result_layout *layout = &results->layout;
    struct context *context = results->context;
    struct buffer packed = {0};
    for (size_t i = 0; i < layout->keys.count; i++) {
        trace_dependency(context->recorder, layout->keys.items[i], 0, layout->keys.items[i],
                         DEPENDENCY_IDENTITY, false);
        trace_dependency(context->recorder, ALL_ROWS, 0, layout->keys.items[i], DEPENDENCY_GROUP_BY,
                         false);
    }
    if (layout->has_bounds) {
        trace_dependency(context->recorder, SLICE("window_start"), 0, layout->time,
                         DEPENDENCY_TRANSFORMATION, false);
        trace_dependency(context->recorder, SLICE("window_end"), 0, layout->time,
                         DEPENDENCY_TRANSFORMATION, false);
        trace_dependency(context->recorder, ALL_ROWS, 0, layout->time, DEPENDENCY_WINDOW, false);
    }
    for (const struct aggregate *item = results->shown.items;
         item < results->shown.items + results->shown.count; item++, packed.size = 0) {
        buffer_printf(&packed, PARTIAL_FIELD ".%.*s", SLICE_ARGS(item->field));
        if (item->field.size)
            trace_dependency(
                context->recorder, layout->partial ? buffer_slice(&packed) : item->name, 0,
                layout->is_combined ? buffer_slice(&packed) : item->field, DEPENDENCY_AGGREGATION,
                !layout->partial && aggregate_masks(item->function_name));
    }
    buffer_release(&packed);
}

bool results_lay_out(struct results *results, const struct groups *groups,
                     struct result_layout layout, struct error *error)
{
    struct text_list *names = &results->edits.set;
    struct arena *arena = &results->arena;
    results->groups = groups;
    results->layout = layout;
    results->shown = *groups->spans.aggregates;
    if (layout.chosen && !choose(results, groups->spans.aggregates, layout.chosen, error))
        return false;
    for (size_t i = 0; i < layout.keys.count; i++)
        arena_append(arena, names, layout.keys.items[i]);
    if (layout.has_bounds) {
        arena_append(arena, names, SLICE("window_start"));
        arena_append(arena, names, SLICE("window_end"));
    }
    if (layout.partial) {
        arena_append(arena, names, SLICE(PARTIAL_FIELD));
        partial_encode_header(layout.partial, &results->shown, &results->header);
    }
    for (size_t i = 0; !layout.partial && i < results->shown.count; i++)
        arena_append(arena, names, results->shown.items[i].name);
    if (layout.has_op)
        arena_append(arena, names, SLICE("_op"));
    declare_lineage(results);
    results->values = arena_alloc(arena, names->count * sizeof *results->values);
    for (size_t i = 0; i < names->count; i++)
        if (text_list_find(*names, names->items[i]) < (int)i)
            return error_usage(error,
                               "the output would have two fields called %s; rename an aggregate "
                               "with NAME=FUNCTION:FIELD, or a key with --set",
                               phrase_quoted(names->items[i]).text);
    return true;
}

void results_release(struct results *results)
{
    buffer_release(&results->text);
    buffer_release(&results->header);
    arena_release(&results->arena);
}

bool results_write(struct results *results, const struct group *group, struct bounds bounds,
                   struct accumulator *accumulator, char op, struct error *error)
{
    results->shown.store = results->groups->spans.aggregates->store;
    struct value *value = results->values + results->layout.keys.count;
    keyed_row_values(&results->groups->table, group_row(group), results->values);
    if (results->layout.has_bounds) {
        *value++ = time_write(&results->context->time_style, bounds.start, &results->start_text);
        *value++ = time_write(&results->context->time_style, bounds.end, &results->end_text);
    }
    if (results->layout.partial) {
        partial_write(buffer_slice(&results->header), bounds.start, bounds.end, &results->shown,
                      accumulator, &results->text);
        *value = value_of(VALUE_STRING, buffer_slice(&results->text));
    } else {
        accumulator_results(&results->shown, accumulator, value, &results->text);
    }
    if (results->layout.has_op)
        results->values[results->edits.set.count - 1] =
            value_of(VALUE_STRING, (struct slice){&op, 1});
    return context_emit(results->context, results->sink,
                        &(struct row){.edits = &results->edits, .values = results->values}, error);
}
