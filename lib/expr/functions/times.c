/* Times as instants: their arithmetic, epoch numbers, and now(). A number that would be computed
 * from `infinity` is null. */
#include "expr/functions/times.h"

#include "expr/sql.h"
#include "value/time/now.h"

/* Division that rounds down. Most times fit 64 bits, which divide much faster. */
static inline int128 count_units(int128 time, int64_t unit)
{
    if (LIKELY(time_is_near(time)))
        return floor_divide((int64_t)time, unit);
    return time / unit - (time % unit < 0);
}

struct wall_clock wall_clock_at(struct zone *zone, int128 time)
{
    int32_t offset = zone ? zone_offset(zone, (int64_t)count_units(time, SECOND)) : 0;
    int128 local = time + (int128)offset * SECOND;
    int64_t day = (int64_t)count_units(local, DAY);
    return (struct wall_clock){day, (int64_t)(local - (int128)day * DAY), offset};
}

/* Months and then days are added on the calendar, and keep the time of day. Where the clock then
 * shows a reading that occurs twice, the time keeps its offset. */
static int128 shift(struct zone *zone, int128 time, struct interval interval, int sign)
{
    if (time_is_infinite(time))
        return time;
    if (interval.months || interval.days) {
        struct wall_clock clock = wall_clock_at(zone, time);
        int64_t day = clock.day;
        if (interval.months)
            day = calendar_days(
                calendar_add_months(calendar_date(day), (int64_t)sign * interval.months));
        day += (int64_t)sign * interval.days;
        int64_t local = day * SECONDS_PER_DAY + clock.nanosecond / SECOND;
        int32_t offset = clock.offset;
        if (zone_offset(zone, local - offset) != offset)
            offset = zone_offset_of_local(zone, local);
        time = (int128)day * DAY + clock.nanosecond - (int128)offset * SECOND;
    }
    return time + (int128)sign * interval.nanoseconds;
}

static bool is_length(const struct expr_call *call, size_t argument)
{
    const struct typed_value *typed = &call->arguments[argument];
    return typed->form == TYPED_INTERVAL || typed->is_difference;
}

/* An interval, or a difference of times as one. */
static bool read_length(const struct expr_call *call, size_t argument, struct interval *interval)
{
    if (call->arguments[argument].form == TYPED_INTERVAL) {
        *interval = call->arguments[argument].interval;
        return true;
    }
    struct exact seconds, one = exact_of(1, 0);
    if (!expr_read_exact(call, argument, &seconds))
        return false;
    *interval = (struct interval){.nanoseconds = SECOND};
    bool fits = interval_scale(interval, &seconds, &one, call->error);
    exact_release(&seconds);
    return fits;
}

/* Adds the argument `length`, times `sign`, to the other, which is a time or a length too. */
static bool add_length(const struct expr_call *call, size_t length, int sign,
                       struct typed_value *result)
{
    struct interval interval, sum;
    int128 time;
    if (!read_length(call, length, &interval))
        return false;
    if (is_length(call, !length)) {
        if (!read_length(call, !length, &sum) || !interval_add(&sum, interval, sign, call->error))
            return false;
        typed_set_interval(result, sum, call->context);
        return true;
    }
    if (!expr_read_time(call, !length, &time))
        return false;
    typed_set_time(result, shift(call->context->zone, time, interval, sign));
    return true;
}

static bool is_number(const struct expr_call *call, size_t argument)
{
    return typed_read_number(&call->arguments[argument]) == NUMBER_OK;
}

static bool spells_time(const struct expr_call *call, size_t argument)
{
    int128 time;
    return !is_number(call, argument) && expr_time(call, argument, &time) != TIME_UNREADABLE;
}

static bool refuse_bare_number(const struct expr_call *call, size_t argument)
{
    return expr_refuse(call, argument,
                       "has no unit, and stands beside a time; make it an interval, as in "
                       "interval 5 minute or interval (n) second");
}

/* Neither argument is a time, so the fault is that one is not a number. */
static bool refuse_as_numbers(const struct expr_call *call)
{
    return expr_refuse_number(call, is_number(call, 0) ? 1 : 0);
}

bool times_add(const struct expr_call *call, struct typed_value *result)
{
    for (size_t i = 2; i--;)
        if (is_length(call, i))
            return add_length(call, i, 1, result);
    for (size_t i = 0; i < 2; i++) {
        if (!spells_time(call, i))
            continue;
        if (is_number(call, !i))
            return refuse_bare_number(call, !i);
        return expr_refuse(call, !i,
                           "cannot be added to a time; add an interval, as in interval '90s'");
    }
    return refuse_as_numbers(call);
}

