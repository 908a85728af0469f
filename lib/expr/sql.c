/* An expression as SQL. Every operation is in brackets, and where the engines differ from us or
 * from each other, as over dividing whole numbers or by zero, the SQL says what we do. */
#include "expr/tree.h"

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

static void write_operands(struct expr_sql *sql, const struct expr *expr, size_t first,
                           const char *separator)
{
    for (size_t i = first; i < expr->count; i++) {
        if (i > first)
            buffer_add(sql->out, slice_of(separator));
        expr_write_sql(sql, expr->operands[i]);
    }
}

/* struct expr_function explains patterns. */
static void write_pattern(struct expr_sql *sql, const struct expr *expr, const char *pattern)
{
    size_t next = 0;
    for (; *pattern; pattern++) {
        if (*pattern != '$') {
            buffer_add_byte(sql->out, *pattern);
            continue;
        }
        char code = *++pattern;
        if (code == 'z') {
            sql_write_quoted(sql->out, slice_of(sql->zone), '\'');
        } else if (code == '*' || code == ',') {
            if (code == ',' && next < expr->count)
                buffer_add(sql->out, SLICE(", "));
            write_operands(sql, expr, next, ", ");
        } else {
            next = (size_t)(code - '0');
            assert(next >= 1 && next <= expr->count);
            expr_write_sql(sql, expr->operands[next - 1]);
        }
    }
}

static void write_literal(struct expr_sql *sql, const struct value *value)
{
    if (value_is_null(value))
        buffer_add(sql->out, SLICE("NULL"));
    else if (value->type == VALUE_TEXT)
        sql_write_quoted(sql->out, value_spelling(value), '\'');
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
        expr_write_sql(sql, expr->operands[i + 1]);
    }
    buffer_add(sql->out, SLICE(" ELSE "));
    expr_write_sql(sql, expr->operands[expr->count - 1]);
    buffer_add(sql->out, SLICE(" END"));
}

void expr_write_sql(struct expr_sql *sql, const struct expr *expr)
{
    static const char *const comparisons[] = {[WHEN_LESS] = "($1 < $2)",
                                              [WHEN_EQUAL] = "($1 = $2)",
                                              [WHEN_GREATER] = "($1 > $2)",
                                              [WHEN_LESS | WHEN_EQUAL] = "($1 <= $2)",
                                              [WHEN_GREATER | WHEN_EQUAL] = "($1 >= $2)",
                                              [WHEN_LESS | WHEN_GREATER] = "($1 <> $2)"};
    switch (expr->kind) {
    case EXPR_LITERAL:
        write_literal(sql, &expr->constant.value);
        break;
    case EXPR_FIELD:
        if (sql->write_field)
            sql->write_field(sql, expr->field);
        else
            sql_write_path(sql->out, expr->name);
        break;
    case EXPR_CALL:
        write_pattern(sql, expr, expr->function->sql);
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
        write_pattern(sql, expr, "(NOT $1)");
        break;
    case EXPR_IS_NULL:
        write_pattern(sql, expr, "($1 IS NULL)");
        break;
    case EXPR_IN:
        write_pattern(sql, expr, "($1 IN ($*))");
        break;
    case EXPR_COMPARE:
        write_pattern(sql, expr, comparisons[expr->outcomes]);
        break;
    }
}
