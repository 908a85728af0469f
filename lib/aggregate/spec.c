/* Parses `-a`, and lays out the accumulator. */
#include "aggregate/state.h"

#include "base/nearest.h"
#include "base/utf8.h"

static const struct aggregate_function functions[] = {
    {"count", &count_state, write_count, NULL},
    {"sum", &sum_state, write_sum, NULL},
    {"min", &least_state, write_choice, NULL},
    {"max", &greatest_state, write_choice, NULL},
    {"mean", &sum_state, write_mean, NULL},
    {"stddev", &squares_state, write_deviation, NULL},
    {"first", &first_state, write_choice, NULL},
    {"last", &last_state, write_choice, NULL},
    {"distinct", &distinct_state, write_distinct, write_sorted_distinct},
    {"median", &numbers_state, write_percentile, write_sorted_percentile},
    {"collect", &collect_state, write_collected, NULL},
};

static const struct aggregate_function percentile = {.name = "pNN",
                                                     .type = &numbers_state,
                                                     .write = write_percentile,
                                                     .write_sorted = write_sorted_percentile};

static bool find_function(struct aggregate *aggregate, struct error *error)
{
    struct slice name = aggregate->function_name;
    aggregate->percent = (struct number){.coefficient = 50};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (slice_equal(name, slice_of(functions[i].name))) {
            aggregate->function = &functions[i];
            return true;
        }
    }
    aggregate->function = &percentile;
    if (name.size > 1 && name.data[0] == 'p' && is_digit(name.data[1])) {
        struct value digits = value_of(VALUE_TEXT, slice_from(name, 1));
        struct number *percent = &aggregate->percent;
        bool read = number_parse(&digits, percent) == NUMBER_OK && !percent->wide &&
                    percent->scale >= 0 && percent->scale <= 9;
        if (!read || percent->coefficient > 100 * number_powers_of_ten[percent->scale])
            return error_usage(error,
                               "%s is not a percentile from p0 to p100, such as p95 or p99.9",
                               phrase_quoted(name).text);
        return true;
    }
    return error_usage(error,
                       "unknown function %s; use count, sum, min, max, mean, stddev, first, last, "
                       "distinct, median, pNN or collect, as in sum:amount",
                       phrase_quoted(name).text);
}

static bool parse_spec(struct aggregates *aggregates, struct slice spec,
                       struct aggregate *aggregate, struct error *error)
{
    const char *colon = memchr(spec.data, ':', spec.size),
               *head_end = colon ? colon : slice_end(spec);
    const char *equals = memrchr(spec.data, '=', (size_t)(head_end - spec.data));
    aggregate->name = slice_trim(slice_between(spec.data, equals ? equals : spec.data));
    aggregate->function_name = slice_trim(slice_between(equals ? equals + 1 : spec.data, head_end));
    aggregate->field = slice_trim(slice_between(head_end + (colon != NULL), slice_end(spec)));
    if (!find_function(aggregate, error))
        return false;
    bool counts = aggregate->function->type == &count_state;
    if (counts && slice_equal(aggregate->field, SLICE("*")))
        aggregate->field.size = 0;
    if (!counts && !aggregate->field.size)
        return error_usage(error, "%.*s needs a field, as in %.*s:amount",
                           SLICE_ARGS(aggregate->function_name),
                           SLICE_ARGS(aggregate->function_name));
    aggregate->is_named = aggregate->name.size;
    if (!aggregate->is_named) {
        struct buffer name = {0};
        buffer_printf(&name, "%.*s%s%.*s", SLICE_ARGS(aggregate->field),
                      aggregate->field.size ? "_" : "", SLICE_ARGS(aggregate->function_name));
        aggregate->name = arena_copy(&aggregates->arena, buffer_slice(&name));
        buffer_release(&name);
    }
    return utf8_valid(spec) || error_usage(error, "%s is not UTF-8", phrase_quoted(spec).text);
}

bool aggregates_can_answer(const struct aggregates *aggregates, struct aggregate *aggregate)
{
    for (aggregate->state = 0; aggregate->state < aggregates->state_count; aggregate->state++) {
        const struct aggregate_state *state = &aggregates->states[aggregate->state];
        if (state->type == aggregate->function->type && slice_equal(state->field, aggregate->field))
            return true;
    }
    return !aggregate->field.size;
}

static size_t add_state(struct aggregates *aggregates, const struct state_type *type,
                        struct slice field)
{
    aggregates->states[aggregates->state_count] = (struct aggregate_state){
        .type = type, .add = type->add, .field = field, .offset = aggregates->size};
    aggregates->size += type->size + (type->keeps_values ? sizeof(void *) : 0);
    aggregates->needs_check |= type->column_type == COLUMN_ORDERED;
    aggregates->keeps_values |= type->keeps_values;
    return aggregates->state_count++;
}

bool aggregates_parse(struct aggregates *aggregates, struct text_list specs, struct error *error)
{
    aggregates->items = arena_zeroed(&aggregates->arena, specs.count * sizeof *aggregates->items);
    aggregates->states = arena_zeroed(&aggregates->arena, specs.count * sizeof *aggregates->states);
    aggregates->size = sizeof(struct accumulator);
    for (; aggregates->count < specs.count; aggregates->count++) {
        struct aggregate *aggregate = &aggregates->items[aggregates->count];
        if (!parse_spec(aggregates, arena_copy(&aggregates->arena, specs.items[aggregates->count]),
                        aggregate, error))
            return false;
        if (!aggregates_can_answer(aggregates, aggregate))
            aggregate->state = add_state(aggregates, aggregate->function->type, aggregate->field);
    }
    return true;
}

void aggregates_request(struct aggregates *aggregates, struct request *request)
{
    for (struct aggregate_state *state = aggregates->states;
         state < aggregates->states + aggregates->state_count; state++)
        state->column = request_column(
            request, (struct column){state->field, state->type->column_type, NEED_EXPECTED});
}

void aggregates_release(struct aggregates *aggregates)
{
    value_store_close(aggregates->store);
    arena_release(&aggregates->arena);
}

struct text_list aggregates_describe(const struct aggregates *aggregates, struct arena *arena)
{
    struct text_list specs = {0};
    struct buffer spec = {0};
    for (const struct aggregate *item = aggregates->items;
         item < aggregates->items + aggregates->count; item++) {
        spec.size = 0;
        if (!slice_count(item->name, ':')) /* Such a name can only be the default. */
            buffer_printf(&spec, "%.*s=", SLICE_ARGS(item->name));
        buffer_printf(&spec, "%.*s:%.*s", SLICE_ARGS(item->function_name), SLICE_ARGS(item->field));
        arena_append(arena, &specs, arena_copy(arena, buffer_slice(&spec)));
    }
    buffer_release(&spec);
    return specs;
}

bool aggregate_masks(struct slice function_name)
{
    return slice_equal(function_name, SLICE("count")) ||
           slice_equal(function_name, SLICE("distinct"));
}
