/* How values of unstated type compare. The ways are tried in this order: as numbers, as truths, as
 * instants, as objects and arrays, and last as text. Only the last two need a spelling. */
#include "expr/tree.h"

#include "value/nested.h"

/* Values of one sort have met, so the equality could have held. */
static void clear_inequality(const struct expr_call *call)
{
    if (call->is_required && !call->expr->suspicion->is_cleared)
        doubts_refute(call->context->time_format.doubts, call->expr->suspicion);
}

static bool has_type(const struct expr_call *call, enum value_type type)
{
    return call->arguments[0].value.type == type || call->arguments[1].value.type == type;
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
        if (results[i] != TIME_OK) {
            expr_refuse_time(call, i, results[i]);
            return FAILED;
        }
        expr_weigh_zone(call, i, times[i]);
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
    struct arena *arena = call->context->arena;
    struct slice left = expr_text(call, 0), right = expr_text(call, 1);
    if (LIKELY(!has_type(call, VALUE_NESTED)))
        return slice_compare(left, right);
    if (nested_equal(left, right, are_equal_numbers, NULL))
        return 0;
    return slice_compare(nested_canonical(left, arena), nested_canonical(right, arena));
}

/* Equality with quoted text goes by spelling, so that zip = '007' does not match 7. */
static bool is_equality_by_value(const struct expr_call *call)
{
    const struct typed_value *left = &call->arguments[0], *right = &call->arguments[1];
    if (typed_is_own_text(left) || typed_is_own_text(right))
        return false;
    return has_type(call, VALUE_NUMBER) ||
           (left->value.type == VALUE_CELL && right->value.type == VALUE_CELL);
}

static bool compare_truths(const struct expr_call *call, int *order)
{
    int left = typed_read_truth(&call->arguments[0], call->context);
    int right = typed_read_truth(&call->arguments[1], call->context);
    if (left < 0 || right < 0)
        return false;
    clear_inequality(call);
    *order = left - right;
    return true;
}

/* `as_number` is what came of reading each argument as a number. */
static bool compare_others(const struct expr_call *call, const enum number_result *as_number,
                           bool for_equality, int *order)
{
    bool numeric[2] = {as_number[0] == NUMBER_OK, as_number[1] == NUMBER_OK};
    bool has_number = has_type(call, VALUE_NUMBER);
    for (size_t i = 0; i < 2; i++) {
        bool has_months = call->arguments[i].form == TYPED_INTERVAL;
        if (has_months || (as_number[i] == NUMBER_AMBIGUOUS && (has_number || !for_equality)))
            return expr_refuse_number(call, i);
    }
    if (has_type(call, VALUE_BOOLEAN) && compare_truths(call, order))
        return true;
    if (!numeric[0] || !numeric[1]) {
        size_t lead = numeric[0] || (!numeric[1] && typed_is_own_text(&call->arguments[1]));
        enum attempt attempt = compare_times(call, lead, for_equality, order);
        if (attempt != NOT_APPLICABLE)
            return attempt == COMPARED;
        if (has_number && !for_equality)
            return expr_refuse_number(call, lead);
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

bool expr_compare(const struct expr_call *call, bool for_equality, int *order)
{
    struct typed_value *left = &call->arguments[0], *right = &call->arguments[1];
    enum number_result as_number[2] = {typed_read_number(left), typed_read_number(right)};
    bool are_numbers = as_number[0] == NUMBER_OK && as_number[1] == NUMBER_OK;
    if (!are_numbers || (for_equality && !is_equality_by_value(call)))
        return compare_others(call, as_number, for_equality, order);
    clear_inequality(call);
    *order = exact_compare_numbers(&left->number, &left->value, &right->number, &right->value);
    return true;
}
