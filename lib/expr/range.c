/* What an expression can come to, given only the range of each field. Values compare by what they
 * spell, so a range is used only where the constant beside it settles how they would. */
#include "expr/tree.h"

#include "value/exact.h"

enum {
    CAN_BE_TRUE = 1,
    CAN_BE_FALSE = 2,
    CAN_BE_EITHER = 3,
    ANY_ORDER = WHEN_LESS | WHEN_EQUAL | WHEN_GREATER
};

struct knowledge {
    struct expr_context *context;
    const struct expr_range *ranges;
    struct error ignored;
};

static bool is_constant(const struct expr *expr, const struct expr_range *ranges)
{
    for (size_t i = 0; i < expr->count; i++)
        if (!is_constant(expr->operands[i], ranges))
            return false;
    return expr->kind != EXPR_FIELD || ranges[expr->field].kind == RANGE_EXACT;
}

/* Evaluates the operands that are constant. False unless just one varies and none is null. */
static bool set_constants(struct knowledge *known, const struct expr_call *call, size_t *varying)
{
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++) {
        const struct expr *operand = call->expr->operands[i];
        if (!is_constant(operand, known->ranges)) {
            *varying = i;
            count++;
        } else if (!expr_compute(operand, known->context, &call->arguments[i], &known->ignored) ||
                   typed_is_null(&call->arguments[i])) {
            return false;
        }
    }
    return count == 1;
}

static struct expr_range range_of(struct knowledge *known, const struct expr *expr)
{
    if (expr->kind == EXPR_FIELD)
        return known->ranges[expr->field];
    if (expr->kind != EXPR_CALL || !expr->function->range)
        return (struct expr_range){0};
    struct typed_value arguments[EXPR_MOST_ARGUMENTS];
    struct expr_call call = {.expr = expr,
                             .context = known->context,
                             .arguments = arguments,
                             .count = expr->count,
                             .error = &known->ignored};
    size_t varying = 0;
    if (!set_constants(known, &call, &varying))
        return (struct expr_range){0};
    struct expr_range range = range_of(known, expr->operands[varying]);
    range.test = NULL; /* It is of the field's own values. */
    return expr->function->range(&call, varying, &range);
}

/* A column of text that holds times, or numbers, is read so that mismatch.c gets to see it. */
static bool is_plain_text(const struct expr_call *call, bool for_equality)
{
    int128 time;
    if (typed_read_number(&call->arguments[0]) == NUMBER_OK)
        return for_equality;
    return expr_time(call, 0, &time) == TIME_UNREADABLE;
}

/* False unless every value in the range would be compared with the constant as its bound is. */
static bool compare_bound(struct knowledge *known, const struct expr_range *range,
                          struct value bound, struct value constant, bool for_equality, int *order)
{
    if (value_is_null(&bound))
        return false;
    struct typed_value pair[2];
    typed_set_value(&pair[0], bound);
    typed_set_value(&pair[1], constant);
    struct expr_call call = {.context = known->context, .arguments = pair, .count = 2};
    int128 times[2];
    bool is_number = typed_read_number(&pair[1]) == NUMBER_OK;
    enum time_result as_time = expr_time(&call, 1, &times[1]);
    if (range->kind == RANGE_NUMBERS) {
        if (!is_number || typed_read_number(&pair[0]) != NUMBER_OK)
            return false;
        *order = exact_compare_numbers(&pair[0].number, &bound, &pair[1].number, &constant);
        return true;
    }
    if (range->kind == RANGE_TIMES) {
        /* Beside any other constant, a value that is not a time is ordered as text. */
        bool insists = constant.type == (is_number ? VALUE_NUMBER : VALUE_TEXT);
        if (as_time != TIME_OK || !(for_equality || insists) ||
            expr_time(&call, 0, &times[0]) != TIME_OK)
            return false;
        *order = COMPARE(times[0], times[1]);
        return true;
    }
    bool compares_as_text =
        constant.type == VALUE_TEXT && as_time == TIME_UNREADABLE && (for_equality || !is_number);
    if (range->kind != RANGE_TEXTS || !compares_as_text || !is_plain_text(&call, for_equality))
        return false;
    *order = slice_compare(expr_text(&call, 0), value_spelling(&constant));
    return true;
}

