/* The functions of times. Their calendar is that of the context's zone. */
#include "expr/function.h"

#include "value/time/far.h"

static bool date(const struct expr_call *call, struct typed_value *result)
{
    int128 time;
    enum time_result read = expr_time(call, 0, &time);
    if (read != TIME_OK)
        return expr_refuse_time(call, 0, read);
    if (time == TIME_INFINITY || time == -TIME_INFINITY) {
        typed_spell_date(result, time, call->context);
        return true;
    }
    expr_weigh_digits(call, 0);
    int128 local = time_far_local(call->context->zone, time);
    if (time_is_near(local))
        typed_set_date(result, floor_divide((int64_t)local, DAY));
    else
        typed_spell_date(result, local, call->context);
    return true;
}

/* A bound for the dates of times that lie on one `side` of this: 1 after, and -1 before. There is
 * none next to a change of the clocks, which may go back across midnight. */
static struct value bound_of_dates(const struct expr_call *call, struct value time, int side)
{
    struct zone *zone = call->context->zone;
    int128 instant;
    typed_set_value(&call->arguments[0], time);
    if (value_is_null(&time) || expr_time(call, 0, &instant) != TIME_OK || !time_is_near(instant))
        return value_null();
    int64_t seconds = floor_divide((int64_t)instant, SECOND);
    if (zone_offset(zone, seconds) != zone_offset(zone, seconds + side * SECONDS_PER_DAY))
        return value_null();
    struct typed_value bound;
    typed_set_value(&bound, value_null());
    return date(call, &bound) ? *typed_value(&bound, call->context) : value_null();
}

static struct expr_range range_of_date(const struct expr_call *call, const struct expr_range *times)
{
    if (times->kind != RANGE_TIMES)
        return (struct expr_range){0};
    struct expr_range dates = *times;
    dates.least = bound_of_dates(call, times->least, 1);
    dates.most = bound_of_dates(call, times->most, -1);
    return dates;
}

const struct expr_function expr_time_functions[] = {
    {"date", 1, 1, date, "CAST(CAST($1 AS TIMESTAMPTZ) AT TIME ZONE $z AS DATE)",
     .range = range_of_date},
    {0},
};
