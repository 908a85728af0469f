#include "ops/window/results.h"

#include "aggregate/formula_types.h"
#include "operator/output/column_types.h"
#include "trace/formula.h"

/* Keys and bounds are what a formula may name outside its calls. */
struct shared_typer {
    struct field_typer base;
    const struct results *results;
};

static struct known_type type_of_shared(const struct field_typer *typer, struct slice name)
{
    const struct results *results = ((const struct shared_typer *)typer)->results;
    if (text_list_find(results->layout.keys, name) >= 0)
        return context_field_type(results->context, 0, name);
    return known_type_of(TYPE_TIMESTAMP);
}

/* Partial results do not say what types their values had. */
static struct known_type type_when_combined(const struct field_typer *typer, struct slice name)
{
    (void)typer, (void)name;
    return (struct known_type){0};
}

static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    static const struct field_typer combined = {type_when_combined};
    const struct results *results = owner;
    const struct result_layout *layout = &results->layout;
    struct shared_typer shared = {{type_of_shared}, results};
    struct input_typer fields = context_input_typer(results->context, 0);
    int place = text_list_find(results->edits.set, name);
    (void)is_set;
    if (place < 0)
        return false;
    struct formula_typing typing = {layout->formulas, &results->shown,
                                    layout->is_combined ? &combined : &fields.base,
                                    .outside = &shared.base};
    if ((size_t)place < layout->keys.count + (layout->has_bounds ? 2 : 0))
        *type = type_of_shared(&shared.base, name);
    else if (layout->partial || !formula_named_type(&typing, name, type))
        *type = known_type_of(TYPE_STRING);
    return true;
}

bool results_open(struct results *results, struct error *error)
{
    static const struct column_typer typer = {.type_of = type_of_column};
    context_use_typer(results->context, &typer, results);
    results->sink =
        context_open_main(results->context, (struct row_form){.edits = &results->edits}, error);
    return results->sink != NULL;
}

void results_follow(struct results *results, const struct results *whole)
{
    results->sink = whole->sink;
    results->written_edits = whole->written_edits;
    results->layout.matching = whole->layout.matching;
}

static bool refuse_choice(const struct aggregate *wanted, struct error *error)
{
    struct buffer call = {0};
    if (wanted->computed.expression.size)
        buffer_add(&call, wanted->name);
    else
        buffer_printf(&call, "%.*s:%.*s", SLICE_ARGS(wanted->function_name),
                      SLICE_ARGS(wanted->field));
    error_write(error, ERROR_USAGE,
                "-a: the partial results do not hold %s; ask for it with --partial too, or leave "
                "out -a",
                buffer_text(&call));
    buffer_release(&call);
    return false;
}

/* Points the states of `chosen` at where the accumulators of `all` keep them. */
static bool choose(struct results *results, const struct aggregates *all, struct aggregates *chosen,
                   struct error *error)
{
    results->shown = *chosen;
    for (size_t i = 0; i < chosen->count; i++) {
        struct aggregate wanted = chosen->items[i];
        if (!aggregates_can_answer(all, &wanted))
            return refuse_choice(&wanted, error);
        if (wanted.field.size)
            chosen->states[chosen->items[i].state].offset = all->states[wanted.state].offset;
    }
    return true;
}

/* A partial result holds each field that its calls read as a column inside it. */
static void declare_source(const struct results *results, const struct formula *formula,
                           const struct formula_source *source)
{
    const struct result_layout *layout = &results->layout;
    struct recorder *recorder = results->context->recorder;
    enum dependency dependency = dependency_of_source(source);
    if (source->use == SOURCE_OUTSIDE) {
        bool is_key = text_list_find(layout->keys, source->field) >= 0;
        if (!layout->partial)
            trace_dependency(recorder, formula->name, 0, is_key ? source->field : layout->time,
                             dependency, false);
        return;
    }
    struct buffer packed = {0};
    buffer_printf(&packed, PARTIAL_FIELD ".%.*s", SLICE_ARGS(source->field));
    trace_dependency(recorder, layout->partial ? buffer_slice(&packed) : formula->name, 0,
                     layout->is_combined ? buffer_slice(&packed) : source->field, dependency,
                     !layout->partial && source->masks);
    buffer_release(&packed);
}

static void declare_lineage(const struct results *results)
{
    const struct result_layout *layout = &results->layout;
    struct context *context = results->context;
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
    for (size_t i = 0; i < layout->formulas->count; i++) {
        const struct formula *formula = &layout->formulas->items[i];
        for (size_t j = 0; j < formula->source_count; j++)
            declare_source(results, formula, &formula->sources[j]);
    }
}

