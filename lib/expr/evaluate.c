#include "expr/tree.h"

enum truth {
    UNKNOWN = -1,
    NO,
    YES
};

static struct value of_truth(enum truth truth)
{
    return truth == UNKNOWN ? value_null() : expr_boolean(truth == YES);
}

static bool blame(const struct expr *expr, struct error *error)
{
    return expr->kind == EXPR_FIELD ? error_prefix(error, "%.*s: ", SLICE_ARGS(expr->name)) : false;
}

bool expr_blame(const struct expr_call *call, size_t argument)
{
    return blame(call->expr->operands[argument], call->error);
}

static bool evaluate_truth(const struct expr *expr, struct expr_context *context, enum truth *truth,
                           struct error *error)
{
    struct value value;
    if (!expr_evaluate(expr, context, &value, error))
        return false;
    *truth = value_is_null(&value) ? UNKNOWN : (enum truth)value_truth(&value);
    if (*truth != UNKNOWN || value_is_null(&value))
        return true;
    value_error(&value, "is not true or false; compare it with something", error);
    return blame(expr, error);
}

bool expr_test(const struct expr *expr, struct expr_context *context, bool *holds,
               struct error *error)
{
    enum truth truth = UNKNOWN;
    context->is_filtering = true;
    bool evaluated = evaluate_truth(expr, context, &truth, error);
    context->is_filtering = false;
    *holds = truth == YES;
    return evaluated;
}

/* `and` is settled by the first false operand, and `or` by the first true one. */
static bool evaluate_chain(const struct expr *expr, struct expr_context *context,
                           struct value *result, struct error *error)
{
    enum truth settles = expr->kind == EXPR_OR ? YES : NO, outcome = settles == YES ? NO : YES;
    for (size_t i = 0; i < expr->count && outcome != settles; i++) {
        enum truth truth;
        if (!evaluate_truth(expr->operands[i], context, &truth, error))
            return false;
        if (truth == settles || truth == UNKNOWN)
            outcome = truth;
    }
    *result = of_truth(outcome);
    return true;
}

/* Compares the first operand with each of the others, until one gives an outcome that is wanted. */
static bool evaluate_comparisons(const struct expr *expr, int outcomes,
                                 struct expr_context *context, struct value *result,
                                 struct error *error)
{
    struct expr_call call = {.expr = expr, .context = context, .count = 2, .error = error};
    bool for_equality = !(outcomes & WHEN_LESS) == !(outcomes & WHEN_GREATER);
    call.is_required = outcomes == WHEN_EQUAL && expr->is_required && context->is_filtering;
    enum truth truth = NO;
    if (!expr_evaluate(expr->operands[0], context, &call.arguments[0], error))
        return false;
    for (size_t i = 1; i < expr->count && truth != YES; i++) {
        int order;
        if (!expr_evaluate(expr->operands[i], context, &call.arguments[1], error))
            return false;
        if (value_is_null(&call.arguments[0]) || value_is_null(&call.arguments[1]))
            truth = UNKNOWN;
        else if (!expr_compare(&call, for_equality, &order))
            return false;
        else if (outcomes & (order < 0 ? WHEN_LESS : order ? WHEN_GREATER : WHEN_EQUAL))
            truth = YES;
    }
    *result = of_truth(truth);
    return true;
}

static bool evaluate_call(const struct expr *expr, struct expr_context *context,
                          struct value *result, struct error *error)
{
    struct expr_call call = {
        .expr = expr, .context = context, .count = expr->count, .error = error};
    *result = value_null();
    for (size_t i = 0; i < expr->count; i++) {
        if (!expr_evaluate(expr->operands[i], context, &call.arguments[i], error))
            return false;
        if (value_is_null(&call.arguments[i]) && !expr->function->takes_null)
            return true;
    }
    return expr->function->apply(&call, result);
}

static bool evaluate_case(const struct expr *expr, struct expr_context *context,
                          struct value *result, struct error *error)
{
    for (size_t i = 0; i + 1 < expr->count; i += 2) {
        enum truth truth;
        if (!evaluate_truth(expr->operands[i], context, &truth, error))
            return false;
        if (truth == YES)
            return expr_evaluate(expr->operands[i + 1], context, result, error);
    }
    return expr_evaluate(expr->operands[expr->count - 1], context, result, error);
}

bool expr_evaluate(const struct expr *expr, struct expr_context *context, struct value *result,
                   struct error *error)
{
    enum truth truth;
    *result = value_null();
    switch (expr->kind) {
    case EXPR_LITERAL:
        *result = expr->literal;
        break;
    case EXPR_FIELD:
        if (!value_is_null(&context->fields[expr->index].value))
            *result = context->fields[expr->index].value;
        break;
    case EXPR_COALESCE:
        for (size_t i = 0; i < expr->count && value_is_null(result); i++)
            if (!expr_evaluate(expr->operands[i], context, result, error))
                return false;
        break;
    case EXPR_NOT:
        if (!evaluate_truth(expr->operands[0], context, &truth, error))
            return false;
        if (truth != UNKNOWN)
            *result = expr_boolean(truth == NO);
        break;
    case EXPR_IS_NULL:
        if (!expr_evaluate(expr->operands[0], context, result, error))
            return false;
        *result = expr_boolean(value_is_null(result));
        break;
    case EXPR_AND:
    case EXPR_OR:
        return evaluate_chain(expr, context, result, error);
    case EXPR_IN:
    case EXPR_COMPARE:
        return evaluate_comparisons(expr, expr->kind == EXPR_IN ? WHEN_EQUAL : expr->index, context,
                                    result, error);
    case EXPR_CALL:
        return evaluate_call(expr, context, result, error);
    case EXPR_CASE:
        return evaluate_case(expr, context, result, error);
    }
    return true;
}
