/* An expression as SQL. Every operation is in brackets, and where the engines differ from us or
 * from each other, as over dividing whole numbers or by zero, the SQL says what we do. */
#include "expr/sql.h"

#include <assert.h>

void sql_write_quoted(struct buffer *out, struct slice text, char quote)
{
    buffer_add_byte(out, quote);
    for (size_t i = 0; i < text.size; i++)
        buffer_repeat(out, text.data[i], text.data[i] == quote ? 2 : 1);
    buffer_add_byte(out, quote);
}

void sql_write_path(struct buffer *out, struct slice path)
{
    buffer_repeat(out, '(', slice_count(path, '.'));
    for (const char *dot; (dot = memchr(path.data, '.', path.size));
         path = slice_between(dot + 1, slice_end(path))) {
        sql_write_quoted(out, slice_between(path.data, dot), '"');
        buffer_add(out, SLICE(")."));
    }
    sql_write_quoted(out, path, '"');
}

void sql_write_field(struct expr_sql *sql, struct slice name)
{
    if (sql->write_name)
        sql->write_name(sql, name);
    else
        sql_write_path(sql->out, name);
}

static void write_operands(struct expr_sql *sql, const struct expr *expr, size_t first,
                           const char *separator)
{
    for (size_t i = first; i < expr->count; i++) {
        if (i > first)
            buffer_add(sql->out, slice_of(separator));
        expr_write_sql(sql, expr->operands[i]);
    }
}

void sql_refuse(struct expr_sql *sql, const char *what)
{
    if (sql->refusal.kind == ERROR_NONE)
        error_write(&sql->refusal, ERROR_USAGE,
                    "%s has no SQL that DuckDB and PostgreSQL run alike; compute it into a column "
                    "of the source first",
                    what);
}

enum expr_type sql_type_of(const struct expr_sql *sql, const struct expr *expr)
{
    return expr_type_of(expr, sql->time_fields);
}

void sql_write_cast(struct expr_sql *sql, const struct expr *operand, const char *type)
{
    buffer_add(sql->out, SLICE("CAST("));
    expr_write_sql(sql, operand);
    buffer_printf(sql->out, " AS %s)", type);
}

/* The SQL of round gives a decimal of 38 digits with few places. DuckDB would round the other
 * alternatives to fit that, so it gets its places back. */
void sql_write_alternative(struct expr_sql *sql, const struct expr *operand)
{
    if (sql_type_of(sql, operand) == GIVES_NUMBER && expr_has_call(operand, "round"))
        sql_write_cast(sql, operand, "DECIMAL(38, 12)");
    else
        expr_write_sql(sql, operand);
}

void sql_write_text(struct expr_sql *sql, const struct expr *operand)
{
    enum expr_type type = sql_type_of(sql, operand);
    if (type == GIVES_TIME || type == GIVES_DIFFERENCE)
        sql_refuse(sql, "the text of a time");
    if (type == GIVES_TEXT && operand->kind == EXPR_LITERAL)
        expr_write_sql(sql, operand);
    else
        sql_write_cast(sql, operand, "TEXT");
}

/* `form` is the letter between a pattern's $ and the operand's number. */
static void write_operand(struct expr_sql *sql, const struct expr *operand, char form)
{
    switch (form) {
    case 's':
        sql_write_text(sql, operand);
        break;
    case 'i':
        sql_write_cast(sql, operand, "INTEGER");
        break;
    case 'd':
        sql_write_cast(sql, operand, "DOUBLE PRECISION");
        break;
    case 't':
        sql_write_instant(sql, operand);
        break;
    case 'l':
        sql_write_local(sql, operand);
        break;
    default:
        expr_write_sql(sql, operand);
        break;
    }
}

void sql_write_pattern(struct expr_sql *sql, const struct expr *expr, const char *pattern)
{
    size_t next = 0;
    for (; *pattern; pattern++) {
        if (*pattern == '{' && expr->count < expr->function->most)
            pattern = strchr(pattern, '}');
        if (*pattern == '{' || *pattern == '}')
            continue;
        if (*pattern != '$') {
            buffer_add_byte(sql->out, *pattern);
            continue;
        }
        char code = *++pattern;
        if (code == '$') {
            buffer_add_byte(sql->out, '$');
        } else if (code == 'z') {
            sql_write_zone(sql);
        } else if (code == '*') {
            write_operands(sql, expr, next, ", ");
        } else {
            pattern += !is_digit(code);
            next = (size_t)(*pattern - '0');
            assert(next >= 1 && next <= expr->count);
            write_operand(sql, expr->operands[next - 1], code);
        }
    }
}

