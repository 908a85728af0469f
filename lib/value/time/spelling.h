/* The written forms of dates and times, taken apart but not yet checked or placed in a zone.
 * value/time/read.h turns them into instants. */
#ifndef ETIDE_VALUE_TIME_SPELLING_H
#define ETIDE_VALUE_TIME_SPELLING_H

#include "value/time/calendar.h"

struct clock_reading {
    struct date date;
    int hour, minute, second;
    int64_t nanosecond;
    bool is_date_alone;
    bool has_offset;
    int32_t offset;
    char zone_name[8]; /* An abbreviation such as CEST, or empty. An offset overrules it. */
    bool is_mail_date; /* It has the form of RFC 2822, which defines CST. */
};

/* Whether the calendar has that day, and the day that time. */
bool clock_reading_exists(const struct clock_reading *reading);

/* The seconds since the same clock showed the start of 1970. */
int64_t clock_reading_seconds(const struct clock_reading *reading);

/* ISO 8601 and its usual variants, RFC 2822, access-log times, dates with a month's name, and what
 * Go, date(1) and Microsoft's JSON write. */
bool time_spelling_parse(struct slice text, struct clock_reading *reading);

/* The pattern's first conversion that has one of these letters, from its % to that letter. If there
 * is none, the result is empty and lies at the pattern's end. */
struct slice time_pattern_find(const char *pattern, const char *letters);

/* strptime makes a date of a week only if one call reads %U or %W and a weekday, and has the year
 * by then. A pattern is read in several calls if it has %f, %z, %Z, %p or %j. */
bool time_pattern_names_day_by_week(const char *pattern);

/* A strptime pattern, in which %f is also a fraction of a second. */
bool time_spelling_parse_pattern(struct slice text, const char *pattern,
                                 struct clock_reading *reading);

/* For a date such as 03/04/2026, which has no one meaning: the patterns that could read it. */
struct date_guess {
    int first, second;
    char day_first[32], month_first[32];
};

bool time_spelling_guess(struct slice text, struct date_guess *guess);

extern const char *const time_month_names[12];
extern const char *const time_day_names[7]; /* From Monday. */

#endif
