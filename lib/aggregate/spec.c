#include "aggregate/spec.h"

#include "base/text/utf8.h"
#include "expr/token.h"

static const struct aggregate_function functions[] = {
    {"count", &count_state, write_count, NULL, TAKES_VALUE, RESULT_IS_COUNT},
    {"sum", &sum_state, write_sum, NULL, TAKES_VALUE, RESULT_IS_SUM},
    {"min", &least_state, write_choice, NULL, TAKES_VALUE, RESULT_IS_VALUE},
    {"max", &greatest_state, write_choice, NULL, TAKES_VALUE, RESULT_IS_VALUE},
    {"mean", &sum_state, write_mean, NULL, TAKES_VALUE, RESULT_IS_REAL},
    {"avg", &sum_state, write_mean, NULL, TAKES_VALUE, RESULT_IS_REAL},
    {"stddev", &squares_state, write_deviation, NULL, TAKES_VALUE, RESULT_IS_REAL},
    {"first", &first_state, write_choice, NULL, TAKES_VALUE, RESULT_IS_VALUE},
    {"last", &last_state, write_choice, NULL, TAKES_VALUE, RESULT_IS_VALUE},
    {"distinct", &distinct_state, write_distinct, write_sorted_distinct, TAKES_VALUE,
     RESULT_IS_COUNT},
    {"median", &numbers_state, write_percentile, write_sorted_percentile, TAKES_VALUE,
     RESULT_IS_REAL},
    {"collect", &collect_state, write_collected, NULL, TAKES_VALUE, RESULT_IS_ARRAY},
    {"quantile_cont", &numbers_state, write_percentile, write_sorted_percentile, TAKES_FRACTION,
     RESULT_IS_REAL},
    {"arg_min", &arg_min_state, write_carried, NULL, TAKES_ORDER, RESULT_IS_VALUE},
    {"arg_max", &arg_max_state, write_carried, NULL, TAKES_ORDER, RESULT_IS_VALUE},
    {"bool_and", &truths_state, write_all_true, NULL, TAKES_TRUTH, RESULT_IS_TRUTH},
    {"bool_or", &truths_state, write_any_true, NULL, TAKES_TRUTH, RESULT_IS_TRUTH},
    {"approx_count_distinct", &distinct_sketch_state, write_approximate_distinct, NULL, TAKES_VALUE,
     RESULT_IS_COUNT},
    {"approx_quantile", &quantile_sketch_state, write_approximate_quantile, NULL, TAKES_FRACTION,
     RESULT_IS_REAL},
    {"increase", &readings_state, write_increase, write_sorted_increase, TAKES_VALUE,
     RESULT_IS_SUM},
};

static const struct aggregate_function percentile = {.name = "pNN",
                                                     .type = &numbers_state,
                                                     .write = write_percentile,
                                                     .write_sorted = write_sorted_percentile};

const struct aggregate_function *spec_function_named(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (slice_equal(name, slice_of(functions[i].name)))
            return &functions[i];
    return name.size > 1 && name.data[0] == 'p' && is_digit(name.data[1]) ? &percentile : NULL;
}

bool spec_find_function(struct aggregate *aggregate, struct error *error)
{
    struct slice name = aggregate->function_name;
    aggregate->percent = (struct number){.coefficient = 50};
    aggregate->function = spec_function_named(name);
    if (!aggregate->function)
        return error_usage(error,
                           "unknown function %s; use one as in sum:amount or total=sum(amount), "
                           "of " SPEC_FUNCTIONS,
                           phrase_quoted(name).text);
    if (aggregate->function != &percentile)
        return true;
    struct value digits = value_of(VALUE_TEXT, slice_from(name, 1));
    struct number *percent = &aggregate->percent;
    bool read = number_parse(&digits, percent) == NUMBER_OK && !percent->wide &&
                percent->scale >= 0 && percent->scale <= 9;
    if (!read || percent->coefficient > 100 * number_powers_of_ten[percent->scale])
        return error_usage(error, "%s is not a percentile from p0 to p100, such as p95 or p99.9",
                           phrase_quoted(name).text);
    return true;
}

struct slice spec_default_name(const struct aggregate *aggregate, struct arena *arena)
{
    struct buffer text = {0};
    buffer_printf(&text, "%.*s%s%.*s", SLICE_ARGS(aggregate->field),
                  aggregate->field.size ? "_" : "", SLICE_ARGS(aggregate->function_name));
    struct slice name = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return name;
}

static bool refuse_short_form(const struct aggregate *aggregate, struct error *error)
{
    const struct aggregate_function *function = aggregate->function;
    const char *arguments = "status = 200";
    if (function->takes == TAKES_FRACTION)
        arguments = "amount, 0.9";
    else if (function->takes == TAKES_ORDER)
        arguments = "page, amount";
    return error_usage(error, "%s is written as a call, as in 'NAME=%s(%s)'", function->name,
                       function->name, arguments);
}

bool spec_parse(struct slice spec, struct aggregate *aggregate, struct arena *arena,
                struct error *error)
{
    const char *colon = memchr(spec.data, ':', spec.size),
               *head_end = colon ? colon : slice_end(spec);
    const char *equals = memrchr(spec.data, '=', (size_t)(head_end - spec.data));
    *aggregate = (struct aggregate){
        .name = slice_trim(slice_between(spec.data, equals ? equals : spec.data)),
        .function_name = slice_trim(slice_between(equals ? equals + 1 : spec.data, head_end)),
        .field = slice_trim(slice_between(head_end + (colon != NULL), slice_end(spec)))};
    if (!spec_find_function(aggregate, error))
        return false;
    if (aggregate->function->takes != TAKES_VALUE)
        return refuse_short_form(aggregate, error);
    bool counts = aggregate->function->type == &count_state;
    if (counts && slice_equal(aggregate->field, SLICE("*")))
        aggregate->field.size = 0;
    if (!counts && !aggregate->field.size)
        return error_usage(error, "%.*s needs a field, as in %.*s:amount",
                           SLICE_ARGS(aggregate->function_name),
                           SLICE_ARGS(aggregate->function_name));
    aggregate->is_named = aggregate->name.size;
    if (!aggregate->is_named)
        aggregate->name = spec_default_name(aggregate, arena);
    if (!utf8_valid(spec))
        return error_usage(error, "%s is not UTF-8", phrase_quoted(spec).text);
    return true;
}