/* Such as 03/04/2026, which is better explained as a time than as a number. */
static bool looks_like_date(const struct expr_call *call, size_t argument)
{
    struct slice text = value_spelling(expr_argument(call, argument));
    if (is_number(call, argument) || !text.size || !is_digit(*text.data))
        return false;
    return slice_count(text, '/') == 2 || slice_count(text, '-') >= 2 || slice_count(text, ':');
}

/* One argument of a difference could not be read as a time. */
static bool refuse_difference(const struct expr_call *call, size_t argument,
                              enum time_result result)
{
    bool is_meant_as_time = result != TIME_UNREADABLE || spells_time(call, !argument) ||
                            looks_like_date(call, argument);
    if (!is_meant_as_time)
        return refuse_as_numbers(call);
    if (is_number(call, argument))
        return refuse_bare_number(call, argument);
    return expr_refuse_time(call, argument, result);
}

/* At most one of the two is a number, and beside a time that is an epoch time, as in now() - ts. */
static bool subtract_times(const struct expr_call *call, struct typed_value *result)
{
    int128 times[2];
    for (size_t i = 0; i < 2; i++) {
        enum time_result read = expr_time(call, i, &times[i]);
        if (call->expr->operands[i]->constant.form == TYPED_NUMBER)
            read = TIME_UNREADABLE;
        if (read != TIME_OK)
            return refuse_difference(call, i, read);
        expr_weigh_digits(call, i);
        expr_weigh_zone(call, i, times[i]);
    }
    if (time_is_infinite(times[0]) || time_is_infinite(times[1]))
        return true;
    struct exact seconds = seconds_of_nanoseconds(times[0] - times[1]);
    typed_set_exact(result, &seconds, call->context);
    result->is_difference = true;
    return true;
}

void times_doubt_difference(const struct expr_call *call)
{
    struct time_format format = call->context->time_format;
    format.also_auto = false;
    format.doubts = NULL;
    if (strstr(format.pattern, "%s"))
        return;
    for (size_t i = 0; i < call->count; i++) {
        int64_t time;
        if (call->expr->operands[i]->kind != EXPR_FIELD ||
            time_parse(&format, NULL, expr_argument(call, i), &time) != TIME_OK)
            return;
    }
    doubts_raise(call->context->doubts,
                 "%s and %s fit --time-format, but were subtracted as numbers; for the seconds "
                 "between them, write a::timestamp - b::timestamp, and for numbers, a + 0 - b",
                 phrase_quoted(value_spelling(expr_argument(call, 0))).text,
                 phrase_quoted(value_spelling(expr_argument(call, 1))).text);
}

bool times_subtract(const struct expr_call *call, struct typed_value *result)
{
    if (is_length(call, 1))
        return add_length(call, 1, -1, result);
    if (is_length(call, 0))
        return expr_refuse(call, 1,
                           "cannot be taken from a length of time; subtract an interval, as in "
                           "interval '90s'");
    return subtract_times(call, result);
}

/* Multiplies the interval by the other argument, or divides it. */
static bool scale(const struct expr_call *call, size_t argument, bool divides,
                  struct typed_value *result)
{
    struct interval interval = call->arguments[argument].interval;
    struct exact number, one = exact_of(1, 0);
    if (!expr_read_exact(call, !argument, &number))
        return false;
    if (divides && exact_sign(&number) == 0) {
        exact_release(&number);
        return true;
    }
    bool fits = divides ? interval_scale(&interval, &one, &number, call->error)
                        : interval_scale(&interval, &number, &one, call->error);
    exact_release(&number);
    if (!fits) {
        struct slice spelling = value_spelling(expr_argument(call, !argument));
        error_write_prefix(call->error, "%s: ", phrase_quoted(spelling).text);
        return expr_blame(call, !argument);
    }
    typed_set_interval(result, interval, call->context);
    return true;
}

bool times_multiply_interval(const struct expr_call *call, struct typed_value *result)
{
    return scale(call, call->arguments[0].form == TYPED_INTERVAL ? 0 : 1, false, result);
}

bool times_divide_interval(const struct expr_call *call, struct typed_value *result)
{
    return scale(call, 0, true, result);
}

/* The time that a number of `unit` after 1970 stands for. */
static bool time_of_count(const struct expr_call *call, int64_t unit, struct typed_value *result)
{
    if (!is_number(call, 0))
        return expr_refuse_number(call, 0);
    int128 time;
    struct time_format format = {.unit = unit};
    if (time_parse_exact(&format, expr_argument(call, 0), &time) == TIME_UNREADABLE)
        return expr_refuse(call, 0,
                           "is outside the years 1 to 9999; to_timestamp takes seconds, and "
                           "epoch_ms milliseconds");
    typed_set_time(result, time);
    return true;
}

