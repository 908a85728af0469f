#include "plot/axis.h"

#include <math.h>
#include <stdio.h>

#include "value/time/duration.h"
#include "value/time/write.h"

enum {
    DATE_SIZE = 10,
    CLOCK_AT = 11
};

void axis_include(struct axis *axis, int64_t value)
{
    axis->least = axis->has_range ? MIN(axis->least, value) : value;
    axis->most = axis->has_range ? MAX(axis->most, value) : value;
    axis->has_range = true;
}

static double extent(const struct axis *axis)
{
    return (double)((uint64_t)axis->most - (uint64_t)axis->least);
}

double axis_pixel(const struct axis *axis, int64_t value)
{
    const double margin = 0.02, lag_ratio = 40;
    uint64_t offset = (uint64_t)MAX(MIN(value, axis->most), axis->least) - (uint64_t)axis->least;
    double share = axis->kind == AXIS_LAG ? 0 : 0.5; /* For an axis that has just one value. */
    if (extent(axis) > 0)
        share = (double)offset / extent(axis);
    if (axis->kind == AXIS_LAG)
        share = log1p(share * lag_ratio) / log1p(lag_ratio);
    return axis->from_pixel +
           (margin + share * (1 - 2 * margin)) * (axis->to_pixel - axis->from_pixel);
}

/* The first of 1, 2, 5, 10, 20, 50 and so on that is large enough. */
static int64_t round_count(double at_least)
{
    int64_t step = 1;
    for (int i = 0; (double)step < at_least; i++)
        step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    return step;
}

static int64_t round_duration(double at_least)
{
    static const int64_t steps[] = {SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 30 * SECOND,
                                    MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE,
                                    HOUR,   2 * HOUR,   3 * HOUR,   6 * HOUR,    12 * HOUR};
    if (at_least <= (double)SECOND)
        return MAX(round_count(at_least), MILLISECOND);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if ((double)steps[i] >= at_least)
            return steps[i];
    return time_multiply(round_count(at_least / (double)DAY), DAY);
}

static struct phrase time_phrase(const struct axis *axis, int64_t time, size_t from, size_t size)
{
    struct time_text text = {0};
    struct phrase phrase;
    time_write(&(struct time_style){.zone = axis->zone}, time, &text);
    text.bytes[DATE_SIZE] = ' ';
    snprintf(phrase.text, sizeof phrase.text, "%.*s", (int)MIN(size, text.value.size - from),
             text.bytes + from);
    return phrase;
}

static bool within_a_day(const struct axis *axis)
{
    return extent(axis) < (double)DAY;
}

static struct phrase time_label(const struct axis *axis, int64_t time, int64_t step)
{
    if (step >= DAY)
        return time_phrase(axis, time, 0, DATE_SIZE);
    if (!within_a_day(axis))
        return time_phrase(axis, time, strlen("YYYY-"), strlen("MM-DD HH:MM"));
    if (step >= MINUTE)
        return time_phrase(axis, time, CLOCK_AT, strlen("HH:MM"));
    return time_phrase(axis, time, CLOCK_AT, strlen(step >= SECOND ? "HH:MM:SS" : "HH:MM:SS.mmm"));
}

struct phrase axis_context(const struct axis *axis)
{
    struct phrase date = time_phrase(axis, axis->least, 0, DATE_SIZE), offset = {""}, context;
    int64_t second = axis->least / SECOND;
    if (zone_offset(axis->zone, second))
        offset =
            time_phrase(axis, second * SECOND, strlen("YYYY-MM-DD HH:MM:SS.mmm"), strlen("+HH:MM"));
    snprintf(context.text, sizeof context.text, "from %.10s, UTC%.6s", date.text, offset.text);
    return context;
}

static size_t lag_ticks(const struct axis *axis, double spacing, struct tick *ticks)
{
    size_t count = 0;
    for (int64_t lag = 0; lag <= axis->most && lag < TIME_MAX && count < AXIS_MOST_TICKS;
         lag = round_duration((double)lag * 1.5)) {
        double pixel = axis_pixel(axis, lag);
        if (!count || fabs(pixel - ticks[count - 1].pixel) >= spacing)
            ticks[count++] = (struct tick){pixel, duration_phrase(lag)};
    }
    return count;
}

size_t axis_ticks(const struct axis *axis, double spacing, struct tick ticks[AXIS_MOST_TICKS])
{
    if (!axis->has_range)
        return 0;
    if (axis->kind == AXIS_LAG)
        return lag_ticks(axis, spacing, ticks);
    bool times = axis->kind == AXIS_TIME;
    double least_step = extent(axis) * spacing / fabs(axis->to_pixel - axis->from_pixel);
    int64_t step = times ? round_duration(least_step) : round_count(least_step);
    int64_t shift = times ? zone_offset(axis->zone, axis->least / SECOND) * SECOND : 0;
    size_t count = 0;
    for (int64_t value = time_add(axis->least, floor_remainder(-(axis->least + shift), step));
         value <= axis->most && count < AXIS_MOST_TICKS; value = time_add(value, step)) {
        /* Days are labelled at noon, which a change of clocks cannot move to another date. */
        int64_t labelled = step >= DAY ? time_add(value, DAY / 2) : value;
        struct phrase label =
            times ? time_label(axis, labelled, step) : phrase_count((uint64_t)value);
        ticks[count++] = (struct tick){axis_pixel(axis, value), label};
    }
    return count;
}
