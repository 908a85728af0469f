/* The functions that give one of their arguments, or null. */
#include "expr/sql.h"

static bool coalesce(const struct expr_call *call, struct typed_value *result)
{
    for (size_t i = 0; i < call->expr->count && typed_is_null(result); i++)
        if (!expr_compute(call->expr->operands[i], call->context, result, call->error))
            return false;
    return true;
}

static bool null_if(const struct expr_call *call, struct typed_value *result)
{
    int order = 1;
    struct typed_value first = call->arguments[0];
    bool has_null = typed_is_null(&call->arguments[0]) || typed_is_null(&call->arguments[1]);
    if (!has_null && !expr_compare(call, true, &order))
        return false;
    if (order != 0)
        *result = first;
    return true;
}

/* Orders two operands of the call as `<` would. Their messages name them by the call's operands, so
 * it gets a call of just those two. */
static bool compare_operands(const struct expr_call *call, const struct expr **operands,
                             struct typed_value *values, int *order)
{
    struct expr comparison = *call->expr;
    comparison.operands = operands;
    comparison.count = 2;
    struct expr_call pair = *call;
    pair.expr = &comparison;
    pair.arguments = values;
    pair.count = 2;
    return expr_compare(&pair, false, order);
}

/* `side` is -1 for the least, and 1 for the greatest. Nulls are left out, and of equals the first
 * wins. Comparing makes a number of an interval, so copies are compared. */
static bool choose_extreme(const struct expr_call *call, int side, struct typed_value *result)
{
    const struct expr *best = NULL;
    for (size_t i = 0; i < call->expr->count; i++) {
        const struct expr *operand = call->expr->operands[i];
        struct typed_value next;
        if (!expr_compute(operand, call->context, &next, call->error))
            return false;
        if (typed_is_null(&next))
            continue;
        int order = side;
        if (best && !compare_operands(call, (const struct expr *[]){operand, best},
                                      (struct typed_value[]){next, *result}, &order))
            return false;
        if (COMPARE(order, 0) == side) {
            best = operand;
            *result = next;
        }
    }
    return true;
}

static bool least(const struct expr_call *call, struct typed_value *result)
{
    return choose_extreme(call, -1, result);
}

static bool greatest(const struct expr_call *call, struct typed_value *result)
{
    return choose_extreme(call, 1, result);
}

static void write_alternatives(struct expr_sql *sql, const struct expr *call)
{
    buffer_add(sql->out,
               slice_of(expr_is_call(call, "coalesce") ? "COALESCE" : call->function->name));
    for (size_t i = 0; i < call->count; i++) {
        buffer_add(sql->out, i ? SLICE(", ") : SLICE("("));
        sql_write_alternative(sql, call->operands[i]);
    }
    buffer_add_byte(sql->out, ')');
}

const struct expr_function expr_choices[] = {
    {"coalesce", 1, SIZE_MAX, coalesce, .write_sql = write_alternatives, .is_lazy = true,
     .is_pure = true},
    {"greatest", 1, SIZE_MAX, greatest, .write_sql = write_alternatives, .is_lazy = true},
    {"least", 1, SIZE_MAX, least, .write_sql = write_alternatives, .is_lazy = true},
    {"nullif", 2, 2, null_if, .sql = "NULLIF($1, $2)", .takes_null = true},
    {0},
};
