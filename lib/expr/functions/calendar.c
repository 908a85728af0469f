/* The functions of the calendar and the clock, which are those of the context's zone. A number that
 * would be computed from `infinity` is null. */
#include "expr/functions/times.h"

#include "expr/sql.h"
#include "value/time/far.h"

bool times_date(const struct expr_call *call, struct typed_value *result)
{
    int128 time;
    if (!expr_read_time(call, 0, &time))
        return false;
    int128 local = time_is_infinite(time) ? time : time_far_local(call->context->zone, time);
    if (time_is_near(local))
        typed_set_date(result, floor_divide((int64_t)local, DAY));
    else
        typed_spell_date(result, local, call->context);
    return true;
}

enum part {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_WEEKDAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND
};

ALWAYS_INLINE int64_t part_of(struct wall_clock clock, enum part part)
{
    switch (part) {
    case PART_YEAR:
        return calendar_date(clock.day).year;
    case PART_MONTH:
        return calendar_date(clock.day).month;
    case PART_DAY:
        return calendar_date(clock.day).day;
    case PART_WEEKDAY:
        return weekday_of(clock.day);
    case PART_HOUR:
        return clock.nanosecond / HOUR;
    case PART_MINUTE:
        return clock.nanosecond / MINUTE % 60;
    default:
        return clock.nanosecond / SECOND % 60;
    }
}

static bool give_part(const struct expr_call *call, enum part part, struct typed_value *result)
{
    int128 time;
    if (!expr_read_time(call, 0, &time))
        return false;
    if (!time_is_infinite(time))
        typed_set_small(result, part_of(wall_clock_at(call->context->zone, time), part), 0);
    return true;
}

static bool year(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_YEAR, result);
}

static bool month(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_MONTH, result);
}

static bool day(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_DAY, result);
}

static bool isodow(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_WEEKDAY, result);
}

static bool hour(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_HOUR, result);
}

static bool minute(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_MINUTE, result);
}

static bool second(const struct expr_call *call, struct typed_value *result)
{
    return give_part(call, PART_SECOND, result);
}

static const struct time_unit *find_unit(struct slice name, struct error *error)
{
    const struct time_unit *unit = time_unit_find(name);
    if (!unit)
        error_write(error, ERROR_DATA,
                    "%s is not a unit of time; give 'year', 'quarter', 'month', 'week', 'day', "
                    "'hour', 'minute', 'second' or 'millisecond' first, and then the time",
                    phrase_quoted(name).text);
    return unit;
}

/* The unit is the first argument, and nearly always constant. */
static bool prepare_unit(struct expr *call, struct arena *arena, struct error *error)
{
    struct slice name;
    (void)arena;
    if (!expr_constant_text(call, 0, &name))
        return true;
    call->prepared = find_unit(name, error);
    return call->prepared != NULL;
}

static bool read_unit(const struct expr_call *call, struct interval *size)
{
    const struct time_unit *unit = call->expr->prepared;
    if (!unit)
        unit = find_unit(expr_text(call, 0), call->error);
    if (!unit)
        return expr_blame(call, 0);
    *size = unit->size;
    return true;
}

/* How many stretches of that many months lie between the year 0 and this day. */
static int64_t count_periods(int64_t day, int32_t months)
{
    struct date date = calendar_date(day);
    return floor_divide(date.year * INT64_C(12) + date.month - 1, months);
}

/* A week starts on Monday. A unit shorter than a day keeps the time's offset, so the two hours that
 * the clocks repeat stay apart. */
static int128 start_of_unit(struct zone *zone, int128 time, struct interval size)
{
    struct wall_clock clock = wall_clock_at(zone, time);
    if (size.nanoseconds)
        return time - clock.nanosecond % size.nanoseconds;
    int64_t first = clock.day;
    if (size.months) {
        int64_t months = count_periods(clock.day, size.months) * size.months;
        first = calendar_days(calendar_add_months((struct date){0, 1, 1}, months));
    } else if (size.days == 7) {
        first -= weekday_of(clock.day) - 1;
    }
    int64_t midnight = first * SECONDS_PER_DAY;
    return (int128)(midnight - zone_offset_of_local(zone, midnight)) * SECOND;
}

static bool date_trunc(const struct expr_call *call, struct typed_value *result)
{
    struct interval size = {0};
    int128 time;
    if (!read_unit(call, &size) || !expr_read_time(call, 1, &time))
        return false;
    if (!time_is_infinite(time))
        time = start_of_unit(call->context->zone, time, size);
    typed_set_time(result, time);
    return true;
}

/* The boundaries of the unit that are crossed; but as in DuckDB, weeks are whole sevens of days. */
static int128 count_boundaries(struct zone *zone, int128 from, int128 to, struct interval size)
{
    if (size.nanoseconds)
        return (start_of_unit(zone, to, size) - start_of_unit(zone, from, size)) / size.nanoseconds;
    int64_t first = wall_clock_at(zone, from).day, last = wall_clock_at(zone, to).day;
    if (size.months)
        return count_periods(last, size.months) - count_periods(first, size.months);
    return (last - first) / MAX(size.days, 1);
}

static bool date_diff(const struct expr_call *call, struct typed_value *result)
{
    struct interval size = {0};
    int128 from, to;
    if (!read_unit(call, &size) || !expr_read_time(call, 1, &from) || !expr_read_time(call, 2, &to))
        return false;
    if (time_is_infinite(from) || time_is_infinite(to))
        return true;
    struct exact count = {.small = count_boundaries(call->context->zone, from, to, size)};
    typed_set_exact(result, &count, call->context);
    return true;
}

const struct expr_function expr_calendar[] = {
    {"date", 1, 1, times_date, GIVES_DATE, .sql = "CAST($t1 AT TIME ZONE $z AS DATE)",
     .range = times_range_of_rising},
    {"date_diff", 3, 3, date_diff, GIVES_NUMBER, .write_sql = sql_write_date_diff,
     .prepare = prepare_unit},
    {"date_trunc", 2, 2, date_trunc, GIVES_TIME, .write_sql = sql_write_date_trunc,
     .prepare = prepare_unit, .range = times_range_of_rising},
    {"year", 1, 1, year, GIVES_NUMBER, .sql = "CAST(EXTRACT(YEAR FROM $l1) AS INTEGER)",
     .range = times_range_of_rising},
    {"month", 1, 1, month, GIVES_NUMBER, .sql = "CAST(EXTRACT(MONTH FROM $l1) AS INTEGER)"},
    {"day", 1, 1, day, GIVES_NUMBER, .sql = "CAST(EXTRACT(DAY FROM $l1) AS INTEGER)"},
    {"isodow", 1, 1, isodow, GIVES_NUMBER, .sql = "CAST(EXTRACT(ISODOW FROM $l1) AS INTEGER)"},
    {"hour", 1, 1, hour, GIVES_NUMBER, .sql = "CAST(EXTRACT(HOUR FROM $l1) AS INTEGER)"},
    {"minute", 1, 1, minute, GIVES_NUMBER, .sql = "CAST(EXTRACT(MINUTE FROM $l1) AS INTEGER)"},
    {"second", 1, 1, second, GIVES_NUMBER,
     .sql = "CAST(floor(EXTRACT(SECOND FROM $l1)) AS INTEGER)"},
    {0},
};