/* Outside its calls, a formula may name what all of a window's records share. */
static bool find_fields(struct results *results, struct error *error)
{
    const struct result_layout *layout = &results->layout;
    struct text_list names = layout->formulas->fields;
    struct text_list shared = {results->edits.set.items,
                               layout->keys.count + (layout->has_bounds ? 2 : 0)};
    results->fields = arena_alloc(&results->arena, names.count * sizeof *results->fields);
    results->field_places = arena_alloc(&results->arena, names.count * sizeof(size_t));
    for (size_t i = 0; i < names.count; i++) {
        int place = text_list_find(shared, names.items[i]);
        if (place < 0)
            return error_usage(error,
                               "-a: %s is outside any aggregate, and is no key, bound of a window "
                               "or earlier result; put it in one, as in last(%.*s)",
                               phrase_quoted(names.items[i]).text, SLICE_ARGS(names.items[i]));
        results->field_places[i] = (size_t)place;
    }
    return true;
}

bool results_lay_out(struct results *results, const struct groups *groups,
                     struct result_layout layout, struct error *error)
{
    struct text_list *names = &results->edits.set;
    struct arena *arena = &results->arena;
    results->groups = groups;
    results->written_edits = &results->edits;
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
    if (layout.partial)
        arena_append(arena, names, SLICE(PARTIAL_FIELD));
    for (size_t i = 0; !layout.partial && i < layout.formulas->count; i++)
        arena_append(arena, names, layout.formulas->items[i].name);
    if (layout.has_op)
        arena_append(arena, names, SLICE("_op"));
    if (!find_fields(results, error))
        return false;
    if (results->shown.has_increase)
        results->previous = arena_zeroed(arena, groups->spans.aggregates->size);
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
    if (results->previous)
        accumulator_clear(results->groups->spans.aggregates, results->previous);
    buffer_release(&results->text);
    buffer_release(&results->header);
    arena_release(&results->arena);
}

/* The key's latest readings before `start`: in its earlier spans, or else in those that are gone.
 */
static const struct accumulator *readings_before(struct results *results, const struct group *group,
                                                 int64_t start)
{
    const struct aggregates *shown = &results->shown;
    const struct accumulator *retired = group_readings(results->groups, group);
    struct span *span = group_span_before(group, start);
    if (!span)
        return retired;
    accumulator_clear(results->groups->spans.aggregates, results->previous);
    while (span && !accumulator_keep_latest(shown, results->previous, span_accumulator(span)))
        span = group_span_before(group, span->node.start);
    accumulator_keep_latest(shown, results->previous, retired);
    return results->previous;
}

static void fill_in_fields(struct results *results, struct bounds bounds)
{
    size_t key_count = results->layout.keys.count;
    for (size_t i = 0; i < results->layout.formulas->fields.count; i++) {
        size_t place = results->field_places[i];
        if (place < key_count) {
            results->fields[i] = results->values[place];
            continue;
        }
        struct time_style style = {.zone = results->context->time_style.zone};
        results->fields[i] = time_write(&style, place == key_count ? bounds.start : bounds.end,
                                        &results->bound_texts[place - key_count]);
    }
}

/* Adds the row's key and start to the error of a formula. */
static bool blame_row(const struct results *results, struct error *error)
{
    struct buffer row = {0};
    size_t count = results->layout.keys.count + results->layout.has_bounds;
    for (size_t i = 0; i < count; i++) {
        const struct value *value = &results->values[i];
        buffer_printf(&row, "%s%.*s is %s", i ? " and " : "",
                      SLICE_ARGS(results->edits.set.items[i]),
                      value_is_null(value) ? "null" : phrase_quoted(value_spelling(value)).text);
    }
    if (count)
        error_write_note(error, "where %s", buffer_text(&row));
    buffer_release(&row);
    return error_prefix(error, "-a: ");
}

static bool compute_outputs(struct results *results, const struct group *group,
                            struct bounds bounds, struct accumulator *accumulator,
                            struct value *outputs, struct error *error)
{
    struct formulas *formulas = results->layout.formulas;
    const struct accumulator *previous =
        results->shown.has_increase ? readings_before(results, group, bounds.start) : NULL;
    accumulator_results_after(&results->shown, accumulator, previous, formulas->calls,
                              &results->text);
    fill_in_fields(results, bounds);
    if (!formulas_evaluate(formulas, results->fields, outputs, error))
        return blame_row(results, error);
    return true;
}

/* The header changes if a later file has other types. */
static struct value write_partial(struct results *results, struct bounds bounds,
                                  struct accumulator *accumulator)
{
    const struct result_layout *layout = &results->layout;
    if (!results->header.size || results->matching_changes != layout->matching->changes) {
        results->matching_changes = layout->matching->changes;
        results->header.size = 0;
        partial_encode_header(layout->partial, layout->formulas, layout->matching,
                              &results->header);
    }
    partial_write(buffer_slice(&results->header), matching_has_types(layout->matching),
                  bounds.start, bounds.end, &results->shown, accumulator, &results->text);
    return value_of(VALUE_STRING, buffer_slice(&results->text));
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
        *value = write_partial(results, bounds, accumulator);
    } else if (!compute_outputs(results, group, bounds, accumulator, value, error)) {
        return false;
    }
    if (results->layout.has_op)
        results->values[results->edits.set.count - 1] =
            value_of(VALUE_STRING, (struct slice){&op, 1});
    return context_emit(results->context, results->sink,
                        &(struct row){.edits = results->written_edits, .values = results->values},
                        error);
}
