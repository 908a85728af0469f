/* What the families of functions share about times: arithmetic, the zone's clock, and ranges. */
#ifndef ETIDE_EXPR_FUNCTIONS_TIMES_H
#define ETIDE_EXPR_FUNCTIONS_TIMES_H

#include "expr/function.h"

/* The operators, for arguments that are not both plain numbers. In a product one of the two is an
 * interval, and in a quotient the first. */
bool times_add(const struct expr_call *call, struct typed_value *result);
bool times_subtract(const struct expr_call *call, struct typed_value *result);
bool times_multiply_interval(const struct expr_call *call, struct typed_value *result);
bool times_divide_interval(const struct expr_call *call, struct typed_value *result);

/* For two plain numbers. Warns if --time-format's pattern reads both as times, as %Y%m%d does
 * 19970131: they may as well be ids, so they are subtracted as numbers. */
void times_doubt_difference(const struct expr_call *call);

/* What a zone's calendar and clock show. */
struct wall_clock {
    int64_t day;        /* Since 1970. */
    int64_t nanosecond; /* Of that day. */
    int32_t offset;     /* The seconds that the clock is ahead of UTC. */
};

/* The time is not infinite. */
struct wall_clock wall_clock_at(struct zone *zone, int128 time);

/* Monday is 1, and Sunday 7. */
static inline int weekday_of(int64_t day)
{
    return (int)floor_remainder(day + 3, 7) + 1;
}

/* In calendar.c: date(), which a cast is too. */
bool times_date(const struct expr_call *call, struct typed_value *result);

/* A `range` for a function whose result never falls as its time rises, except next to a change of
 * the clocks; and one for adding or subtracting an interval. */
struct expr_range times_range_of_rising(const struct expr_call *call, size_t varying,
                                        const struct expr_range *times);
struct expr_range times_range_of_shift(const struct expr_call *call, size_t varying,
                                       const struct expr_range *times);

#endif
