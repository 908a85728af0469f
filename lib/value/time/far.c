#include "value/time/far.h"

#include <stdlib.h>

#include "value/time/digits.h"

/* The calendar repeats every 400 years, and the cycle that starts in 1800 is within reach. */
enum {
    CYCLE_YEARS = 400
};
#define CYCLE ((int128)146097 * DAY)
#define FIRST_TIME (-62091 * DAY)
#define REACH (106650 * DAY)

/* Rounded down, also before 1970. */
static int64_t whole_seconds(int128 time)
{
    return (int64_t)(time / SECOND - (time % SECOND < 0));
}

int64_t time_rank(int128 time)
{
    if (time >= TIME_INFINITY)
        return TIME_MAX - 1;
    if (time <= -TIME_INFINITY)
        return TIME_MIN + 1;
    if (time > TIME_RANKS_FAR)
        return TIME_RANKS_FAR + whole_seconds(time - TIME_RANKS_FAR);
    if (time < -TIME_RANKS_FAR)
        return -TIME_RANKS_FAR + whole_seconds(time + TIME_RANKS_FAR);
    return (int64_t)time;
}

int128 time_of_rank(int64_t rank)
{
    if (rank >= TIME_MAX - 1)
        return TIME_INFINITY;
    if (rank <= TIME_MIN + 1)
        return -TIME_INFINITY;
    if (rank > TIME_RANKS_FAR)
        return TIME_RANKS_FAR + (int128)(rank - TIME_RANKS_FAR) * SECOND;
    if (rank < -TIME_RANKS_FAR)
        return -TIME_RANKS_FAR + (int128)(rank + TIME_RANKS_FAR) * SECOND;
    return rank;
}

int128 time_far_local(struct zone *zone, int128 time)
{
    if (!zone)
        return time;
    /* Written offsets have no seconds. */
    return time + (int128)(zone_offset(zone, whole_seconds(time)) / 60) * MINUTE;
}

bool time_far_parse(const struct time_format *format, struct time_cache *cache,
                    const struct value *value, int128 *time, struct error *error)
{
    int64_t near = 0;
    enum time_result result = time_parse(format, cache, value, &near);
    *time = near;
    if (LIKELY(result == TIME_OK)) {
        if (UNLIKELY(format->digits && !format->digits->is_cleared) && value->size > 4 &&
            value->data[4] != '-')
            time_digits_weigh(format, value, format->digits, DOUBT_REFUSES_AT_END);
        return true;
    }
    if (result == TIME_UNBOUNDED) {
        time_parse_exact(format, value, time);
        if (*time != TIME_INFINITY && *time != -TIME_INFINITY)
            return true;
    }
    return time_explain(format, value, result, error);
}

enum value_type time_far_write(const struct time_style *style, int128 time, struct time_text *text,
                               struct buffer *out)
{
    if (LIKELY(time >= -REACH && time < REACH)) {
        struct value value = time_write(style, (int64_t)time, text);
        buffer_add(out, value_spelling(&value));
        return value.type;
    }
    int128 cycles = (time - FIRST_TIME) / CYCLE - ((time - FIRST_TIME) % CYCLE < 0);
    struct time_text own = {0};
    struct value value =
        time_write(&(struct time_style){0}, (int64_t)(time - cycles * CYCLE), &own);
    long long year = strtol(value.data, NULL, 10) + (long long)cycles * CYCLE_YEARS;
    buffer_printf(out, year < 0 || year > 9999 ? "%+05lld" : "%04lld", year);
    buffer_add(out, slice_from(value_spelling(&value), strlen("YYYY")));
    return VALUE_STRING;
}
