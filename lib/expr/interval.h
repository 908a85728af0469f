/* SQL's intervals, and the units of time that they and the calendar's functions share. Months and
 * days are kept apart from the rest, since their length depends on where in the calendar they are
 * added. */
#ifndef ETIDE_EXPR_INTERVAL_H
#define ETIDE_EXPR_INTERVAL_H

#include "value/exact.h"
#include "value/time/calendar.h"

struct interval {
    int32_t months, days;
    int64_t nanoseconds;
};

struct time_unit {
    const char *name;     /* As in "hour". */
    const char *synonyms; /* Each has a space on both sides. */
    struct interval size; /* Just one of its parts is not zero. */
};

/* In either case, and singular or plural. NULL if there is none. */
const struct time_unit *time_unit_find(struct slice name);

/* Reads '90s', '1h30m', '2 days 3 hours' or '1 day 01:30:00'. */
bool interval_parse(struct slice text, struct interval *interval, struct error *error);

/* Adds `term` times `sign`, which is 1 or -1. This and the next fail if the result is too long. */
bool interval_add(struct interval *sum, struct interval term, int sign, struct error *error);

/* Multiplies by `factor` and divides by `divisor`, which is not zero. A fraction of a day becomes
 * hours, and one of a nanosecond is dropped. A fraction of a month is an error. */
bool interval_scale(struct interval *interval, const struct exact *factor,
                    const struct exact *divisor, struct error *error);

/* That many nanoseconds as seconds, with no trailing zeros. It needs no release. */
struct exact seconds_of_nanoseconds(int128 nanoseconds);

/* Writes its seconds, with 86,400 to a day; or if it has months, as ISO 8601 does: P1M2D. */
void interval_write(struct buffer *out, struct interval interval);

#endif