/* The ways in which the values of `varying` can stand to `fixed`; none if that is null. */
static int orders_of(struct knowledge *known, const struct expr *varying, const struct expr *fixed,
                     bool for_equality)
{
    struct value constant;
    int orders = ANY_ORDER, order;
    if (!is_constant(fixed, known->ranges) ||
        !expr_evaluate(fixed, known->context, &constant, &known->ignored))
        return orders;
    if (value_is_null(&constant))
        return 0;
    struct expr_range range = range_of(known, varying);
    if (compare_bound(known, &range, range.least, constant, for_equality, &order) && order >= 0)
        orders &= order ? WHEN_GREATER : ~WHEN_LESS;
    if (compare_bound(known, &range, range.most, constant, for_equality, &order) && order <= 0 &&
        !(range.kind == RANGE_TEXTS &&
          slice_starts_with(value_spelling(&constant),
                            value_text(&range.most, known->context->arena))))
        orders &= order ? WHEN_LESS : ~WHEN_GREATER;
    if (for_equality && range.test &&
        compare_bound(known, &range, constant, constant, true, &order) &&
        !range.test->may_have(range.test, &constant, &known->context->time_format))
        orders &= ~WHEN_EQUAL;
    /* Equality may go by spelling, and a range of numbers may leave out NaN. */
    return for_equality ? orders | WHEN_LESS | WHEN_GREATER : orders;
}

static int outcomes_of_comparison(struct knowledge *known, const struct expr *left,
                                  const struct expr *right, int wanted)
{
    bool for_equality = outcomes_are_of_equality(wanted);
    bool swaps = is_constant(left, known->ranges);
    if (swaps)
        wanted = (wanted & WHEN_EQUAL) | (wanted & WHEN_LESS ? WHEN_GREATER : 0) |
                 (wanted & WHEN_GREATER ? WHEN_LESS : 0);
    int orders = orders_of(known, swaps ? right : left, swaps ? left : right, for_equality);
    return (orders & wanted ? CAN_BE_TRUE : 0) | (orders & ~wanted ? CAN_BE_FALSE : 0);
}

static int outcomes_of_constant(struct knowledge *known, const struct expr *expr)
{
    struct value value;
    if (!expr_evaluate(expr, known->context, &value, &known->ignored))
        return CAN_BE_EITHER;
    if (value_is_null(&value))
        return 0;
    int truth = value_truth(&value);
    if (truth < 0)
        return CAN_BE_EITHER;
    return truth ? CAN_BE_TRUE : CAN_BE_FALSE;
}

/* Which of true and false a condition can be. One that is always null can be neither. */
static int outcomes_of(struct knowledge *known, const struct expr *expr)
{
    if (is_constant(expr, known->ranges))
        return outcomes_of_constant(known, expr);
    int in_any = 0, in_all = CAN_BE_EITHER;
    switch (expr->kind) {
    case EXPR_NOT:
        in_any = outcomes_of(known, expr->operands[0]);
        return (in_any & CAN_BE_TRUE ? CAN_BE_FALSE : 0) |
               (in_any & CAN_BE_FALSE ? CAN_BE_TRUE : 0);
    case EXPR_IS_NULL:
        return range_of(known, expr->operands[0]).has_no_nulls ? CAN_BE_FALSE : CAN_BE_EITHER;
    case EXPR_COMPARE:
        return outcomes_of_comparison(known, expr->operands[0], expr->operands[1], expr->outcomes);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_IN:
        for (size_t i = expr->kind == EXPR_IN; i < expr->count; i++) {
            int outcomes = expr->kind == EXPR_IN
                               ? outcomes_of_comparison(known, expr->operands[0], expr->operands[i],
                                                        WHEN_EQUAL)
                               : outcomes_of(known, expr->operands[i]);
            in_any |= outcomes;
            in_all &= outcomes;
        }
        return expr->kind == EXPR_AND ? (in_all & CAN_BE_TRUE) | (in_any & CAN_BE_FALSE)
                                      : (in_any & CAN_BE_TRUE) | (in_all & CAN_BE_FALSE);
    default:
        return CAN_BE_EITHER;
    }
}

bool expr_may_hold(const struct expr *expr, struct expr_context *context,
                   const struct expr_range *ranges)
{
    struct knowledge known = {.context = context, .ranges = ranges};
    return outcomes_of(&known, expr) & CAN_BE_TRUE;
}
