#include "format/log/year.h"

#include <stdlib.h>

#include "value/time/spelling.h"

enum {
    MONTHS = 12,
    HALF_YEAR = 6,
    FIRST_YEAR = 1900,
    LAST_YEAR = 2200
};

bool year_tracker_init(struct year_tracker *tracker, const char *option, struct error *error)
{
    char *rest;
    long year = strtol(option, &rest, 10), month = 1;
    bool has_month = *rest == '-';
    if (has_month)
        month = strtol(rest + 1, &rest, 10);
    if (*rest || year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > MONTHS)
        return error_usage(error,
                           "--year %s: expected the year of the first line, as in 2026, or a month "
                           "near it, as in 2026-01",
                           phrase_quoted(slice_of(option)).text);
    int start = has_month ? (int)(year * MONTHS + month - 1) : 0;
    *tracker = (struct year_tracker){.year = (int)year, .first = start, .last = start};
    return true;
}

void year_tracker_init_before(struct year_tracker *tracker, int64_t time)
{
    struct date date = calendar_date(floor_divide(time, DAY) + 1);
    *tracker =
        (struct year_tracker){.year = date.year, .latest = date.year * MONTHS + date.month - 1};
}

static const char *name_of(int month)
{
    return time_month_names[month % MONTHS];
}

/* In these three, `month` counts from 0. */
static int place_first_line(const struct year_tracker *tracker, int month, struct doubts *doubts)
{
    if (tracker->has_siblings && (month == 0 || month == MONTHS - 1))
        doubts_raise(doubts,
                     "each file that is read beside another is taken to start in %d, and this one "
                     "starts near New Year; name a month near them all, as in --year %d-%02d",
                     tracker->year, tracker->year, month + 1);
    return tracker->year * MONTHS + month;
}

static int place_start_of_file(const struct year_tracker *tracker, int month, struct doubts *doubts)
{
    int later = tracker->first + (int)floor_remainder(month - tracker->first, MONTHS);
    int earlier = later - MONTHS;
    int placed = tracker->first - earlier < later - tracker->last ? earlier : later;
    bool is_far = placed < tracker->first - 3 || placed > tracker->last + 3;
    bool may_be_next_year = placed + MONTHS <= tracker->last + 1;
    if (is_far || may_be_next_year)
        doubts_raise(doubts,
                     "the file starts in %s, which was taken to be that of %d; if it is not, read "
                     "the file alone, with its own --year",
                     name_of(placed), placed / MONTHS);
    return placed;
}

static int place_next_line(const struct year_tracker *tracker, int month, struct doubts *doubts)
{
    int step = month - tracker->last % MONTHS;
    if (step < -HALF_YEAR)
        step += MONTHS;
    else if (step == MONTHS - 1)
        step = -1;
    int placed = tracker->last + step;
    if (step < -1 || step > HALF_YEAR)
        doubts_raise(doubts,
                     "the log jumps from %s to %s, which was taken to be that of %d; if it is not, "
                     "read each part with its own --year",
                     name_of(tracker->last), name_of(placed), placed / MONTHS);
    return placed;
}

int year_tracker_advance(struct year_tracker *tracker, int month, struct doubts *doubts)
{
    if (tracker->latest)
        return tracker->latest / MONTHS - (month - 1 > tracker->latest % MONTHS);
    int placed;
    if (tracker->is_in_file)
        placed = place_next_line(tracker, month - 1, doubts);
    else if (tracker->first)
        placed = place_start_of_file(tracker, month - 1, doubts);
    else
        placed = place_first_line(tracker, month - 1, doubts);
    /* Nonsense that cycles through the months must not run off the calendar. */
    placed = MIN(MAX(placed, MONTHS + month - 1), 9999 * MONTHS + month - 1);
    if (!tracker->is_in_file)
        tracker->first = placed;
    tracker->last = placed;
    tracker->is_in_file = true;
    return placed / MONTHS;
}
