/* The SQL of times. The engines work in their session's zone, so whatever needs a calendar is done
 * on the clock of ours, and turned back. A length of time is written as its seconds, as we spell
 * it, and becomes an INTERVAL only where it is added to a time. */
#include "expr/sql.h"

static bool may_hold_epochs(const struct expr_sql *sql, struct slice name)
{
    return sql->time_format.unit && text_list_find(sql->time_fields, name) < 0;
}

void sql_write_time_field(struct expr_sql *sql, struct slice name)
{
    const struct time_format *format = &sql->time_format;
    bool is_epoch = may_hold_epochs(sql, name);
    buffer_add(sql->out, is_epoch ? SLICE("to_timestamp(CAST(") : SLICE("CAST("));
    sql_write_field(sql, name);
    if (!is_epoch) {
        buffer_add(sql->out, SLICE(" AS TIMESTAMPTZ)"));
        return;
    }
    /* A double cannot hold a count of ticks, so that is first made a count since 1970. */
    if (format->origin)
        buffer_printf(sql->out, " - %lld", (long long)-format->origin * (SECOND / format->unit));
    buffer_printf(sql->out, " AS DOUBLE PRECISION) / %lld)", (long long)(SECOND / format->unit));
}

/* PostgreSQL reads the name '+05:00' as five hours behind UTC. Both engines know Etc/GMT-5, whose
 * sign is turned around in the same way. */
void sql_write_zone(struct expr_sql *sql)
{
    int32_t offset = 0;
    bool is_offset = strchr("+-", *sql->zone) && zone_parse_offset(slice_of(sql->zone), &offset);
    if (!is_offset)
        sql_write_quoted(sql->out, slice_of(sql->zone), '\'');
    else if (offset % 3600 == 0 && offset >= -12 * 3600 && offset <= 14 * 3600)
        buffer_printf(sql->out, "'Etc/GMT%+d'", -offset / 3600);
    else if (sql->refusal.kind == ERROR_NONE)
        error_write(&sql->refusal, ERROR_USAGE,
                    "--tz %s: SQL has no such offset that both engines read; name the zone, as in "
                    "Asia/Kolkata",
                    sql->zone);
}

/* Ends a bracket with AT TIME ZONE. */
static void end_with_zone(struct expr_sql *sql)
{
    buffer_add(sql->out, SLICE(" AT TIME ZONE "));
    sql_write_zone(sql);
    buffer_add_byte(sql->out, ')');
}

void sql_write_instant(struct expr_sql *sql, const struct expr *operand)
{
    if (operand->kind == EXPR_FIELD && !sql->write_field) {
        sql_write_time_field(sql, operand->name);
        return;
    }
    enum expr_type type = sql_type_of(sql, operand);
    if (type == GIVES_NUMBER)
        sql_refuse(sql, "a number as a time, without to_timestamp,");
    buffer_add(sql->out, type == GIVES_DATE ? SLICE("(CAST(") : SLICE("CAST("));
    expr_write_sql(sql, operand);
    buffer_add(sql->out, type == GIVES_DATE ? SLICE(" AS TIMESTAMP)") : SLICE(" AS TIMESTAMPTZ)"));
    if (type == GIVES_DATE)
        end_with_zone(sql);
}

void sql_write_local(struct expr_sql *sql, const struct expr *operand)
{
    buffer_add_byte(sql->out, '(');
    sql_write_instant(sql, operand);
    end_with_zone(sql);
}

/* A length that SQL can add to a time: a constant interval, perhaps times a number. */
struct length {
    struct interval interval;
    const struct expr *factor; /* Or NULL. */
};

static bool is_constant_interval(const struct expr *expr)
{
    return expr->is_constant && expr->constant.form == TYPED_INTERVAL;
}

