#include "value/time_far.h"

#include <stdio.h>
#include <stdlib.h>

/* The calendar repeats every 400 years, and the cycle that starts in 1800 is within reach. */
enum {
    CYCLE_YEARS = 400,
    FIRST_YEAR = 1800,
    MOST_YEAR_DIGITS = 7
};
#define CYCLE ((int128)146097 * DAY)
#define FIRST_TIME (-62091 * DAY)
#define REACH (106650 * DAY)

static bool parse_shifted(const struct time_format *format, struct slice text, int128 *time)
{
    char copy[64], shifted[sizeof copy + 8], *rest;
    snprintf(copy, sizeof copy, "%.*s", SLICE_ARGS(text));
    int64_t year = strtol(copy, &rest, 10), near;
    if (text.size >= sizeof copy || *rest != '-' || rest - copy < 4 ||
        rest - copy > MOST_YEAR_DIGITS + 1)
        return false;
    int64_t cycles = floor_divide(year - FIRST_YEAR, CYCLE_YEARS);
    snprintf(shifted, sizeof shifted, "%d%s", (int)(year - cycles * CYCLE_YEARS), rest);
    struct value value = value_of(VALUE_TEXT, slice_of(shifted));
    if (time_parse(format, NULL, &value, &near) != TIME_OK)
        return false;
    *time = near + cycles * CYCLE;
    return true;
}

bool time_far_parse(const struct time_format *format, struct time_cache *cache,
                    const struct value *value, int128 *time, struct error *error)
{
    int64_t near = 0;
    enum time_result result = time_parse(format, cache, value, &near);
    *time = near;
    return LIKELY(result == TIME_OK) ||
           parse_shifted(format, slice_trim(value_spelling(value)), time) ||
           time_explain(format, value, result, error);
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
