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

void expr_split(const struct expr *expr, void (*visit)(void *context, const struct expr *part),
                void *context)
{
    if (expr->kind != EXPR_AND)
        visit(context, expr);
    for (size_t i = 0; expr->kind == EXPR_AND && i < expr->count; i++)
        expr_split(expr->operands[i], visit, context);
}

void expr_mark_fields(const struct expr *expr, bool *used)
{
    if (expr->kind == EXPR_FIELD)
        used[expr->index] = true;
    for (size_t i = 0; i < expr->count; i++)
        expr_mark_fields(expr->operands[i], used);
}

static bool is_constant(const struct expr *expr, const struct expr_range *ranges)
{
    for (size_t i = 0; i < expr->count; i++)
        if (!is_constant(expr->operands[i], ranges))
            return false;
    return expr->kind != EXPR_FIELD || ranges[expr->index].kind == RANGE_EXACT;
}

/* A bound for the dates of times that lie on one `side` of this: 1 after, and -1 before. There is
 * none next to a change of the clocks, which may go back across midnight. */
static struct value date_of(struct knowledge *known, const struct expr *expr, struct value time,
                            int side)
{
    struct expr_call call = {expr, known->context, {time}, 1, .error = &known->ignored};
    struct zone *zone = known->context->zone;
    struct value date;
    int128 instant;
    if (value_is_null(&time) || expr_time(&call, 0, &instant) != TIME_OK || !time_is_near(instant))
        return value_null();
    int64_t seconds = floor_divide((int64_t)instant, SECOND);
    if (zone_offset(zone, seconds) != zone_offset(zone, seconds + side * SECONDS_PER_DAY))
        return value_null();
    return expr->function->apply(&call, &date) ? date : value_null();
}

static struct expr_range range_of(struct knowledge *known, const struct expr *expr)
{
    if (expr->kind == EXPR_FIELD)
        return known->ranges[expr->index];
    if (expr->kind != EXPR_CALL || strcmp(expr->function->name, "date") != 0)
        return (struct expr_range){0};
    struct expr_range times = range_of(known, expr->operands[0]);
    if (times.kind != RANGE_TIMES)
        return (struct expr_range){0};
    return (struct expr_range){RANGE_TIMES, date_of(known, expr, times.least, 1),
                               date_of(known, expr, times.most, -1), times.has_no_nulls};
}

/* A column of text that holds times, or numbers, is read so that mismatch.c gets to see it. */
static bool is_plain_text(const struct expr_call *call, bool for_equality)
{
    struct number number;
    int128 time;
    if (number_parse(&call->arguments[0], &number) == NUMBER_OK)
        return for_equality;
    return expr_time(call, 0, &time) == TIME_UNREADABLE;
}

/* False unless every value in the range would be compared with the constant as its bound is. */
static bool compare_bound(struct knowledge *known, const struct expr_range *range,
                          struct value bound, struct value constant, bool for_equality, int *order)
{
    struct expr_call call = {.context = known->context, .arguments = {bound, constant}, .count = 2};
    struct number numbers[2];
    int128 times[2];
    if (value_is_null(&bound))
        return false;
    bool is_number = number_parse(&constant, &numbers[1]) == NUMBER_OK;
    enum time_result as_time = expr_time(&call, 1, &times[1]);
    /* Beside any other constant, a value that is not a time is ordered as text. */
    bool insists = constant.type == (is_number ? VALUE_NUMBER : VALUE_TEXT);
    if (range->kind == RANGE_NUMBERS && is_number && number_parse(&bound, &numbers[0]) == NUMBER_OK)
        *order = exact_compare_numbers(&numbers[0], &bound, &numbers[1], &constant);
    else if (range->kind == RANGE_TIMES && as_time == TIME_OK && (for_equality || insists) &&
             expr_time(&call, 0, &times[0]) == TIME_OK)
        *order = COMPARE(times[0], times[1]);
    else if (range->kind == RANGE_TEXTS && constant.type == VALUE_TEXT &&
             as_time == TIME_UNREADABLE && (for_equality || !is_number) &&
             is_plain_text(&call, for_equality))
        *order =
            slice_compare(value_text(&bound, known->context->arena), value_spelling(&constant));
    else
        return false;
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
    /* Equality may go by spelling, and a range of numbers may leave out NaN. */
    return for_equality ? orders | WHEN_LESS | WHEN_GREATER : orders;
}

static int outcomes_of_comparison(struct knowledge *known, const struct expr *left,
                                  const struct expr *right, int wanted)
{
    bool for_equality = !(wanted & WHEN_LESS) == !(wanted & WHEN_GREATER),
         swaps = is_constant(left, known->ranges);
    if (swaps)
        wanted = (wanted & WHEN_EQUAL) | (wanted & WHEN_LESS ? WHEN_GREATER : 0) |
                 (wanted & WHEN_GREATER ? WHEN_LESS : 0);
    int orders = orders_of(known, swaps ? right : left, swaps ? left : right, for_equality);
    return (orders & wanted ? CAN_BE_TRUE : 0) | (orders & ~wanted ? CAN_BE_FALSE : 0);
}

static int outcomes_of(struct knowledge *known, const struct expr *expr)
{
    struct value value;
    if (is_constant(expr, known->ranges))
        return !expr_evaluate(expr, known->context, &value, &known->ignored) ? CAN_BE_EITHER
               : value_is_null(&value)                                       ? 0
               : value_truth(&value) < 0                                     ? CAN_BE_EITHER
               : value_truth(&value)                                         ? CAN_BE_TRUE
                                                                             : CAN_BE_FALSE;
    int in_any = 0, in_all = CAN_BE_EITHER;
    switch (expr->kind) {
    case EXPR_NOT:
        in_any = outcomes_of(known, expr->operands[0]);
        return (in_any & CAN_BE_TRUE ? CAN_BE_FALSE : 0) |
               (in_any & CAN_BE_FALSE ? CAN_BE_TRUE : 0);
    case EXPR_IS_NULL:
        return range_of(known, expr->operands[0]).has_no_nulls ? CAN_BE_FALSE : CAN_BE_EITHER;
    case EXPR_COMPARE:
        return outcomes_of_comparison(known, expr->operands[0], expr->operands[1], expr->index);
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
