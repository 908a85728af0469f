/* Say that the clocks go back from 03:00 to 02:00. A reading in between is its first occurrence,
 * unless that would put it well behind the newest time so far: then the clock has gone back.
 *
 * Two kinds of input need more. In an hourly series the clock only stands still, at 02:00, 02:00;
 * so once that reading has had as many records as the whole hour before it, the rest are the
 * second. And a file may hold several series, one after another; so the trail starts over when it
 * is back before 02:00. */
#include "value/time/clock_trail.h"

/* In seconds: how far out of order a record may be without the clock having gone back; and once it
 * has, how late one from before that may still come. */
enum {
    MOST_DISORDER = 300,
    MOST_STRAGGLING = 60
};

static bool is_repeated(struct zone_change change, int64_t reading)
{
    return reading >= change.at + change.after && reading < change.at + change.before;
}

/* Returns false if it ends an hourly series' repeated reading, and that had no two equal halves. */
static bool count_run(struct clock_trail *trail, struct zone_change change, int64_t reading)
{
    if (reading == trail->last_reading) {
        trail->run++;
        return true;
    }
    bool was_split = is_repeated(change, trail->last_reading) && trail->hourly_run &&
                     trail->run > trail->hourly_run;
    bool was_even = !was_split || trail->run - trail->hourly_run == trail->hourly_run;
    bool is_hourly = trail->run && reading > trail->last_reading &&
                     (reading - trail->last_reading) % (change.before - change.after) == 0;
    trail->hourly_run = is_hourly ? trail->run : 0;
    trail->last_reading = reading;
    trail->run = 1;
    return was_even;
}

static enum trail_finding leave_repeats(struct clock_trail *trail)
{
    bool was_undecided = clock_trail_is_undecided(trail);
    trail->has_repeats = false;
    return was_undecided ? TRAIL_NEVER_WENT_BACK : TRAIL_CLEAR;
}

/* One such reading among the repeated ones is only late. Two in a row begin another series. */
static enum trail_finding follow_early(struct clock_trail *trail, int64_t instant)
{
    bool starts_over = trail->was_early || !trail->has_repeats;
    trail->was_early = true;
    if (!starts_over)
        return TRAIL_CLEAR;
    enum trail_finding finding = leave_repeats(trail);
    trail->newest = instant;
    trail->has_gone_back = false;
    return finding;
}

static enum trail_finding follow_repeated(struct clock_trail *trail, struct zone_change change,
                                          int64_t reading, int32_t *offset)
{
    int64_t tolerance = trail->has_gone_back ? MOST_STRAGGLING : MOST_DISORDER;
    bool is_behind = reading - change.before + tolerance <= trail->newest;
    bool stands_still = trail->hourly_run && trail->run > trail->hourly_run;
    *offset = is_behind || stands_still ? change.after : change.before;
    int64_t instant = reading - *offset;
    bool is_still_behind = instant + MOST_DISORDER <= trail->newest;
    trail->has_repeats = true;
    trail->has_gone_back |= *offset == change.after;
    trail->newest = MAX(trail->newest, instant);
    return is_still_behind ? TRAIL_UNCLEAR : TRAIL_CLEAR;
}

static enum trail_finding follow_near_change(struct clock_trail *trail, struct zone_change change,
                                             int64_t reading, int32_t *offset)
{
    if (reading < change.at + change.after) {
        *offset = change.before;
        return follow_early(trail, reading - *offset);
    }
    trail->was_early = false;
    if (is_repeated(change, reading))
        return follow_repeated(trail, change, reading, offset);
    *offset = change.after;
    trail->newest = MAX(trail->newest, reading - *offset);
    return leave_repeats(trail);
}

enum trail_finding clock_trail_follow(struct clock_trail *trail, struct zone_change change,
                                      int64_t reading, int32_t *offset)
{
    enum trail_finding of_earlier = TRAIL_CLEAR;
    if (trail->change_at != change.at) {
        of_earlier = leave_repeats(trail);
        *trail = (struct clock_trail){
            .change_at = change.at, .newest = INT64_MIN, .last_reading = INT64_MIN};
    }
    if (!count_run(trail, change, reading))
        of_earlier = TRAIL_UNCLEAR;
    enum trail_finding finding = follow_near_change(trail, change, reading, offset);
    return finding == TRAIL_CLEAR ? of_earlier : finding;
}
