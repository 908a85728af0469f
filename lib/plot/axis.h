/* A plot's axes: from values to pixels, and where the ticks go. Shared by this folder only. */
#ifndef ETIDE_PLOT_AXIS_H
#define ETIDE_PLOT_AXIS_H

#include "base/error.h"
#include "value/time/zone.h"

enum axis_kind {
    AXIS_COUNT,
    AXIS_TIME,
    /* From 0, and logarithmic, since most lags are tiny and the few that matter are not. */
    AXIS_LAG,
};

struct axis {
    enum axis_kind kind;
    double from_pixel, to_pixel;
    struct zone *zone;
    bool has_range;
    int64_t least, most;
};

enum {
    AXIS_MOST_TICKS = 12
};

struct tick {
    double pixel;
    struct phrase label;
};

void axis_include(struct axis *axis, int64_t value);
double axis_pixel(const struct axis *axis, int64_t value);

/* Ticks at least `spacing` pixels apart. Returns their count. */
size_t axis_ticks(const struct axis *axis, double spacing, struct tick ticks[AXIS_MOST_TICKS]);

/* What a time axis's labels leave out, such as the date. */
struct phrase axis_context(const struct axis *axis);

#endif
