#include "value/time/read.h"

#include "base/word.h"
#include "value/time/spelling.h"
#include "value/time/usual.h"
#include "value/time/zone_names.h"

/* The years that 64 bits of nanoseconds hold whole, and those in which `auto` tells epoch units
 * apart. */
enum {
    FIRST_YEAR = 1678,
    LAST_YEAR = 2261
};
#define AUTO_EARLIEST (631152000 * SECOND) /* 1990-01-01 */
#define AUTO_LATEST (4133980800 * SECOND)  /* 2101-01-01 */

/* In seconds after 1970. */
#define YEAR_1 INT64_C(-62135596800)
#define YEAR_1601 INT64_C(-11644473600)
#define YEAR_10000 INT64_C(253402300800)

int64_t time_unit_named(const char *name)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return number_powers_of_ten[i * 3];
    return 0;
}

static bool has_conversion(const char *pattern, const char *letters)
{
    return time_pattern_find(pattern, letters).size > 0;
}

static bool ignores_its_week(const char *pattern)
{
    if (!has_conversion(pattern, "UVW") || has_conversion(pattern, "dejFDxc"))
        return false;
    return !time_pattern_names_day_by_week(pattern);
}

bool time_format_parse(const char *name, struct time_format *format, struct error *error)
{
    format->counts_clock = strcmp(name, "ticks") == 0;
    if (format->counts_clock || strcmp(name, "filetime") == 0) {
        format->unit = 100;
        format->origin = format->counts_clock ? YEAR_1 : YEAR_1601;
        return true;
    }
    format->unit = time_unit_named(strcmp(name, "%s") == 0 ? "s" : name);
    if (format->unit || strcmp(name, "auto") == 0)
        return true;
    if (!has_conversion(name, "YyFDxc") || has_conversion(name, "s") || strlen(name) > 100)
        return error_usage(error,
                           "%s is not auto, s, ms, us, ns, ticks, filetime, or a pattern with a "
                           "year, such as '%%d/%%m/%%Y %%H:%%M'",
                           phrase_quoted(slice_of(name)).text);
    if (ignores_its_week(name))
        return error_usage(
            error,
            "%s does not name a day; a week is read only as %%U or %%W, together "
            "with a weekday such as %%u and the year, and with no %%p, %%z or %%f between them",
            phrase_quoted(slice_of(name)).text);
    format->pattern = name;
    return true;
}

static int32_t offset_of_repeated(const struct time_format *format, int64_t seconds,
                                  struct slice text)
{
    struct zone_change change = zone_change_near(format->zone, seconds);
    if (format->ambiguous == AMBIGUOUS_LAST)
        return change.after;
    if (format->ambiguous == AMBIGUOUS_UNSAID)
        doubts_raise(
            format->doubts,
            "%s occurs twice, since the clocks went back; such times are taken as the "
            "first, unless they have an offset or an abbreviation such as CET. Choose with "
            "--ambiguous first, last or infer",
            phrase_quoted(text).text);
    if (format->ambiguous == AMBIGUOUS_INFER)
        doubts_raise(
            format->doubts,
            "%s occurs twice, and was taken as the first, since --ambiguous infer sees only "
            "what is read as a time when it comes; read it then with --set 'FIELD=cast(FIELD as "
            "timestamp)'",
            phrase_quoted(text).text);
    return change.before;
}

static int32_t offset_of_local(const struct time_format *format, int64_t seconds, struct slice text)
{
    if (UNLIKELY(format->watch)) {
        struct zone_change change = zone_change_near(format->zone, seconds);
        if (change.before > change.after)
            return format->watch->place(format->watch, change, seconds, text);
    }
    int32_t offset;
    enum local_time occurs = zone_place_local(format->zone, seconds, &offset);
    if (UNLIKELY(occurs == LOCAL_TWICE))
        return offset_of_repeated(format, seconds, text);
    if (UNLIKELY(occurs == LOCAL_SKIPPED))
        doubts_raise(format->doubts,
                     "%s never occurred, since the clocks went forward; such times are moved "
                     "forward too. Is --input-tz right?",
                     phrase_quoted(text).text);
    return offset;
}

