#include "expr/tree.h"

#include "value/record.h"
#include "value/time/digits.h"

const struct expr_function *expr_function_at(size_t index)
{
    static const struct expr_function *const families[] = {
        expr_arithmetic,  expr_arrays,   expr_calendar, expr_casts, expr_choices,       expr_like,
        expr_mathematics, expr_patterns, expr_texts,    expr_times, expr_time_patterns, NULL};
    for (size_t i = 0; families[i]; i++)
        for (const struct expr_function *row = families[i]; row->name; row++)
            if (index-- == 0)
                return row;
    return NULL;
}

const struct expr_function *expr_function_named(struct slice name)
{
    const struct expr_function *row;
    for (size_t i = 0; (row = expr_function_at(i)); i++)
        if (slice_equal_ignoring_case(name, slice_of(row->name)))
            break;
    return row;
}

void expr_offer_functions(struct nearest *nearest)
{
    const struct expr_function *row;
    for (size_t i = 0; (row = expr_function_at(i)); i++)
        if (!row->is_operator)
            nearest_offer(nearest, slice_of(row->name));
}

void expr_weigh_digits(const struct expr_call *call, size_t argument)
{
    const struct expr *operand = call->expr->operands[argument];
    if (operand->kind == EXPR_FIELD && !operand->suspicion->is_cleared)
        time_digits_weigh(&call->context->time_format, expr_argument(call, argument),
                          operand->suspicion, DOUBT_WARNS_AT_END);
}

void expr_doubt_zone(const struct expr_call *call, size_t argument, int128 time)
{
    static const char doubt[] =
        "%s is computed text, and so was read in the zone of --tz, not of --input-tz; to read it "
        "as a field would be read, use strptime(TEXT, PATTERN)";
    struct expr_context *context = call->context;
    struct time_format format = context->time_format;
    const struct expr *operand = call->expr->operands[argument];
    const struct value *value = &call->arguments[argument].value;
    bool has_both_zones = context->zone && !format.needs_zone;
    if (!has_both_zones || !context->doubts || !time_is_near(time))
        return;
    /* A constant, a date and the text of strftime are all meant in the zone of --tz. */
    if (operand->is_constant || value->size <= strlen("2026-03-02") ||
        expr_is_call(operand, "strftime"))
        return;
    int64_t seconds = floor_divide((int64_t)time, SECOND);
    if (zone_offset(context->zone, seconds) == zone_offset(format.zone, seconds) ||
        doubts_have(context->doubts, doubt))
        return;
    struct time_format strict = {.pattern = format.pattern, .also_auto = true, .needs_zone = true};
    if (time_parse(&strict, NULL, value, &(int64_t){0}) == TIME_NO_ZONE)
        doubts_raise(context->doubts, doubt, phrase_quoted(value_spelling(value)).text);
}

bool expr_blame(const struct expr_call *call, size_t argument)
{
    return expr_blame_field(call->expr->operands[argument], call->error);
}

bool expr_refuse(const struct expr_call *call, size_t argument, const char *complaint)
{
    value_error(expr_argument(call, argument), complaint, call->error);
    return expr_blame(call, argument);
}

bool expr_refuse_number(const struct expr_call *call, size_t argument)
{
    if (call->arguments[argument].form == TYPED_INTERVAL)
        return error_data(call->error, "an interval of months or years has no fixed number of "
                                       "seconds; add it to a time, or give it in days");
    number_read(expr_argument(call, argument), &(struct number){0}, call->error);
    return expr_blame(call, argument);
}

bool expr_refuse_time(const struct expr_call *call, size_t argument, enum time_result result)
{
    if (call->arguments[argument].form == TYPED_INTERVAL || call->arguments[argument].is_difference)
        return expr_refuse(call, argument, "is a length of time, and not a time; add it to one");
    time_explain(&call->context->time_format, expr_argument(call, argument), result, call->error);
    return expr_blame(call, argument);
}

bool expr_check_size(const struct expr_call *call, size_t size)
{
    if (size <= RECORD_MOST_BYTES)
        return true;
    return error_data(call->error, "the result of %s would be longer than the limit of %d MiB",
                      call->expr->function->name, RECORD_MOST_BYTES >> 20);
}

bool expr_read_exact(const struct expr_call *call, size_t argument, struct exact *exact)
{
    struct typed_value *typed = &call->arguments[argument];
    if (typed_read_number(typed) != NUMBER_OK)
        return expr_refuse_number(call, argument);
    *exact = exact_of_number(&typed->number, &typed->value);
    return true;
}

bool expr_read_whole(const struct expr_call *call, size_t argument, int64_t *whole)
{
    struct exact number = {0};
    if (!expr_read_exact(call, argument, &number))
        return false;
    if (number.scale != 0) {
        struct exact zero = exact_of(0, 0); /* Adding it writes out an exponent, as in 1e3. */
        exact_add(&number, &zero);
        exact_trim(&number, 0);
    }
    bool is_whole = !number.is_big && number.scale == 0 && decimal_is_small(number.small, 0);
    *whole = is_whole ? (int64_t)number.small : 0;
    exact_release(&number);
    if (!is_whole)
        return expr_refuse(call, argument, "is not a whole number of up to 18 digits; round it");
    return true;
}

bool expr_read_time(const struct expr_call *call, size_t argument, int128 *time)
{
    enum time_result result = expr_time(call, argument, time);
    if (result != TIME_OK)
        return expr_refuse_time(call, argument, result);
    if (!time_is_infinite(*time))
        expr_weigh_digits(call, argument);
    expr_weigh_zone(call, argument, *time);
    return true;
}
