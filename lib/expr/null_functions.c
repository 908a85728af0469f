/* The functions that replace nulls, or make them. */
#include "expr/tree.h"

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
    bool has_null = typed_is_null(&call->arguments[0]) || typed_is_null(&call->arguments[1]);
    if (!has_null && !expr_compare(call, true, &order))
        return false;
    if (order != 0)
        *result = call->arguments[0];
    return true;
}

const struct expr_function expr_null_functions[] = {
    {"coalesce", 1, SIZE_MAX, coalesce, "COALESCE($*)", .is_lazy = true, .is_pure = true},
    {"nullif", 2, 2, null_if, "NULLIF($1, $2)", .takes_null = true},
    {0},
};