static bool to_timestamp(const struct expr_call *call, struct typed_value *result)
{
    return time_of_count(call, SECOND, result);
}

static bool epoch(const struct expr_call *call, struct typed_value *result)
{
    if (is_length(call, 0)) {
        if (!is_number(call, 0))
            return expr_refuse_number(call, 0);
        *result = call->arguments[0];
        result->is_difference = false;
        return true;
    }
    int128 time;
    if (!expr_read_time(call, 0, &time))
        return false;
    if (time_is_infinite(time))
        return true;
    struct exact seconds = seconds_of_nanoseconds(time);
    typed_set_exact(result, &seconds, call->context);
    return true;
}

/* It goes both ways: a time gives whole milliseconds, and a number of them gives a time. */
static bool epoch_ms(const struct expr_call *call, struct typed_value *result)
{
    int128 time;
    if (is_length(call, 0)) {
        struct interval length;
        if (!read_length(call, 0, &length))
            return false;
        if (length.months)
            return expr_refuse_number(call, 0);
        time = (int128)length.days * DAY + length.nanoseconds;
    } else if (is_number(call, 0)) {
        return time_of_count(call, MILLISECOND, result);
    } else if (!expr_read_time(call, 0, &time)) {
        return false;
    }
    if (!time_is_infinite(time))
        typed_set_exact(result, &(struct exact){.small = count_units(time, MILLISECOND)},
                        call->context);
    return true;
}

static bool now(const struct expr_call *call, struct typed_value *result)
{
    (void)call;
    typed_set_time(result, time_now());
    return true;
}

/* The clock is read when the run starts, and not when its first record comes. */
static bool prepare_now(struct expr *call, struct arena *arena, struct error *error)
{
    (void)call, (void)arena, (void)error;
    time_now();
    return true;
}

/* Whether the clocks change within a day of `time`, on one `side`: 1 after, and -1 before. */
static bool is_next_to_change(struct zone *zone, int128 time, int side)
{
    if (!time_is_near(time))
        return true;
    int64_t seconds = floor_divide((int64_t)time, SECOND);
    return zone_offset(zone, seconds) != zone_offset(zone, seconds + side * SECONDS_PER_DAY);
}

/* A bound for the results of the times that lie on one `side` of this one, or null. There is none
 * next to a change of the clocks, which may go back across midnight. */
static struct value bound_of_results(const struct expr_call *call, size_t varying,
                                     struct value time, int side)
{
    struct zone *zone = call->context->zone;
    struct typed_value bound;
    int128 instant;
    typed_set_value(&call->arguments[varying], time);
    typed_set_value(&bound, value_null());
    if (value_is_null(&time) || expr_time(call, varying, &instant) != TIME_OK ||
        is_next_to_change(zone, instant, side) || !call->expr->function->apply(call, &bound))
        return value_null();
    return *typed_value(&bound, call->context);
}

struct expr_range times_range_of_rising(const struct expr_call *call, size_t varying,
                                        const struct expr_range *times)
{
    if (times->kind != RANGE_TIMES)
        return (struct expr_range){0};
    struct expr_range results = *times;
    results.least = bound_of_results(call, varying, times->least, 1);
    results.most = bound_of_results(call, varying, times->most, -1);
    if (call->expr->function->gives == GIVES_NUMBER) {
        results.kind = RANGE_NUMBERS;
        results.has_no_nulls = false; /* A time may be infinite. */
    }
    return results;
}

/* Months put times out of order at the end of a month, and days do where the clocks change. */
struct expr_range times_range_of_shift(const struct expr_call *call, size_t varying,
                                       const struct expr_range *times)
{
    const struct typed_value *length = &call->arguments[!varying];
    if (length->form != TYPED_INTERVAL || length->interval.months ||
        (length->interval.days && call->context->zone))
        return (struct expr_range){0};
    return times_range_of_rising(call, varying, times);
}

const struct expr_function expr_times[] = {
    {"epoch", 1, 1, epoch, GIVES_NUMBER, .write_sql = sql_write_epoch,
     .range = times_range_of_rising},
    {"epoch_ms", 1, 1, epoch_ms, .write_sql = sql_write_epoch_ms},
    {"now", 0, 0, now, GIVES_TIME, .sql = "now()", .prepare = prepare_now},
    {"to_timestamp", 1, 1, to_timestamp, GIVES_TIME, .sql = "to_timestamp($d1)"},
    {0},
};
