/* The Gregorian calendar, and the units of time. An instant is nanoseconds since 1970 in UTC. */
#ifndef ETIDE_VALUE_TIME_CALENDAR_H
#define ETIDE_VALUE_TIME_CALENDAR_H

#include "base/slice.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define SECONDS_PER_DAY INT64_C(86400)

/* Before and after every instant. Sums that overflow stop at these. */
#define TIME_MIN INT64_MIN
#define TIME_MAX INT64_MAX

static inline int64_t time_add(int64_t time, int64_t span)
{
    int64_t sum;
    if (__builtin_add_overflow(time, span, &sum))
        return span < 0 ? TIME_MIN : TIME_MAX;
    return sum;
}

static inline int64_t time_subtract(int64_t time, int64_t span)
{
    int64_t difference;
    if (__builtin_sub_overflow(time, span, &difference))
        return span > 0 ? TIME_MIN : TIME_MAX;
    return difference;
}

static inline int64_t time_multiply(int64_t count, int64_t unit)
{
    int64_t product;
    if (__builtin_mul_overflow(count, unit, &product))
        return count < 0 ? TIME_MIN : TIME_MAX;
    return product;
}

/* Division that rounds down, also before 1970, and what it leaves. `unit` is positive. */
static inline int64_t floor_divide(int64_t amount, int64_t unit)
{
    return amount / unit - (amount % unit < 0);
}

static inline int64_t floor_remainder(int64_t amount, int64_t unit)
{
    return amount % unit + (amount % unit < 0 ? unit : 0);
}

struct date {
    int year, month, day; /* The month and day count from 1. */
};

int calendar_month_length(int year, int month);

/* Days since 1970-01-01, and back. */
int64_t calendar_days(struct date date);
struct date calendar_date(int64_t days);

/* The same day of a later month, or that month's last day. */
struct date calendar_add_months(struct date date, int64_t months);

#endif
