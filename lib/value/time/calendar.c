#include "value/time/calendar.h"

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_before_month(int year, int month)
{
    static const short days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return days[month - 1] + (month > 2 && is_leap(year));
}

static int64_t days_before_year(int year)
{
    enum {
        LEAP_DAYS_BEFORE_1970 = 477
    };
    int64_t leap_days =
        floor_divide(year - 1, 4) - floor_divide(year - 1, 100) + floor_divide(year - 1, 400);
    return (year - 1970) * INT64_C(365) + leap_days - LEAP_DAYS_BEFORE_1970;
}

int calendar_month_length(int year, int month)
{
    return days_before_month(year, month + 1) - days_before_month(year, month);
}

int64_t calendar_days(struct date date)
{
    return days_before_year(date.year) + days_before_month(date.year, date.month) + date.day - 1;
}

struct date calendar_date(int64_t days)
{
    enum {
        DAYS_IN_400_YEARS = 146097
    };
    int year = 1970 + (int)floor_divide((days + 2) * 400, DAYS_IN_400_YEARS);
    while (days_before_year(year) > days)
        year--;
    int day_of_year = (int)(days - days_before_year(year)), month = day_of_year / 32 + 1;
    if (month < 12 && days_before_month(year, month + 1) <= day_of_year)
        month++;
    return (struct date){year, month, day_of_year - days_before_month(year, month) + 1};
}

struct date calendar_add_months(struct date date, int64_t months)
{
    months += date.month - 1;
    date.year += (int)floor_divide(months, 12);
    date.month = (int)floor_remainder(months, 12) + 1;
    date.day = MIN(date.day, calendar_month_length(date.year, date.month));
    return date;
}