static struct length length_of(struct expr_sql *sql, const struct expr *expr)
{
    if (is_constant_interval(expr))
        return (struct length){expr->constant.interval, NULL};
    if (sql_type_of(sql, expr) == GIVES_DIFFERENCE)
        return (struct length){{.nanoseconds = SECOND}, expr};
    for (size_t i = 0; expr_is_call(expr, "*") && i < 2; i++)
        if (is_constant_interval(expr->operands[i]))
            return (struct length){expr->operands[i]->constant.interval, expr->operands[!i]};
    sql_refuse(sql, "an interval that is not a constant, or a number times one,");
    return (struct length){0};
}

static void begin_term(struct expr_sql *sql, const char *sign, const struct expr *factor)
{
    buffer_printf(sql->out, " %s ", sign);
    if (factor) {
        buffer_add(sql->out, SLICE("CAST("));
        expr_write_sql(sql, factor);
        buffer_add(sql->out, SLICE(" AS DOUBLE PRECISION) * "));
    }
}

static void write_shift(struct expr_sql *sql, const struct expr *time, const char *sign,
                        struct length length)
{
    struct interval interval = length.interval;
    if (interval.nanoseconds % MICROSECOND)
        sql_refuse(sql, "an interval of nanoseconds");
    buffer_add_byte(sql->out, '(');
    if (interval.months || interval.days) {
        buffer_add(sql->out, SLICE("(("));
        sql_write_local(sql, time);
        begin_term(sql, sign, length.factor);
        buffer_printf(sql->out, "INTERVAL '%d months %d days')", interval.months, interval.days);
        end_with_zone(sql);
    } else {
        sql_write_instant(sql, time);
    }
    if (interval.nanoseconds || length.factor) {
        begin_term(sql, sign, length.factor);
        buffer_printf(sql->out, "INTERVAL '%lld seconds %lld microseconds'",
                      (long long)(interval.nanoseconds / SECOND),
                      (long long)(interval.nanoseconds % SECOND / MICROSECOND));
    }
    buffer_add_byte(sql->out, ')');
}

static bool is_length(const struct expr_sql *sql, const struct expr *expr)
{
    enum expr_type type = sql_type_of(sql, expr);
    return type == GIVES_INTERVAL || type == GIVES_DIFFERENCE;
}

/* DuckDB extracts a double, which near the present holds microseconds only roughly. */
#define SECONDS_OF(time) "CAST(EXTRACT(EPOCH FROM " time ") AS DECIMAL(20, 6))"

void sql_write_sum(struct expr_sql *sql, const struct expr *call)
{
    const char *sign = call->function->name;
    enum expr_type type = sql_type_of(sql, call);
    if (type == GIVES_DIFFERENCE) {
        sql_write_pattern(sql, call, "(" SECONDS_OF("$t1") " - " SECONDS_OF("$t2") ")");
    } else if (type != GIVES_TIME) {
        sql_write_pattern(sql, call, *sign == '+' ? "($1 + $2)" : "($1 - $2)");
    } else if (is_length(sql, call->operands[1])) {
        write_shift(sql, call->operands[0], sign, length_of(sql, call->operands[1]));
    } else if (*sign == '+' && is_length(sql, call->operands[0])) {
        write_shift(sql, call->operands[1], sign, length_of(sql, call->operands[0]));
    } else {
        sql_refuse(sql, "a sum of a time and what is not an interval");
    }
}

/* Two fields of unknown type that are subtracted here must be times. */
static bool is_difference_of_unknowns(const struct expr_sql *sql, const struct expr *expr)
{
    return expr_is_call(expr, "-") && sql_type_of(sql, expr->operands[0]) == GIVES_ANY &&
           sql_type_of(sql, expr->operands[1]) == GIVES_ANY;
}

void sql_write_epoch(struct expr_sql *sql, const struct expr *call)
{
    const struct expr *operand = call->operands[0];
    if (is_length(sql, operand))
        expr_write_sql(sql, operand);
    else if (is_difference_of_unknowns(sql, operand))
        sql_write_pattern(sql, operand, "(" SECONDS_OF("$t1") " - " SECONDS_OF("$t2") ")");
    else
        sql_write_pattern(sql, call, SECONDS_OF("$t1"));
}

