/* Reads the calls of lag, lead, row_number and ewma. */
#include "ops/over/plan.h"
#include "value/real.h"

const char *const sequence_function_names[] = {"lag", "lead", "row_number", "ewma", NULL};

static bool read_constant(struct slice text, struct number *number, struct value *value)
{
    *value = value_of(VALUE_TEXT, text);
    return number_parse(value, number) == NUMBER_OK && !number->wide;
}

static bool read_distance(const struct own_call *given, struct sequence_call *call,
                          struct error *error)
{
    const char *name = sequence_function_names[call->function];
    if (given->arguments.count < 1 || given->arguments.count > 2)
        return error_usage(error,
                           "write %s(x) or %s(x, 2); for a default, write coalesce(%s(x), 0)", name,
                           name, name);
    struct number number = {.coefficient = 1};
    struct value value;
    bool is_read =
        given->arguments.count == 1 || read_constant(given->arguments.items[1], &number, &value);
    if (!is_read || number.scale || number.coefficient < 1)
        return error_usage(error, "the distance must be a whole number from 1");
    call->distance = (uint64_t)number.coefficient;
    return true;
}

static bool read_alpha(const struct own_call *given, struct sequence_call *call,
                       struct error *error)
{
    struct number number;
    struct value value;
    if (given->arguments.count == 2 && read_constant(given->arguments.items[1], &number, &value))
        real_of_number(&number, &value, false, &call->alpha);
    if (call->alpha > 0 && call->alpha <= 1)
        return true;
    return error_usage(error,
                       "write ewma(x, ALPHA), where ALPHA is the weight of the newest value: "
                       "a number above 0, and at most 1");
}

static bool check_lead(const struct over_plan *plan, struct error *error)
{
    if (plan->has_right)
        return error_usage(error, "with -w it would read what is not known yet; to look ahead on "
                                  "purpose, use easof-join --direction forward");
    if (plan->config->watermark.delay.given)
        return error_usage(error, "a key's next record may never come, so it cannot stream; leave "
                                  "out --delay");
    return true;
}

static bool read_call(const struct over_plan *plan, const struct own_call *given,
                      struct sequence_call *call, struct error *error)
{
    *call = (struct sequence_call){.function = (enum sequence_function)given->function};
    if (given->filter.size)
        return error_usage(error, "only an aggregate takes a filter; for the last record that met "
                                  "a condition, use last(x) filter (where ...) with --strict");
    switch (call->function) {
    case CALL_LAG:
        return read_distance(given, call, error);
    case CALL_LEAD:
        return check_lead(plan, error) && read_distance(given, call, error);
    case CALL_EWMA:
        return read_alpha(given, call, error);
    default:
        if (given->arguments.count)
            return error_usage(error, "it takes no argument");
        return true;
    }
}

bool over_read_calls(struct over_plan *plan, struct error *error)
{
    const struct formulas *formulas = &plan->formulas;
    plan->call_count = formulas->own_call_count;
    plan->calls = arena_alloc(&plan->context->arena, plan->call_count * sizeof *plan->calls);
    for (size_t i = 0; i < plan->call_count; i++)
        if (!read_call(plan, &formulas->own_calls[i], &plan->calls[i], error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(formulas->own_calls[i].text));
    return true;
}

void over_request_calls(struct over_plan *plan)
{
    struct request *request = context_request(plan->context, plan->fact_input);
    for (size_t i = 0; i < plan->call_count; i++) {
        struct sequence_call *call = &plan->calls[i];
        if (call->function == CALL_ROW_NUMBER)
            continue;
        struct slice argument = plan->formulas.own_calls[i].arguments.items[0];
        enum column_type type = call->function == CALL_EWMA ? COLUMN_NUMBER : COLUMN_VALUE;
        call->slot = plan->cell_count++;
        plan->columns[call->slot] = request_expression(request, argument, argument, type);
    }
}