static bool offset_of_name(const struct time_format *format, const struct clock_reading *reading,
                           struct slice text, int32_t *offset)
{
    enum zone_name_result result = zone_name_offset(slice_of(reading->zone_name), format->zone,
                                                    clock_reading_seconds(reading), offset);
    if (result == ZONE_NAME_GUESSED && !reading->is_mail_date)
        doubts_raise(format->doubts,
                     "%s: %s has several meanings, and was taken as North America's; name the "
                     "zone that uses it with --input-tz ZONE",
                     phrase_quoted(text).text, reading->zone_name);
    return result != ZONE_NAME_UNKNOWN;
}

static enum time_result resolve(const struct time_format *format,
                                const struct clock_reading *reading, struct slice text,
                                int128 *time)
{
    if (!clock_reading_exists(reading))
        return TIME_UNREADABLE;
    bool is_far = reading->date.year < FIRST_YEAR || reading->date.year > LAST_YEAR;
    int64_t seconds = clock_reading_seconds(reading);
    int32_t offset = 0;
    if (reading->has_offset) {
        offset = reading->offset;
    } else if (reading->zone_name[0]) {
        if (!offset_of_name(format, reading, text, &offset))
            return TIME_UNREADABLE;
    } else if (format->needs_zone && !is_far) {
        return TIME_NO_ZONE;
    } else if (format->zone && reading->is_date_alone) {
        /* A date means the start of its day whatever the clocks do. */
        offset = zone_offset_of_local(format->zone, seconds);
    } else if (format->zone) {
        offset = offset_of_local(format, seconds, text);
    }
    *time = (int128)(seconds - offset) * SECOND + reading->nanosecond;
    return is_far ? TIME_UNBOUNDED : TIME_OK;
}

/* number * unit, rounded down to a nanosecond. False if that is beyond all times. */
static bool scale_epoch(const struct number *number, const struct value *value, int64_t unit,
                        int128 *time)
{
    struct exact exact = number->wide ? exact_of_number(number, value)
                                      : exact_of(number->coefficient, number->scale);
    int128 scaled = 0;
    bool fits = !exact.is_big && !__builtin_mul_overflow(exact.small, (int128)unit, &scaled);
    for (int32_t scale = exact.scale; fits && scale < 0; scale++)
        fits = !__builtin_mul_overflow(scaled, (int128)10, &scaled);
    for (int32_t scale = exact.scale; scale > 0; scale--)
        scaled = (scaled - (scaled < 0 ? 9 : 0)) / 10;
    exact_release(&exact);
    *time = scaled;
    return fits && scaled > -TIME_INFINITY && scaled < TIME_INFINITY;
}

/* Outside the years 1 to 9999 the unit is surely wrong. */
static enum time_result read_count(const struct time_format *format, const struct number *number,
                                   const struct value *value, int128 *time)
{
    if (!scale_epoch(number, value, format->unit, time))
        return TIME_UNREADABLE;
    *time += (int128)format->origin * SECOND;
    if (format->counts_clock && format->zone && time_is_near(*time)) {
        int64_t seconds = floor_divide((int64_t)*time, SECOND);
        *time -= (int128)offset_of_local(format, seconds, value_spelling(value)) * SECOND;
    }
    if (LIKELY(time_is_near(*time)))
        return TIME_OK;
    bool is_plausible = *time >= (int128)YEAR_1 * SECOND && *time < (int128)YEAR_10000 * SECOND;
    return is_plausible ? TIME_UNBOUNDED : TIME_UNREADABLE;
}

static bool guess_epoch(const struct number *number, const struct value *value, int128 *time)
{
    for (int64_t unit = SECOND; unit; unit /= 1000) {
        if (!number->scale && !number->wide)
            *time = (int128)number->coefficient * unit;
        else if (!scale_epoch(number, value, unit, time))
            continue;
        if (*time >= AUTO_EARLIEST && *time < AUTO_LATEST)
            return true;
    }
    return false;
}

static enum time_result parse_text(const struct time_format *format, struct slice text,
                                   int128 *time)
{
    struct clock_reading reading;
    bool automatic = format->also_auto || (!format->pattern && !format->unit);
    if (automatic && time_spelling_parse(text, &reading))
        return resolve(format, &reading, text, time);
    bool negative = slice_starts_with(text, SLICE("-"));
    *time = negative ? -TIME_INFINITY : TIME_INFINITY;
    return slice_equal_ignoring_case(slice_from(text, negative), SLICE("infinity"))
               ? TIME_UNBOUNDED
               : TIME_UNREADABLE;
}

