#include "ops/metric/model/grain.h"

const char *const grain_names[] = {"minute", "hour",    "day",  "week",
                                   "month",  "quarter", "year", NULL};

static const struct duration sizes[] = {
    {.nanoseconds = MINUTE},
    {.nanoseconds = HOUR},
    {.in_days = true, .nanoseconds = DAY},
    {.in_days = true, .nanoseconds = 7 * DAY},
    {.months = 1},
    {.months = 3},
    {.months = 12},
};

struct grain grain_of(int number, struct zone *zone)
{
    struct grain grain = {.number = number};
    if (number)
        grid_init(&grain.grid, sizes[number - 1], sizes[number - 1], (struct duration){0}, zone,
                  &(struct error){0});
    return grain;
}

int64_t grain_start(const struct grain *grain, int64_t period)
{
    return grain->number ? grid_start(&grain->grid, period) : TIME_MIN;
}

int64_t grain_end(const struct grain *grain, int64_t period)
{
    return grain->number ? grid_end(&grain->grid, period) : TIME_MAX;
}

bool grain_has_edge(struct grain *grain, int64_t time)
{
    return time == TIME_MIN || time == TIME_MAX ||
           grain_start(grain, grain_period(grain, time)) == time;
}

int64_t grain_count(const struct grain *grain, struct duration length)
{
    const struct duration *size = &grain->grid.size;
    int64_t whole = size->months ? length.months : length.nanoseconds,
            part = size->months ? size->months : size->nanoseconds;
    return part && whole % part == 0 ? whole / part : 0;
}

bool grain_follows_zone(const struct grain *grain)
{
    return grain->grid.size.months || grain->grid.size.in_days;
}

/* Hours are counted in UTC, so they make up days only in a zone that is whole hours from it. */
bool grain_nests(struct grain *fine, struct grain *coarse, int64_t first, int64_t last)
{
    struct duration size = coarse->grid.size;
    if (!coarse->number)
        return true;
    /* Months differ in length, so a grain below a month nests in them only if it nests in a day. */
    if (size.months && !fine->grid.size.months)
        size = (struct duration){.nanoseconds = DAY};
    if (!grain_count(fine, size))
        return false;
    if (!coarse->grid.zone || grain_follows_zone(fine) || !grain_follows_zone(coarse) ||
        first > last)
        return true;
    for (int64_t period = grain_period(coarse, first), end = grain_period(coarse, last);
         period <= end + 1; period++)
        if (!grain_has_edge(fine, grain_start(coarse, period)))
            return false;
    return true;
}
