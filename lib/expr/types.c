/* What an expression gives, as far as can be told without a record. Evaluation does not need this,
 * but SQL spells arithmetic on times in other words than arithmetic on numbers. */
#include "expr/functions/casts.h"
#include "expr/tree.h"
#include "value/time/spelling.h"

static enum expr_type type_of_literal(const struct typed_value *literal)
{
    if (literal->form == TYPED_INTERVAL)
        return GIVES_INTERVAL;
    switch (literal->value.type) {
    case VALUE_NUMBER:
        return GIVES_NUMBER;
    case VALUE_BOOLEAN:
        return GIVES_TRUTH;
    case VALUE_TEXT:
        return GIVES_TEXT;
    default:
        return GIVES_ANY;
    }
}

static bool is_length(enum expr_type type)
{
    return type == GIVES_INTERVAL || type == GIVES_DIFFERENCE;
}

/* In arithmetic, quoted text that spells a time is one. */
static enum expr_type type_of_term(const struct expr *term, struct text_list time_fields)
{
    struct clock_reading reading;
    if (term->kind == EXPR_LITERAL && term->constant.form != TYPED_NUMBER &&
        time_spelling_parse(value_spelling(&term->constant.value), &reading))
        return GIVES_TIME;
    enum expr_type type = expr_type_of(term, time_fields);
    return type == GIVES_DATE ? GIVES_TIME : type;
}

static enum expr_type type_of_sum(const struct expr *sum, struct text_list time_fields)
{
    enum expr_type left = type_of_term(sum->operands[0], time_fields);
    enum expr_type right = type_of_term(sum->operands[1], time_fields);
    if (left == GIVES_INTERVAL || right == GIVES_INTERVAL) {
        bool is_length_too = is_length(left) && is_length(right);
        return is_length_too ? GIVES_INTERVAL : GIVES_TIME;
    }
    if (left != GIVES_TIME && right != GIVES_TIME)
        return left == GIVES_ANY && right == GIVES_ANY ? GIVES_ANY : GIVES_NUMBER;
    if (is_length(left) || is_length(right) || expr_is_call(sum, "+"))
        return GIVES_TIME;
    return GIVES_DIFFERENCE;
}

static enum expr_type type_of_product(const struct expr *product, struct text_list time_fields)
{
    enum expr_type left = expr_type_of(product->operands[0], time_fields);
    enum expr_type right = expr_type_of(product->operands[1], time_fields);
    if (expr_is_call(product, "/"))
        return left == GIVES_INTERVAL && !is_length(right) ? GIVES_INTERVAL : GIVES_NUMBER;
    return (left == GIVES_INTERVAL) != (right == GIVES_INTERVAL) ? GIVES_INTERVAL : GIVES_NUMBER;
}

/* Of a choice among operands, such as coalesce or case: the first that is known. Text may stand for
 * any type, so it counts last. */
static enum expr_type type_of_choice(const struct expr *choice, struct text_list time_fields)
{
    enum expr_type found = GIVES_ANY;
    for (size_t i = 0; i < choice->count; i++) {
        bool is_condition = choice->kind == EXPR_CASE && i % 2 == 0 && i + 1 < choice->count;
        if (is_condition)
            continue;
        enum expr_type type = expr_type_of(choice->operands[i], time_fields);
        if (type == GIVES_TEXT)
            found = type;
        else if (type != GIVES_ANY)
            return type;
    }
    return found;
}

static enum expr_type type_of_call(const struct expr *call, struct text_list time_fields)
{
    if (call->function->gives != GIVES_ANY)
        return call->function->gives;
    if (expr_is_call(call, "+") || expr_is_call(call, "-"))
        return type_of_sum(call, time_fields);
    if (expr_is_call(call, "*") || expr_is_call(call, "/"))
        return type_of_product(call, time_fields);
    if (expr_is_cast(call))
        return cast_gives(call->prepared);
    if (expr_is_call(call, "epoch_ms")) {
        bool is_of_number = expr_type_of(call->operands[0], time_fields) == GIVES_NUMBER;
        return is_of_number ? GIVES_TIME : GIVES_NUMBER;
    }
    if (expr_is_call(call, "[]") || expr_is_call(call, "."))
        return GIVES_ANY;
    return type_of_choice(call, time_fields);
}

enum expr_type expr_type_of(const struct expr *expr, struct text_list time_fields)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        return type_of_literal(&expr->constant);
    case EXPR_FIELD:
        return text_list_find(time_fields, expr->name) >= 0 ? GIVES_TIME : GIVES_ANY;
    case EXPR_CALL:
        return type_of_call(expr, time_fields);
    case EXPR_CASE:
        return type_of_choice(expr, time_fields);
    default:
        return GIVES_TRUTH;
    }
}

bool expr_gives_time(const struct expr *expr, struct text_list time_fields)
{
    enum expr_type type = expr_type_of(expr, time_fields);
    return type == GIVES_TIME || type == GIVES_DATE;
}
