/* Unlike types.c, which guesses in order to write SQL, this claims only what is sure. For example
 * coalesce(ts, now()) has no known type unless ts has, since ts comes out as it was spelled. */
#include "expr/result_type.h"

#include "expr/functions/casts.h"
#include "expr/tree.h"

static struct known_type decimal_type(int precision, int scale)
{
    struct known_type decimal = known_type_of(TYPE_DECIMAL);
    decimal.type.precision = precision;
    decimal.type.scale = scale;
    return decimal;
}

/* Beside another number, 1.5 counts as a decimal. */
static struct known_type type_of_operand(const struct expr *expr, const struct known_type *fields)
{
    struct number number;
    if (expr->kind != EXPR_LITERAL || expr->constant.value.type != VALUE_NUMBER)
        return expr_result_type(expr, fields);
    if (number_parse(&expr->constant.value, &number) != NUMBER_OK || number.wide)
        return known_type_likely(TYPE_LONG);
    return number.scale > 0 ? decimal_type(TYPE_MOST_PRECISION, number.scale)
                            : known_type_of(TYPE_LONG);
}

static struct known_type type_of_cast(const struct cast_type *cast)
{
    static const enum type_kind kinds[] = {
        [CAST_INTEGER] = TYPE_INTEGER,    [CAST_BIGINT] = TYPE_LONG,
        [CAST_DOUBLE] = TYPE_DOUBLE,      [CAST_VARCHAR] = TYPE_STRING,
        [CAST_BOOLEAN] = TYPE_BOOLEAN,    [CAST_DATE] = TYPE_DATE,
        [CAST_TIMESTAMP] = TYPE_TIMESTAMP};
    if (cast->kind == CAST_DECIMAL)
        return decimal_type(cast->precision, cast->scale);
    return known_type_of(kinds[cast->kind]);
}

static bool is_null(const struct expr *expr)
{
    return expr->kind == EXPR_LITERAL && expr->constant.form != TYPED_INTERVAL &&
           value_is_null(&expr->constant.value);
}

/* Whether the operand can be the result of a case, or of a function that picks one. */
static bool is_outcome(const struct expr *choice, size_t operand)
{
    if (choice->kind == EXPR_CASE)
        return operand % 2 == 1 || operand + 1 == choice->count;
    return operand == 0 || !expr_is_call(choice, "nullif");
}

static struct known_type type_of_choice(const struct expr *choice, const struct known_type *fields)
{
    struct known_type found = {0};
    size_t outcomes = 0;
    for (size_t i = 0; i < choice->count; i++) {
        if (!is_outcome(choice, i) || is_null(choice->operands[i]))
            continue;
        struct known_type type = type_of_operand(choice->operands[i], fields);
        found = outcomes++ ? known_type_of_either(&found, &type) : type;
    }
    return found;
}

static bool is_time(const struct known_type *known)
{
    enum type_kind kind = known->type.kind;
    return kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_LOCAL_TIMESTAMP;
}

/* A sum may also be of a time and an interval, and a difference may be of two times. */
static struct known_type type_of_sum(const struct expr *sum, const struct known_type *fields)
{
    enum expr_type gives = expr_type_of(sum, (struct text_list){0});
    if (gives == GIVES_TIME)
        return known_type_of(TYPE_TIMESTAMP);
    struct known_type left = type_of_operand(sum->operands[0], fields);
    struct known_type right = type_of_operand(sum->operands[1], fields);
    if (gives == GIVES_INTERVAL || is_time(&left) || is_time(&right))
        return (struct known_type){0};
    if (!left.certainty || !right.certainty)
        return (struct known_type){0};
    return known_type_of_sum(&left, &right);
}

static struct known_type type_of_product(const struct expr *product,
                                         const struct known_type *fields)
{
    if (expr_type_of(product, (struct text_list){0}) != GIVES_NUMBER)
        return (struct known_type){0};
    if (expr_is_call(product, "/"))
        return known_type_likely(TYPE_DOUBLE);
    struct known_type left = type_of_operand(product->operands[0], fields);
    struct known_type right = type_of_operand(product->operands[1], fields);
    return known_type_of_product(&left, &right);
}

static bool is_call_among(const struct expr *call, const char *const *names)
{
    for (; *names; names++)
        if (expr_is_call(call, *names))
            return true;
    return false;
}

static struct known_type type_of_number(const struct expr *call, const struct known_type *fields)
{
    static const char *const reals[] = {"exp", "ln", "pow", "sqrt", NULL};
    if (is_call_among(call, reals))
        return known_type_likely(TYPE_DOUBLE);
    if (expr_is_call(call, "%")) {
        struct known_type dividend = type_of_operand(call->operands[0], fields);
        struct known_type divisor = type_of_operand(call->operands[1], fields);
        return known_type_of_sum(&dividend, &divisor);
    }
    if (!expr_is_call(call, "abs") && !expr_is_call(call, "round"))
        return known_type_likely(TYPE_LONG);
    struct known_type argument = type_of_operand(call->operands[0], fields);
    struct known_type result = known_type_of_sum(&argument, &argument);
    if (!expr_is_call(call, "round") || result.type.kind != TYPE_DECIMAL)
        return result;
    if (call->count == 1)
        return decimal_type(TYPE_MOST_PRECISION, 0);
    struct number places;
    const struct expr *given = call->operands[1];
    if (given->kind == EXPR_LITERAL && number_parse_short(&given->constant.value, &places) &&
        !places.scale)
        result.type.scale = (int)MIN(places.coefficient, result.type.scale);
    return result;
}

static struct known_type type_of_call(const struct expr *call, const struct known_type *fields)
{
    static const char *const choices[] = {"coalesce", "nullif", "least", "greatest", NULL};
    if (expr_is_cast(call))
        return type_of_cast(call->prepared);
    if (expr_is_call(call, "+") || expr_is_call(call, "-"))
        return type_of_sum(call, fields);
    if (expr_is_call(call, "*") || expr_is_call(call, "/"))
        return type_of_product(call, fields);
    if (is_call_among(call, choices))
        return type_of_choice(call, fields);
    switch (call->function->gives) {
    case GIVES_NUMBER:
        return type_of_number(call, fields);
    case GIVES_TEXT:
        return known_type_of(TYPE_STRING);
    case GIVES_TRUTH:
        return known_type_of(TYPE_BOOLEAN);
    case GIVES_TIME:
        return known_type_of(TYPE_TIMESTAMP);
    case GIVES_DATE:
        return known_type_of(TYPE_DATE);
    default:
        return (struct known_type){0};
    }
}

struct known_type expr_result_type(const struct expr *expr, const struct known_type *fields)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        return expr->constant.value.type == VALUE_TEXT ? known_type_of(TYPE_STRING)
                                                       : (struct known_type){0};
    case EXPR_FIELD:
        return fields[expr->field];
    case EXPR_CALL:
        return type_of_call(expr, fields);
    case EXPR_CASE:
        return type_of_choice(expr, fields);
    default:
        return known_type_of(TYPE_BOOLEAN);
    }
}

struct known_type expr_text_type(struct slice text, const struct field_typer *typer)
{
    struct arena arena = {0};
    struct text_list names = {0};
    const struct expr *expr = expr_parse(text, &names, &arena, &(struct error){0});
    struct known_type *fields = arena_zeroed(&arena, (names.count + 1) * sizeof *fields);
    for (size_t i = 0; i < names.count; i++)
        fields[i] = typer->type_of(typer, names.items[i]);
    struct known_type type = expr ? expr_result_type(expr, fields) : (struct known_type){0};
    arena_release(&arena);
    return type;
}
