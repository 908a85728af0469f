/* cast and try_cast. Values have no stated types, so a cast checks one and respells it. */
#include "expr/functions/casts.h"

#include "expr/functions/mathematics.h"
#include "expr/functions/times.h"
#include "expr/sql.h"

bool cast_type_named(struct slice name, struct cast_type *type)
{
    static const struct {
        const char *name;
        enum cast_kind kind;
    } names[] = {
        {"bigint", CAST_BIGINT},  {"long", CAST_BIGINT},         {"integer", CAST_INTEGER},
        {"int", CAST_INTEGER},    {"decimal", CAST_DECIMAL},     {"numeric", CAST_DECIMAL},
        {"double", CAST_DOUBLE},  {"varchar", CAST_VARCHAR},     {"text", CAST_VARCHAR},
        {"string", CAST_VARCHAR}, {"boolean", CAST_BOOLEAN},     {"bool", CAST_BOOLEAN},
        {"date", CAST_DATE},      {"timestamp", CAST_TIMESTAMP}, {"timestamptz", CAST_TIMESTAMP},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (slice_equal_ignoring_case(name, slice_of(names[i].name))) {
            *type = (struct cast_type){names[i].kind, .precision = 18, .scale = 3};
            return true;
        }
    }
    return false;
}

enum expr_type cast_gives(const struct cast_type *type)
{
    switch (type->kind) {
    case CAST_VARCHAR:
        return GIVES_TEXT;
    case CAST_BOOLEAN:
        return GIVES_TRUTH;
    case CAST_DATE:
        return GIVES_DATE;
    case CAST_TIMESTAMP:
        return GIVES_TIME;
    default:
        return GIVES_NUMBER;
    }
}

/* Makes a number of true or false. CSV has no types, so there the words are enough. */
static void count_truth(const struct expr_call *call)
{
    struct typed_value *typed = &call->arguments[0];
    if (typed->value.type != VALUE_BOOLEAN && typed->value.type != VALUE_CELL)
        return;
    struct slice word = value_spelling(&typed->value);
    if (slice_equal_ignoring_case(word, SLICE("true")))
        typed_set_small(typed, 1, 0);
    else if (slice_equal_ignoring_case(word, SLICE("false")))
        typed_set_small(typed, 0, 0);
}

/* Rounds or pads the argument to exactly `scale` places. The caller releases it. */
static bool read_at_scale(const struct expr_call *call, int32_t scale, struct exact *number)
{
    struct exact zero = exact_of(0, scale);
    if (!expr_read_exact(call, 0, number))
        return false;
    exact_round(number, scale);
    exact_add(number, &zero);
    return true;
}

/* Gives the number, and releases it, if its coefficient is within the bounds. */
static bool give_within(const struct expr_call *call, struct exact *number, int128 least,
                        int128 most, struct typed_value *result)
{
    bool fits = !number->is_big && number->small >= least && number->small <= most;
    if (fits)
        typed_set_exact(result, number, call->context);
    exact_release(number);
    if (!fits)
        return expr_refuse(call, 0, "is too large for the type; cast it to a wider one");
    return true;
}

static bool to_whole(const struct expr_call *call, int64_t most, struct typed_value *result)
{
    struct exact number;
    if (!read_at_scale(call, 0, &number))
        return false;
    return give_within(call, &number, -(int128)most - 1, most, result);
}

static bool to_decimal(const struct expr_call *call, const struct cast_type *type,
                       struct typed_value *result)
{
    struct exact number;
    if (!read_at_scale(call, type->scale, &number))
        return false;
    int128 limit = 1;
    for (int32_t i = 0; i < type->precision; i++)
        limit *= 10;
    return give_within(call, &number, 1 - limit, limit - 1, result);
}

static bool to_double(const struct expr_call *call, struct typed_value *result)
{
    double real;
    if (!expr_read_real(call, 0, &real))
        return false;
    return expr_give_real(call, real, result);
}

/* Any number but 0 is true. Text must be a word for true or false. */
static bool to_boolean(const struct expr_call *call, struct typed_value *result)
{
    struct typed_value *typed = &call->arguments[0];
    bool is_text = typed->value.type == VALUE_STRING || typed->value.type == VALUE_TEXT;
    if (!is_text && typed_read_number(typed) == NUMBER_OK) {
        struct exact number = exact_of_number(&typed->number, &typed->value);
        typed_set_truth(result, exact_sign(&number) != 0);
        exact_release(&number);
        return true;
    }
    struct value word = value_of(VALUE_TEXT, slice_trim(expr_text(call, 0)));
    int truth = value_truth(&word);
    if (word.size == 1 && (ascii_lower(*word.data) == 'y' || ascii_lower(*word.data) == 'n'))
        truth = ascii_lower(*word.data) == 'y';
    if (truth < 0)
        return expr_refuse(call, 0, "is not true or false; compare it with something");
    typed_set_truth(result, truth);
    return true;
}

static bool to_timestamp(const struct expr_call *call, struct typed_value *result)
{
    int128 time;
    if (!expr_read_time(call, 0, &time))
        return false;
    typed_set_time(result, time);
    return true;
}

