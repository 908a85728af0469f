/* How values of unstated type compare: as numbers, as instants, as truths, or else as text. */
#include "expr/tree.h"

#include "value/exact.h"

/* Text that the expression itself spells or computes, as opposed to a field's. */
static bool is_own_text(const struct value *value)
{
    return value->type == VALUE_TEXT;
}

enum time_result expr_time(const struct expr_call *call, size_t argument, int64_t *time)
{
    struct time_format format = call->context->time_format;
    format.also_auto = true;
    if (is_own_text(&call->arguments[argument]) && call->context->zone) {
        format.zone = call->context->zone;
        format.needs_zone = false;
    }
    enum time_result result = time_parse(&format, NULL, &call->arguments[argument], time);
    return result == TIME_UNBOUNDED ? TIME_OK : result;
}

enum attempt {
    NOT_APPLICABLE,
    COMPARED,
    FAILED
};

/* `lead` is an argument that is not a number: only if it spells a time is the other read as one. */
static enum attempt compare_times(const struct expr_call *call, size_t lead, bool for_equality,
                                  int *order)
{
    int64_t times[2];
    enum time_result results[2];
    results[lead] = expr_time(call, lead, &times[lead]);
    if (results[lead] == TIME_UNREADABLE)
        return NOT_APPLICABLE;
    results[!lead] = expr_time(call, !lead, &times[!lead]);
    if (results[!lead] == TIME_UNREADABLE && for_equality)
        return NOT_APPLICABLE;
    for (size_t i = 0; i < 2; i++) {
        if (results[i] == TIME_OK)
            continue;
        time_explain(&call->context->time_format, &call->arguments[i], results[i], call->error);
        expr_blame(call, i);
        return FAILED;
    }
    *order = COMPARE(times[0], times[1]);
    return COMPARED;
}

bool expr_compare(const struct expr_call *call, bool for_equality, int *order)
{
    const struct value *values = call->arguments;
    struct number numbers[2];
    enum number_result results[2] = {number_parse(&values[0], &numbers[0]),
                                     number_parse(&values[1], &numbers[1])};
    bool numeric[2] = {results[0] == NUMBER_OK, results[1] == NUMBER_OK};
    bool has_number = values[0].type == VALUE_NUMBER || values[1].type == VALUE_NUMBER;
    bool both_cells = values[0].type == VALUE_CELL && values[1].type == VALUE_CELL;
    /* Equality with quoted text goes by spelling, so that zip = '007' does not match 7. */
    bool by_spelling = for_equality && (is_own_text(&values[0]) || is_own_text(&values[1]) ||
                                        !(has_number || both_cells));
    for (size_t i = 0; i < 2; i++)
        if (results[i] == NUMBER_AMBIGUOUS && (has_number || !for_equality))
            return number_read(&values[i], &numbers[i], call->error) || expr_blame(call, i);
    if (numeric[0] && numeric[1] && !by_spelling) {
        *order = exact_compare_numbers(&numbers[0], &values[0], &numbers[1], &values[1]);
        return true;
    }
    if ((values[0].type == VALUE_BOOLEAN || values[1].type == VALUE_BOOLEAN) &&
        value_truth(&values[0]) >= 0 && value_truth(&values[1]) >= 0) {
        *order = value_truth(&values[0]) - value_truth(&values[1]);
        return true;
    }
    if (!numeric[0] || !numeric[1]) {
        size_t lead = numeric[0] || (!numeric[1] && is_own_text(&values[1]));
        enum attempt attempt = compare_times(call, lead, for_equality, order);
        if (attempt != NOT_APPLICABLE)
            return attempt == COMPARED;
        if (has_number && !for_equality)
            return number_read(&values[lead], &numbers[lead], call->error) ||
                   expr_blame(call, lead);
    }
    *order = slice_compare(value_text(&values[0], call->context->arena),
                           value_text(&values[1], call->context->arena));
    return true;
}
