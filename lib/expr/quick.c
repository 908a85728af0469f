/* Sums, differences, products and comparisons of small decimals, with no typed values and no calls
 * through the registry. It gives up on null, on text, on a long number and on anything that could
 * fail, and the evaluator then starts again in the general way. So it changes no answer. */
#include "expr/quick.h"

static bool is_small_constant(const struct expr *expr)
{
    const struct typed_value *constant = &expr->constant;
    return expr->is_constant && constant->value.type == VALUE_NUMBER &&
           constant->form == TYPED_NUMBER && !constant->number.wide &&
           decimal_is_small(constant->number.coefficient, constant->number.scale);
}

static bool is_quick_operand(const struct expr *expr)
{
    if (expr->is_constant)
        return is_small_constant(expr);
    return expr->kind == EXPR_FIELD || expr->quick_operator;
}

/* Whether two fields are compared as numbers depends on their types. */
bool quick_may_compare(const struct expr *left, const struct expr *right)
{
    return is_quick_operand(left) && is_quick_operand(right) &&
           (left->kind != EXPR_FIELD || right->kind != EXPR_FIELD);
}

void expr_mark_quick(struct expr *node)
{
    if (node->is_constant || node->count != 2 || !is_quick_operand(node->operands[0]) ||
        !is_quick_operand(node->operands[1]))
        return;
    if (node->kind == EXPR_COMPARE)
        node->is_quick_comparison = quick_may_compare(node->operands[0], node->operands[1]);
    else if (expr_is_call(node, "+") || expr_is_call(node, "-") || expr_is_call(node, "*"))
        node->quick_operator = node->function->name[0];
}

ALWAYS_INLINE struct number read_operand(const struct expr *expr, const struct cell *fields)
{
    if (expr->is_constant)
        return expr->constant.number;
    if (expr->kind != EXPR_FIELD)
        return expr_compute_quickly(expr, fields);
    const struct value *value = &fields[expr->field].value;
    struct number number;
    return quick_may_read(value) && number_parse_short(value, &number) ? number : QUICK_GIVEN_UP;
}

struct number expr_compute_quickly(const struct expr *expr, const struct cell *fields)
{
    struct number left = read_operand(expr->operands[0], fields);
    if (left.wide)
        return QUICK_GIVEN_UP;
    return quick_apply(expr->quick_operator, left, read_operand(expr->operands[1], fields));
}

bool expr_order_quickly(const struct expr *comparison, const struct cell *fields, int *order)
{
    struct number left = read_operand(comparison->operands[0], fields);
    struct number right = read_operand(comparison->operands[1], fields);
    int64_t coefficients[2];
    if (!quick_align(left, right, coefficients))
        return false;
    *order = COMPARE(coefficients[0], coefficients[1]);
    return true;
}

bool expr_find_threshold(const struct expr *expr, struct expr_threshold *threshold)
{
    if (!expr->is_quick_comparison || expr_is_under_suspicion(expr))
        return false;
    bool is_reversed = expr->operands[0]->is_constant;
    const struct expr *field = expr->operands[is_reversed], *limit = expr->operands[!is_reversed];
    if (field->is_constant || field->kind != EXPR_FIELD || !limit->is_constant)
        return false;
    bool when_less = expr->outcomes & WHEN_LESS, when_greater = expr->outcomes & WHEN_GREATER;
    *threshold = (struct expr_threshold){.limit = limit->constant.number,
                                         .holds = {is_reversed ? when_greater : when_less,
                                                   expr->outcomes & WHEN_EQUAL,
                                                   is_reversed ? when_less : when_greater}};
    return true;
}