static bool convert(const struct expr_call *call, struct typed_value *result)
{
    const struct cast_type *type = call->expr->prepared;
    if (cast_gives(type) == GIVES_NUMBER)
        count_truth(call);
    switch (type->kind) {
    case CAST_INTEGER:
        return to_whole(call, INT32_MAX, result);
    case CAST_BIGINT:
        return to_whole(call, INT64_MAX, result);
    case CAST_DECIMAL:
        return to_decimal(call, type, result);
    case CAST_DOUBLE:
        return to_double(call, result);
    case CAST_BOOLEAN:
        return to_boolean(call, result);
    case CAST_DATE:
        return times_date(call, result);
    case CAST_TIMESTAMP:
        return to_timestamp(call, result);
    default:
        typed_set_text(result, expr_text(call, 0));
        return true;
    }
}

static bool cast(const struct expr_call *call, struct typed_value *result)
{
    if (convert(call, result))
        return true;
    error_write_note(call->error, "try_cast gives null instead");
    return false;
}

/* A good value that only an option can settle must not turn into null: 1.234 in a file with
 * semicolons, or a time that needs --input-tz. */
static bool wants_option(const struct expr_call *call)
{
    enum expr_type type = cast_gives(call->expr->prepared);
    int128 time;
    if (type == GIVES_TIME || type == GIVES_DATE)
        return expr_time(call, 0, &time) == TIME_NO_ZONE;
    return type == GIVES_NUMBER && typed_read_number(&call->arguments[0]) == NUMBER_AMBIGUOUS;
}

static bool try_cast(const struct expr_call *call, struct typed_value *result)
{
    struct error reason;
    struct expr_call attempt = *call;
    attempt.error = &reason;
    if (convert(&attempt, result) || !wants_option(call))
        return true;
    *call->error = reason;
    return false;
}

static struct expr_range range_of_cast(const struct expr_call *call, size_t varying,
                                       const struct expr_range *range)
{
    enum expr_type type = cast_gives(call->expr->prepared);
    if (type != GIVES_TIME && type != GIVES_DATE)
        return (struct expr_range){0};
    return times_range_of_rising(call, varying, range);
}

/* PostgreSQL casts a truth only to an integer, and a field may hold one. */
static const char *pattern_of_number(enum expr_type from)
{
    if (from == GIVES_TRUTH)
        return "CAST($1 AS INTEGER)";
    if (from == GIVES_ANY)
        return "CASE $s1 WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE $s1 END";
    return "$1";
}

/* A whole number is made from a decimal, since the engines round a double's halves to even. */
static void write_number_cast(struct expr_sql *sql, const struct expr *call)
{
    const struct cast_type *type = call->prepared;
    bool is_whole = type->kind == CAST_INTEGER || type->kind == CAST_BIGINT;
    buffer_add(sql->out, is_whole ? SLICE("CAST(CAST(") : SLICE("CAST("));
    sql_write_pattern(sql, call, pattern_of_number(sql_type_of(sql, call->operands[0])));
    if (is_whole)
        buffer_printf(sql->out, " AS DECIMAL(38, 12)) AS %s)",
                      type->kind == CAST_BIGINT ? "BIGINT" : "INTEGER");
    else if (type->kind == CAST_DECIMAL)
        buffer_printf(sql->out, " AS DECIMAL(%d, %d))", type->precision, type->scale);
    else
        buffer_add(sql->out, SLICE(" AS DOUBLE PRECISION)"));
}

/* PostgreSQL casts no number but an integer to a truth, and a field may hold one or a word. */
static const char *pattern_of_truth_cast(enum expr_type from)
{
    if (from == GIVES_NUMBER)
        return "($1 <> 0)";
    if (from == GIVES_TEXT || from == GIVES_TRUTH)
        return "CAST($1 AS BOOLEAN)";
    return "(CASE WHEN $s1 ~ '^[-.0-9]+$$' THEN CAST($s1 AS DOUBLE PRECISION) <> 0 "
           "ELSE CAST($s1 AS BOOLEAN) END)";
}

static void write_cast(struct expr_sql *sql, const struct expr *call)
{
    switch (cast_gives(call->prepared)) {
    case GIVES_TEXT:
        sql_write_text(sql, call->operands[0]);
        break;
    case GIVES_TRUTH:
        sql_write_pattern(sql, call, pattern_of_truth_cast(sql_type_of(sql, call->operands[0])));
        break;
    case GIVES_DATE:
        sql_write_pattern(sql, call, "CAST($l1 AS DATE)");
        break;
    case GIVES_TIME:
        sql_write_pattern(sql, call, "$t1");
        break;
    default:
        write_number_cast(sql, call);
        break;
    }
}

static void write_try_cast(struct expr_sql *sql, const struct expr *call)
{
    buffer_add(sql->out, SLICE("TRY("));
    write_cast(sql, call);
    buffer_add_byte(sql->out, ')');
}

const struct expr_function expr_casts[] = {
    {"cast", 1, 1, cast, .write_sql = write_cast, .range = range_of_cast},
    {"try_cast", 1, 1, try_cast, .write_sql = write_try_cast, .is_only_in_duckdb = true},
    {0},
};
