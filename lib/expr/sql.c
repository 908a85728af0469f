/* An expression as SQL. Every operation is in brackets, and where the engines differ from us or
 * from each other, as over dividing whole numbers or by zero, the SQL says what we do. */
#include "expr/tree.h"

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

/* $1 and $2 stand for operands, $* for those from the last one named on, and $z for the zone. */
static void write_pattern(struct expr_sql *sql, const struct expr *expr, const char *pattern,
                          const char *separator)
{
    for (size_t next = 0; *pattern; pattern++) {
        if (*pattern != '$') {
            buffer_add_byte(sql->out, *pattern);
        } else if (*++pattern == 'z') {
            sql_write_quoted(sql->out, slice_of(sql->zone), '\'');
        } else if (*pattern != '*') {
            next = (size_t)(*pattern - '0');
            expr_write_sql(sql, expr->operands[next - 1]);
        } else {
            for (size_t i = next; i < expr->count; i++) {
                buffer_add(sql->out, slice_of(i > next ? separator : ""));
                expr_write_sql(sql, expr->operands[i]);
            }
        }
    }
}

static const char *pattern_of_call(const struct expr *expr)
{
    static const char *const patterns[][2] = {
        {"+", "($1 + $2)"},
        {"-", "($1 - $2)"},
        {"*", "($1 * $2)"},
        {"/", "(CAST($1 AS DOUBLE PRECISION) / NULLIF($2, 0))"},
        {"%", "($1 % NULLIF($2, 0))"},
        {"||", "(CAST($1 AS TEXT) || CAST($2 AS TEXT))"},
        {"like", "(CAST($1 AS TEXT) LIKE $2 ESCAPE '\\')"},
        {"abs", "abs($1)"},
        {"date", "CAST(CAST($1 AS TIMESTAMPTZ) AT TIME ZONE $z AS DATE)"},
        {"length", "length(CAST($1 AS TEXT))"},
        {"lower", "lower($1)"},
        {"nullif", "NULLIF($1, $2)"},
        {"trim", "trim($1)"},
        {"upper", "upper($1)"},
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (strcmp(patterns[i][0], expr->function->name) == 0)
            return patterns[i][1];
    /* That leaves round, for which PostgreSQL takes no double. */
    return expr->count > 1 ? "round(CAST($1 AS DECIMAL(38, 12)), $2)"
                           : "round(CAST($1 AS DECIMAL(38, 12)))";
}

static void write_case(struct expr_sql *sql, const struct expr *expr)
{
    for (size_t i = 0; i < expr->count; i++) {
        buffer_add(sql->out, slice_of(i + 1 == expr->count ? " ELSE "
                                      : i % 2              ? " THEN "
                                      : i                  ? " WHEN "
                                                           : "CASE WHEN "));
        expr_write_sql(sql, expr->operands[i]);
    }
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
    static const char *const patterns[] = {[EXPR_COALESCE] = "COALESCE($*)",
                                           [EXPR_AND] = "($*)",
                                           [EXPR_OR] = "($*)",
                                           [EXPR_NOT] = "(NOT $1)",
                                           [EXPR_IS_NULL] = "($1 IS NULL)",
                                           [EXPR_IN] = "($1 IN ($*))"};
    if (expr->kind == EXPR_LITERAL && expr->literal.type == VALUE_TEXT)
        sql_write_quoted(sql->out, value_spelling(&expr->literal), '\'');
    else if (expr->kind == EXPR_LITERAL)
        buffer_add(sql->out,
                   value_is_null(&expr->literal) ? SLICE("NULL") : value_spelling(&expr->literal));
    else if (expr->kind == EXPR_FIELD && sql->write_field)
        sql->write_field(sql, (size_t)expr->index);
    else if (expr->kind == EXPR_FIELD)
        sql_write_path(sql->out, expr->name);
    else if (expr->kind == EXPR_CASE)
        write_case(sql, expr);
    else
        write_pattern(sql, expr,
                      expr->kind == EXPR_CALL      ? pattern_of_call(expr)
                      : expr->kind == EXPR_COMPARE ? comparisons[expr->index]
                                                   : patterns[expr->kind],
                      expr->kind == EXPR_AND  ? " AND "
                      : expr->kind == EXPR_OR ? " OR "
                                              : ", ");
}