static void write_call(struct expr_sql *sql, const struct expr *call)
{
    const struct expr_function *function = call->function;
    if (function->is_only_in_duckdb)
        sql->only_in_duckdb = function->name;
    if (function->write_sql)
        function->write_sql(sql, call);
    else if (function->sql)
        sql_write_pattern(sql, call, function->sql);
    else
        sql_refuse(sql, function->is_operator ? "an element or member of a value" : function->name);
}

static void write_literal(struct expr_sql *sql, const struct typed_value *literal)
{
    const struct value *value = &literal->value;
    if (literal->form == TYPED_INTERVAL && literal->interval.months)
        sql_refuse(sql, "an interval of months that is not added to a time");
    if (value_is_null(value))
        buffer_add(sql->out, SLICE("NULL"));
    else if (value->type == VALUE_TEXT)
        sql_write_quoted(sql->out, value_spelling(value), '\'');
    else if (*value->data == '-')
        buffer_printf(sql->out, "(%.*s)", SLICE_ARGS(value_spelling(value)));
    else
        buffer_add(sql->out, value_spelling(value));
}

static void write_case(struct expr_sql *sql, const struct expr *expr)
{
    buffer_add(sql->out, SLICE("CASE"));
    for (size_t i = 0; i + 1 < expr->count; i += 2) {
        buffer_add(sql->out, SLICE(" WHEN "));
        expr_write_sql(sql, expr->operands[i]);
        buffer_add(sql->out, SLICE(" THEN "));
        sql_write_alternative(sql, expr->operands[i + 1]);
    }
    buffer_add(sql->out, SLICE(" ELSE "));
    sql_write_alternative(sql, expr->operands[expr->count - 1]);
    buffer_add(sql->out, SLICE(" END"));
}

/* The SQL of some functions has an operand several times, so nesting those multiplies its size. */
static bool is_too_long(struct expr_sql *sql)
{
    enum {
        MOST_BYTES = 16 << 20
    };
    if (sql->out->size <= MOST_BYTES)
        return false;
    if (sql->refusal.kind == ERROR_NONE)
        error_write(&sql->refusal, ERROR_USAGE,
                    "the SQL would be longer than the limit of 16 MiB; compute the inner parts of "
                    "deeply nested functions into columns of the source first");
    return true;
}

void expr_write_sql(struct expr_sql *sql, const struct expr *expr)
{
    static const char *const comparisons[] = {[WHEN_LESS] = "($1 < $2)",
                                              [WHEN_EQUAL] = "($1 = $2)",
                                              [WHEN_GREATER] = "($1 > $2)",
                                              [WHEN_LESS | WHEN_EQUAL] = "($1 <= $2)",
                                              [WHEN_GREATER | WHEN_EQUAL] = "($1 >= $2)",
                                              [WHEN_LESS | WHEN_GREATER] = "($1 <> $2)"};
    if (is_too_long(sql))
        return;
    switch (expr->kind) {
    case EXPR_LITERAL:
        write_literal(sql, &expr->constant);
        break;
    case EXPR_FIELD:
        if (sql->write_field)
            sql->write_field(sql, expr->field);
        else
            sql_write_field(sql, expr->name);
        break;
    case EXPR_CALL:
        write_call(sql, expr);
        break;
    case EXPR_CASE:
        write_case(sql, expr);
        break;
    case EXPR_AND:
    case EXPR_OR:
        buffer_add_byte(sql->out, '(');
        write_operands(sql, expr, 0, expr->kind == EXPR_AND ? " AND " : " OR ");
        buffer_add_byte(sql->out, ')');
        break;
    case EXPR_NOT:
        sql_write_pattern(sql, expr, "(NOT $1)");
        break;
    case EXPR_IS_NULL:
        sql_write_pattern(sql, expr, "($1 IS NULL)");
        break;
    case EXPR_IN:
        sql_write_pattern(sql, expr, "($1 IN ($*))");
        break;
    case EXPR_COMPARE:
        sql_write_pattern(sql, expr, comparisons[expr->outcomes]);
        break;
    }
}