/* Whether two expressions differ in nothing but their blanks. */
static bool has_same_tokens(struct slice a, struct slice b)
{
    if (!a.size || !b.size)
        return a.size == b.size;
    struct arena arena = {0};
    struct token of_a = token_read(a, &arena), of_b = token_read(b, &arena);
    while (of_a.kind != TOKEN_END && of_a.kind == of_b.kind && slice_equal(of_a.text, of_b.text)) {
        of_a = token_read(slice_between(of_a.end, slice_end(a)), &arena);
        of_b = token_read(slice_between(of_b.end, slice_end(b)), &arena);
    }
    arena_release(&arena);
    return of_a.kind == TOKEN_END && of_b.kind == TOKEN_END;
}

/* Stored accumulators have a state for each call that no earlier state serves, so what this
 * accepts is part of their format. */
static bool serves(const struct aggregate_state *state, const struct aggregate *aggregate)
{
    const struct computed_argument *held = &state->computed, *wanted = &aggregate->computed;
    if (state->type != aggregate->function->type)
        return false;
    if (!held->expression.size && !wanted->expression.size)
        return slice_equal(state->field, aggregate->field);
    return has_same_tokens(held->expression, wanted->expression) &&
           has_same_tokens(held->carried, wanted->carried);
}

bool aggregates_can_answer(const struct aggregates *aggregates, struct aggregate *aggregate)
{
    for (aggregate->state = 0; aggregate->state < aggregates->state_count; aggregate->state++)
        if (serves(&aggregates->states[aggregate->state], aggregate))
            return true;
    return !aggregate->field.size;
}

static size_t add_state(struct aggregates *aggregates, const struct aggregate *aggregate)
{
    const struct state_type *type = aggregate->function->type;
    aggregates->states[aggregates->state_count] =
        (struct aggregate_state){.type = type,
                                 .add = type->add,
                                 .field = aggregate->field,
                                 .computed = aggregate->computed,
                                 .offset = aggregates->size};
    aggregates->size += type->size + (type->keeps_values ? sizeof(void *) : 0);
    aggregates->needs_check |= type->column_type == COLUMN_ORDERED;
    aggregates->keeps_values |= type->keeps_values;
    aggregates->has_distinct |= type == &distinct_state;
    aggregates->has_increase |= type == &readings_state;
    return aggregates->state_count++;
}

void spec_lay_out(struct aggregates *aggregates, const struct aggregate *items, size_t count)
{
    aggregates->items = arena_zeroed(&aggregates->arena, count * sizeof *aggregates->items);
    aggregates->states = arena_zeroed(&aggregates->arena, count * sizeof *aggregates->states);
    aggregates->size = sizeof(struct accumulator);
    for (; aggregates->count < count; aggregates->count++) {
        struct aggregate *aggregate = &aggregates->items[aggregates->count];
        *aggregate = items[aggregates->count];
        if (!aggregates_can_answer(aggregates, aggregate))
            aggregate->state = add_state(aggregates, aggregate);
    }
}

bool aggregates_parse(struct aggregates *aggregates, struct text_list specs, struct error *error)
{
    struct arena *arena = &aggregates->arena;
    struct aggregate *items = arena_alloc(arena, specs.count * sizeof *items);
    for (size_t i = 0; i < specs.count; i++)
        if (!spec_parse(arena_copy(arena, specs.items[i]), &items[i], arena, error))
            return false;
    spec_lay_out(aggregates, items, specs.count);
    return true;
}

static void note_read_spellings(const struct aggregates *aggregates, struct request *request)
{
    for (size_t i = 0; i < aggregates->state_count; i++) {
        const struct aggregate_state *state = &aggregates->states[i];
        bool reads_bytes = state->type->column_type != COLUMN_NUMBER && state->type != &count_state;
        if (reads_bytes && state->column + 1 < 32)
            request->read_spellings |= (state->computed.carried.size ? 3U : 1U) << state->column;
    }
}

void aggregates_request(struct aggregates *aggregates, struct request *request)
{
    for (struct aggregate_state *state = aggregates->states;
         state < aggregates->states + aggregates->state_count; state++) {
        const struct computed_argument *computed = &state->computed;
        enum column_type type = state->type->column_type;
        if (!computed->expression.size) {
            state->column =
                request_column(request, (struct column){state->field, type, NEED_EXPECTED});
            continue;
        }
        state->column = request_expression(request, computed->expression, state->field, type);
        if (computed->carried.size)
            request_expression(request, computed->carried, state->field, COLUMN_VALUE);
    }
    note_read_spellings(aggregates, request);
}

void aggregates_release(struct aggregates *aggregates)
{
    value_store_close(aggregates->store);
    arena_release(&aggregates->arena);
}

bool aggregate_is_distinct(struct slice function_name)
{
    return slice_equal(function_name, SLICE("distinct")) ||
           slice_equal(function_name, SLICE("approx_count_distinct"));
}

bool aggregate_masks(struct slice function_name)
{
    return slice_equal(function_name, SLICE("count")) || aggregate_is_distinct(function_name);
}
