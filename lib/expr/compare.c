/* How values of unstated type compare: as numbers, as instants, as truths, as objects and arrays,
 * or else as text. */
#include "expr/tree.h"

#include "value/nested.h"
#include "value/time/digits.h"

enum time_result expr_time(const struct expr_call *call, size_t argument, int128 *time)
{
    struct time_format format = call->context->time_format;
    format.also_auto = true;
    if (expr_is_own_text(&call->arguments[argument]) && call->context->zone) {
        format.zone = call->context->zone;
        format.needs_zone = false;
    }
    int64_t near = 0;
    enum time_result result =
        time_parse(&format, &(struct time_cache){0}, &call->arguments[argument], &near);
    *time = near;
    if (result == TIME_UNBOUNDED)
        time_parse_exact(&format, &call->arguments[argument], time);
    return result == TIME_UNBOUNDED ? TIME_OK : result;
}

void expr_weigh_digits(const struct expr_call *call, size_t argument)
{
    const struct expr *operand = call->expr->operands[argument];
    if (operand->kind == EXPR_FIELD && !operand->suspicion->is_cleared)
        time_digits_weigh(&call->context->time_format, &call->arguments[argument],
                          operand->suspicion, DOUBT_WARNS_AT_END);
}

/* Values of one sort have met, so the equality could have held. */
static void clear_inequality(const struct expr_call *call)
{
    if (call->is_required && !call->expr->suspicion->is_cleared)
        doubts_refute(call->context->time_format.doubts, call->expr->suspicion);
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
    int128 times[2];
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
    expr_weigh_digits(call, !lead);
    clear_inequality(call);
    *order = COMPARE(times[0], times[1]);
    return COMPARED;
}

static bool are_equal_numbers(void *context, const struct value *a, const struct value *b)
{
    struct number left, right;
    (void)context;
    return a->type == VALUE_NUMBER && b->type == VALUE_NUMBER &&
           number_parse(a, &left) == NUMBER_OK && number_parse(b, &right) == NUMBER_OK &&
           exact_compare_numbers(&left, a, &right, b) == 0;
}

/* Beside an object or array, text that is JSON is one too. */
static int compare_texts(const struct expr_call *call)
{
    const struct value *values = call->arguments;
    struct arena *arena = call->context->arena;
    struct slice left = value_text(&values[0], arena), right = value_text(&values[1], arena);
    if (LIKELY(values[0].type != VALUE_NESTED && values[1].type != VALUE_NESTED))
        return slice_compare(left, right);
    if (nested_equal(left, right, are_equal_numbers, NULL))
        return 0;
    return slice_compare(nested_canonical(left, arena), nested_canonical(right, arena));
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
    bool by_spelling =
        for_equality && (expr_is_own_text(&values[0]) || expr_is_own_text(&values[1]) ||
                         !(has_number || both_cells));
    for (size_t i = 0; i < 2; i++)
        if (results[i] == NUMBER_AMBIGUOUS && (has_number || !for_equality))
            return number_read(&values[i], &numbers[i], call->error) || expr_blame(call, i);
    if (numeric[0] && numeric[1] && !by_spelling) {
        clear_inequality(call);
        *order = exact_compare_numbers(&numbers[0], &values[0], &numbers[1], &values[1]);
        return true;
    }
    if ((values[0].type == VALUE_BOOLEAN || values[1].type == VALUE_BOOLEAN) &&
        value_truth(&values[0]) >= 0 && value_truth(&values[1]) >= 0) {
        clear_inequality(call);
        *order = value_truth(&values[0]) - value_truth(&values[1]);
        return true;
    }
    if (!numeric[0] || !numeric[1]) {
        size_t lead = numeric[0] || (!numeric[1] && expr_is_own_text(&values[1]));
        enum attempt attempt = compare_times(call, lead, for_equality, order);
        if (attempt != NOT_APPLICABLE)
            return attempt == COMPARED;
        if (has_number && !for_equality)
            return number_read(&values[lead], &numbers[lead], call->error) ||
                   expr_blame(call, lead);
    }
    *order = compare_texts(call);
    if (!for_equality)
        return expr_check_text_order(call, numeric);
    if (!*order)
        clear_inequality(call);
    else if (UNLIKELY(call->is_required && !call->expr->suspicion->is_cleared))
        expr_weigh_inequality(call, numeric);
    return true;
}
