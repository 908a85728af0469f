/* Sums, differences, products and comparisons of small decimals, with no typed values and no calls
 * through the registry. It gives up on null, on text, on a long number and on anything that could
 * fail, and the evaluator then starts again in the general way. So it changes no answer. */
#include "expr/tree.h"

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

void expr_mark_quick(struct expr *node)
{
    if (node->is_constant || node->count != 2 || !is_quick_operand(node->operands[0]) ||
        !is_quick_operand(node->operands[1]))
        return;
    /* Whether two fields are compared as numbers depends on their types. */
    if (node->kind == EXPR_COMPARE)
        node->is_quick_comparison =
            node->operands[0]->kind != EXPR_FIELD || node->operands[1]->kind != EXPR_FIELD;
    else if (expr_is_call(node, "+") || expr_is_call(node, "-") || expr_is_call(node, "*"))
        node->quick_operator = node->function->name[0];
}

/* Numbers are passed by value, which keeps them in registers. A wide one means giving up. */
static const struct number given_up = {.wide = true};

/* Computed text is left out, since equality with that goes by spelling. */
ALWAYS_INLINE struct number read_operand(const struct expr *expr, const struct cell *fields)
{
    if (expr->is_constant)
        return expr->constant.number;
    if (expr->kind != EXPR_FIELD)
        return expr_compute_quickly(expr, fields);
    const struct value *value = &fields[expr->field].value;
    struct number number;
    if (value->type < VALUE_NUMBER || value->type == VALUE_TEXT ||
        !number_parse_short(value, &number))
        return given_up;
    return number;
}

/* The coefficients that two numbers have at the greater of their scales. */
ALWAYS_INLINE bool align(struct number left, struct number right, int64_t *coefficients)
{
    int32_t scale = MAX(left.scale, right.scale);
    return !__builtin_mul_overflow(left.coefficient, number_powers_of_ten[scale - left.scale],
                                   &coefficients[0]) &&
           !__builtin_mul_overflow(right.coefficient, number_powers_of_ten[scale - right.scale],
                                   &coefficients[1]);
}

struct number expr_compute_quickly(const struct expr *expr, const struct cell *fields)
{
    struct number left = read_operand(expr->operands[0], fields);
    if (left.wide)
        return given_up;
    struct number right = read_operand(expr->operands[1], fields);
    if (right.wide)
        return given_up;
    int64_t coefficient, terms[2];
    int32_t scale;
    if (expr->quick_operator == '*') {
        if (__builtin_mul_overflow(left.coefficient, right.coefficient, &coefficient))
            return given_up;
        scale = left.scale + right.scale;
    } else {
        if (expr->quick_operator == '-')
            right.coefficient = -right.coefficient;
        if (!align(left, right, terms) || __builtin_add_overflow(terms[0], terms[1], &coefficient))
            return given_up;
        scale = MAX(left.scale, right.scale);
    }
    return (struct number){coefficient, scale, .wide = !decimal_is_small(coefficient, scale)};
}

bool expr_order_quickly(const struct expr *comparison, const struct cell *fields, int *order)
{
    struct number left = read_operand(comparison->operands[0], fields);
    struct number right = read_operand(comparison->operands[1], fields);
    int64_t coefficients[2];
    if (left.wide || right.wide || !align(left, right, coefficients))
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
