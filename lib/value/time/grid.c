#include "value/time/grid.h"

#include "value/exact.h"

#define MEAN_MONTH (2629746 * SECOND)
#define MONDAY_2000_01_03 (10959 * DAY)

static int64_t rough_length(const struct duration *duration)
{
    return duration->months ? duration->months * MEAN_MONTH : duration->nanoseconds;
}

static bool follows_calendar(const struct grid *grid)
{
    return grid->step.months || grid->step.in_days;
}

bool grid_init(struct grid *grid, struct duration size, struct duration step,
               struct duration offset, struct zone *zone, struct error *error)
{
    *grid = (struct grid){.size = size, .step = step, .offset = offset, .zone = zone};
    if (size.months && !follows_calendar(grid))
        return error_usage(error, "a window of months must step by days, weeks or months; give its "
                                  "size in days, as in 30d");
    if (offset.months && !step.months)
        return error_usage(
            error, "an --offset in months needs windows that step by months; give it in days");
    if (rough_length(&step) < MICROSECOND)
        return error_usage(error, "windows must start at least 1us apart");
    if (rough_length(&size) / rough_length(&step) > GRID_MOST_OVERLAP)
        return error_usage(
            error, "each record would be in more than 1,000,000 windows; use a longer --every");
    return true;
}

void grid_align_locally(struct grid *grid)
{
    grid->is_local = grid->zone && !follows_calendar(grid);
    if (grid->is_local)
        grid->usual_lead = zone_offset(grid->zone, MONDAY_2000_01_03 / SECOND) * SECOND;
}

static int64_t clamp(int128 time)
{
    if (time < TIME_MIN)
        return TIME_MIN;
    return time > TIME_MAX ? TIME_MAX : (int64_t)time;
}

static int64_t origin(const struct grid *grid)
{
    bool weeks = grid->step.in_days && grid->step.nanoseconds % (7 * DAY) == 0;
    return weeks ? MONDAY_2000_01_03 : 0;
}

static int128 add_months(int128 midnight, int64_t months)
{
    return (int128)calendar_days(
               calendar_add_months(calendar_date((int64_t)(midnight / DAY)), months)) *
           DAY;
}

/* How far a local grid's clock is ahead of UTC while the zone has this offset. Whole steps are left
 * out of its changes: they move no boundary, and would give two windows one number. */
static int64_t lead_of(const struct grid *grid, int32_t offset)
{
    return grid->usual_lead + (offset * SECOND - grid->usual_lead) % grid->step.nanoseconds;
}

/* The first instant at which a local grid's clock shows `reading` or later. */
static int128 instant_of(const struct grid *grid, int128 reading)
{
    int64_t about = floor_divide(clamp(reading - grid->usual_lead), SECOND);
    struct zone_change change = zone_change_near(grid->zone, about);
    int128 before = reading - lead_of(grid, change.before);
    int128 changed_at = (int128)change.at * SECOND;
    if (change.before == change.after || before < changed_at)
        return before;
    int128 after = reading - lead_of(grid, change.after);
    return MAX(after, changed_at);
}

/* The window's start or end, first on the clock that the grid counts by and then in UTC. */
static int64_t boundary(const struct grid *grid, int64_t window, bool end)
{
    int128 time = grid->step.months
                      ? add_months(0, window * grid->step.months + grid->offset.months)
                      : (int128)window * grid->step.nanoseconds + origin(grid);
    if (end)
        time =
            grid->size.months ? add_months(time, grid->size.months) : time + grid->size.nanoseconds;
    time += grid->offset.nanoseconds;
    if (grid->zone && follows_calendar(grid))
        time -=
            (int128)zone_offset_of_local(grid->zone, floor_divide(clamp(time), SECOND)) * SECOND;
    return clamp(grid->is_local ? instant_of(grid, time) : time);
}

int64_t grid_start(const struct grid *grid, int64_t window)
{
    return boundary(grid, window, false);
}

int64_t grid_end(const struct grid *grid, int64_t window)
{
    return boundary(grid, window, true);
}

/* The last window whose start, or end, is at or before `time`. */
static int64_t last_reached(const struct grid *grid, int64_t time, bool end)
{
    time = MIN(time, TIME_MAX - 1);
    int128 shifted = (int128)time + grid->usual_lead - rough_length(&grid->offset) - origin(grid) -
                     (end ? rough_length(&grid->size) : 0);
    int64_t step = rough_length(&grid->step);
    int64_t window = shifted == clamp(shifted) ? floor_divide((int64_t)shifted, step)
                                               : (int64_t)(shifted / step - (shifted % step < 0));
    if (!follows_calendar(grid) && !grid->is_local)
        return window;
    while (boundary(grid, window, end) > time)
        window--;
    while (boundary(grid, window + 1, end) <= time)
        window++;
    return window;
}

int64_t grid_first(const struct grid *grid, int64_t time)
{
    return last_reached(grid, time, true) + 1;
}

int64_t grid_last(const struct grid *grid, int64_t time)
{
    return last_reached(grid, time, false);
}

struct pane grid_pane(const struct grid *grid, int64_t time)
{
    int64_t first = grid_first(grid, time), last = grid_last(grid, time);
    int64_t start = grid_start(grid, last), next_start = grid_start(grid, last + 1);
    int64_t previous_end = grid_end(grid, first - 1), end = grid_end(grid, first);
    return (struct pane){.from = MAX(start, previous_end),
                         .until = MIN(next_start, end),
                         .first = first,
                         .last = last};
}
