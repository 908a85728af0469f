#include "expr/tree.h"

#include "value/time/digits.h"

const struct expr_function *expr_function_at(size_t index)
{
    static const struct expr_function *const families[] = {
        expr_number_functions, expr_text_functions, expr_time_functions, expr_null_functions, NULL};
    for (size_t i = 0; families[i]; i++)
        for (const struct expr_function *row = families[i]; row->name; row++)
            if (index-- == 0)
                return row;
    return NULL;
}

const struct expr_function *expr_function_named(struct slice name)
{
    const struct expr_function *row;
    for (size_t i = 0; (row = expr_function_at(i)); i++)
        if (slice_equal_ignoring_case(name, slice_of(row->name)))
            break;
    return row;
}

/* The function's name that follows `name` in the alphabet, or NULL. */
static const char *name_after(const char *name)
{
    const char *next = NULL;
    const struct expr_function *row;
    for (size_t i = 0; (row = expr_function_at(i)); i++) {
        if (row->is_operator || strcmp(row->name, name) <= 0)
            continue;
        if (!next || strcmp(row->name, next) < 0)
            next = row->name;
    }
    return next;
}

void expr_list_functions(struct buffer *out)
{
    for (const char *name = name_after(""), *next; name; name = next) {
        buffer_add(out, slice_of(name));
        next = name_after(name);
        if (next)
            buffer_add(out, name_after(next) ? SLICE(", ") : SLICE(" and "));
    }
}

void expr_weigh_digits(const struct expr_call *call, size_t argument)
{
    const struct expr *operand = call->expr->operands[argument];
    if (operand->kind == EXPR_FIELD && !operand->suspicion->is_cleared)
        time_digits_weigh(&call->context->time_format, expr_argument(call, argument),
                          operand->suspicion, DOUBT_WARNS_AT_END);
}

bool expr_blame(const struct expr_call *call, size_t argument)
{
    return expr_blame_field(call->expr->operands[argument], call->error);
}

bool expr_refuse_number(const struct expr_call *call, size_t argument)
{
    number_read(expr_argument(call, argument), &(struct number){0}, call->error);
    return expr_blame(call, argument);
}

bool expr_refuse_time(const struct expr_call *call, size_t argument, enum time_result result)
{
    time_explain(&call->context->time_format, expr_argument(call, argument), result, call->error);
    return expr_blame(call, argument);
}