/* Tries the pattern, then numbers, and then the usual spellings. */
enum time_result time_parse_exact(const struct time_format *format, const struct value *value,
                                  int128 *time)
{
    struct clock_reading reading;
    struct number number;
    if (value->type < VALUE_NUMBER)
        return TIME_UNREADABLE;
    if (UNLIKELY(value->flags & VALUE_ESCAPED)) {
        struct arena arena = {0};
        struct value plain = value_of(VALUE_TEXT, value_text(value, &arena));
        enum time_result result = time_parse_exact(format, &plain, time);
        arena_release(&arena);
        return result;
    }
    struct slice text = value_spelling(value);
    if (format->pattern && time_spelling_parse_pattern(slice_trim(text), format->pattern, &reading))
        return resolve(format, &reading, text, time);
    bool dashed = value->size > 4 && value->data[4] == '-';
    if (!dashed && (!format->pattern || format->also_auto) &&
        number_parse(value, &number) == NUMBER_OK) {
        if (format->unit)
            return read_count(format, &number, value, time);
        if (guess_epoch(&number, value, time))
            return TIME_OK;
    }
    return parse_text(format, slice_trim(text), time);
}

NEVER_INLINE bool learn_date(struct time_cache *cache, const char *text)
{
    uint64_t front = read_pairs(load_word(text), "0000-00-"),
             back = read_pairs(load_word(text + 2), "00-00-00");
    struct clock_reading reading = {.date = {(int)(front & 0xFF) * 100 + (int)(front >> 16 & 0xFF),
                                             (int)(front >> 40 & 0xFF), (int)(back >> 48 & 0xFF)}};
    if (back == UINT64_MAX || !clock_reading_exists(&reading) || reading.date.year < FIRST_YEAR ||
        reading.date.year > LAST_YEAR)
        return false;
    *cache = (struct time_cache){load_word(text), load_word(text + 2),
                                 calendar_days(reading.date) * SECONDS_PER_DAY};
    return true;
}

/* As read_on_known_day, on any day, followed by Z, +HH:MM or nothing. */
static bool parse_common(const struct time_format *format, struct time_cache *cache,
                         struct slice text, int64_t *time)
{
    const char *end = slice_end(text), *zone = text.data + strlen("YYYY-MM-DDTHH:MM:SS");
    if (zone > end)
        return false;
    if (!is_cached_date(cache, text.data) && !learn_date(cache, text.data))
        return false;
    while (zone < end && (is_digit(*zone) || *zone == '.'))
        zone++;
    struct slice clock = slice_between(text.data, zone);
    bool has_ninth = clock.size == strlen("YYYY-MM-DDTHH:MM:SS.123456789") && is_digit(zone[-1]);
    int32_t offset = 0;
    clock.size -= has_ninth;
    if (!read_on_known_day(cache, clock, time))
        return false;
    if (zone < end) {
        if (!zone_parse_offset(slice_between(zone, end), &offset))
            return false;
    } else if (format->needs_zone) {
        return false;
    } else if (format->zone) {
        offset = offset_of_local(format, floor_divide(*time, SECOND), text);
    }
    *time += (has_ninth ? zone[-1] - '0' : 0) - offset * SECOND;
    return true;
}

NEVER_INLINE enum time_result parse_unusual(const struct time_format *format,
                                            struct time_cache *cache, const struct value *value,
                                            int64_t *time)
{
    if (cache && parse_common(format, cache, value_spelling(value), time))
        return TIME_OK;
    int128 exact = 0;
    struct number number;
    if (cache && !format->unit && number_parse_long(value, &number) &&
        guess_epoch(&number, value, &exact)) {
        *time = (int64_t)exact;
        return TIME_OK;
    }
    enum time_result result = time_parse_exact(format, value, &exact);
    if (result == TIME_UNBOUNDED)
        *time = exact < 0 ? TIME_MIN : TIME_MAX;
    else
        *time = (int64_t)exact;
    return result;
}

/* The hot path is a time in UTC on the same day as the last. */
enum time_result time_parse(const struct time_format *format, struct time_cache *cache,
                            const struct value *value, int64_t *time)
{
    if (UNLIKELY(!cache || !time_format_takes_usual(format)))
        return parse_unusual(format, NULL, value, time);
    if (LIKELY(time_parse_usual(format, cache, value, time)))
        return TIME_OK;
    return parse_unusual(format, cache, value, time);
}