void sql_write_epoch_ms(struct expr_sql *sql, const struct expr *call)
{
    if (sql_type_of(sql, call) == GIVES_TIME) {
        sql_write_pattern(sql, call, "to_timestamp($d1 / 1000)");
        return;
    }
    if (call->operands[0]->kind == EXPR_FIELD && may_hold_epochs(sql, call->operands[0]->name))
        sql_refuse(sql, "epoch_ms of a field that may hold numbers");
    buffer_add(sql->out, SLICE("CAST(floor("));
    sql_write_epoch(sql, call);
    buffer_add(sql->out, SLICE(" * 1000) AS BIGINT)"));
}

/* NULL if it is refused. */
static const struct time_unit *unit_of(struct expr_sql *sql, const struct expr *call)
{
    const struct time_unit *unit = call->prepared;
    if (unit && unit->size.nanoseconds != 1)
        return unit;
    sql_refuse(sql, unit ? "a unit of nanoseconds" : "a unit of time that is not a constant");
    return NULL;
}

static void write_truncated_local(struct expr_sql *sql, const struct time_unit *unit,
                                  const struct expr *time)
{
    buffer_printf(sql->out, "CAST(date_trunc('%s', ", unit->name);
    sql_write_local(sql, time);
    buffer_add(sql->out, SLICE(") AS TIMESTAMP)"));
}

/* A unit shorter than a day is cut off the instant, so that a repeated hour keeps its offset. */
static void write_truncated(struct expr_sql *sql, const struct time_unit *unit,
                            const struct expr *time)
{
    buffer_add_byte(sql->out, '(');
    if (!unit->size.nanoseconds) {
        write_truncated_local(sql, unit, time);
        end_with_zone(sql);
        return;
    }
    sql_write_instant(sql, time);
    buffer_add(sql->out, SLICE(" - ("));
    sql_write_local(sql, time);
    buffer_add(sql->out, SLICE(" - "));
    write_truncated_local(sql, unit, time);
    buffer_add(sql->out, SLICE("))"));
}

void sql_write_date_trunc(struct expr_sql *sql, const struct expr *call)
{
    const struct time_unit *unit = unit_of(sql, call);
    if (unit)
        write_truncated(sql, unit, call->operands[1]);
}

/* A count that rises by the unit's size at each of its boundaries. */
static void write_count(struct expr_sql *sql, const struct time_unit *unit, const struct expr *time)
{
    if (unit->size.nanoseconds) {
        buffer_add(sql->out, SLICE("CAST(CAST(EXTRACT(EPOCH FROM "));
        write_truncated(sql, unit, time);
        buffer_add(sql->out, SLICE(") AS DECIMAL(20, 6)) * 1000000 AS BIGINT)"));
    } else if (unit->size.days) {
        buffer_add(sql->out, SLICE("CAST("));
        sql_write_local(sql, time);
        buffer_add(sql->out, SLICE(" AS DATE)"));
    } else {
        buffer_add(sql->out, SLICE("(EXTRACT(YEAR FROM "));
        write_truncated_local(sql, unit, time);
        buffer_add(sql->out, SLICE(") * 12 + EXTRACT(MONTH FROM "));
        write_truncated_local(sql, unit, time);
        buffer_add(sql->out, SLICE("))"));
    }
}

void sql_write_date_diff(struct expr_sql *sql, const struct expr *call)
{
    const struct time_unit *unit = unit_of(sql, call);
    if (!unit)
        return;
    int64_t size = unit->size.months + unit->size.days + unit->size.nanoseconds / MICROSECOND;
    buffer_add(sql->out, SLICE("CAST(trunc(CAST("));
    write_count(sql, unit, call->operands[2]);
    buffer_add(sql->out, SLICE(" - "));
    write_count(sql, unit, call->operands[1]);
    buffer_printf(sql->out, " AS DOUBLE PRECISION) / %lld) AS BIGINT)", (long long)size);
}
