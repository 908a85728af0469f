#include "value/time_read.h"

#include "base/word.h"
#include "value/exact.h"
#include "value/time_spelling.h"

/* The years that 64 bits of nanoseconds hold whole, and those in which `auto` tells epoch units
 * apart. */
enum {
    FIRST_YEAR = 1678,
    LAST_YEAR = 2261
};
#define AUTO_EARLIEST (631152000 * SECOND) /* 1990-01-01 */
#define AUTO_LATEST (4133980800 * SECOND)  /* 2101-01-01 */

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
    for (; *pattern; pattern++)
        if (*pattern == '%' && pattern[1] && strchr(letters, *++pattern))
            return true;
    return false;
}

bool time_format_parse(const char *name, struct time_format *format, struct error *error)
{
    format->unit = time_unit_named(strcmp(name, "%s") == 0 ? "s" : name);
    if (format->unit || strcmp(name, "auto") == 0)
        return true;
    if (!has_conversion(name, "YyFDxc") || has_conversion(name, "s") || strlen(name) > 100)
        return error_usage(error,
                           "%s is not auto, s, ms, us, ns, or a pattern with a year, such as "
                           "'%%d/%%m/%%Y %%H:%%M'",
                           phrase_quoted(slice_of(name)).text);
    format->pattern = name;
    return true;
}

static bool is_real_time(const struct clock_reading *reading)
{
    struct date date = reading->date;
    bool end_of_day =
        reading->hour == 24 && !reading->minute && !reading->second && !reading->nanosecond;
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= calendar_month_length(date.year, date.month) &&
           (reading->hour < 24 || end_of_day) && reading->minute < 60 && reading->second <= 60;
}

static enum time_result resolve(const struct time_format *format,
                                const struct clock_reading *reading, int64_t *time)
{
    if (!is_real_time(reading))
        return TIME_UNREADABLE;
    if (reading->date.year < FIRST_YEAR || reading->date.year > LAST_YEAR) {
        *time = reading->date.year < FIRST_YEAR ? TIME_MIN : TIME_MAX;
        return TIME_UNBOUNDED;
    }
    if (!reading->has_offset && format->needs_zone)
        return TIME_NO_ZONE;
    int64_t seconds = calendar_days(reading->date) * SECONDS_PER_DAY +
                      (reading->hour * 3600 + reading->minute * 60 + reading->second);
    seconds -= reading->has_offset ? reading->offset : zone_offset_of_local(format->zone, seconds);
    *time = seconds * SECOND + reading->nanosecond;
    return TIME_OK;
}

/* number * unit, rounded down to a nanosecond, if that is an instant. */
static bool scale_epoch(const struct number *number, const struct value *value, int64_t unit,
                        int64_t *time)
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
    *time = (int64_t)scaled;
    return fits && scaled >= -106650 * DAY && scaled < 106651 * DAY; /* FIRST_YEAR to LAST_YEAR. */
}

static bool guess_epoch(const struct number *number, const struct value *value, int64_t *time)
{
    for (int64_t unit = SECOND; unit; unit /= 1000) {
        bool fits = !number->scale && !number->wide
                        ? !__builtin_mul_overflow(number->coefficient, unit, time)
                        : scale_epoch(number, value, unit, time);
        if (fits && *time >= AUTO_EARLIEST && *time < AUTO_LATEST)
            return true;
    }
    return false;
}

static enum time_result parse_text(const struct time_format *format, struct slice text,
                                   int64_t *time)
{
    struct clock_reading reading;
    if (format->pattern && time_spelling_parse_pattern(text, format->pattern, &reading))
        return resolve(format, &reading, time);
    bool automatic = format->also_auto || (!format->pattern && !format->unit);
    if (automatic && time_spelling_parse(text, &reading))
        return resolve(format, &reading, time);
    bool negative = slice_starts_with(text, SLICE("-"));
    *time = negative ? TIME_MIN : TIME_MAX;
    return slice_equal_ignoring_case(slice_from(text, negative), SLICE("infinity"))
               ? TIME_UNBOUNDED
               : TIME_UNREADABLE;
}

NEVER_INLINE enum time_result parse_any(const struct time_format *format, const struct value *value,
                                        int64_t *time)
{
    struct number number;
    bool dashed = value->size > 4 && value->data[4] == '-';
    if (!dashed && (!format->pattern || format->also_auto) &&
        number_parse(value, &number) == NUMBER_OK) {
        if (format->unit)
            return scale_epoch(&number, value, format->unit, time) ? TIME_OK : TIME_UNREADABLE;
        if (guess_epoch(&number, value, time))
            return TIME_OK;
    }
    struct arena arena = {0};
    enum time_result result = parse_text(format, slice_trim(value_text(value, &arena)), time);
    if (arena.chunk)
        arena_release(&arena);
    return result;
}

/* The pairs of digits in a word such as "12:34:56", each in its first byte. Where `layout` has no
 * '0' the word must have the same byte, or the result is 0xFF throughout. */
static inline uint64_t read_pairs(uint64_t word, const char *layout)
{
    uint64_t marks = word_non_digits(load_word(layout)), literal = (marks >> 7) * 0xFF;
    uint64_t digits = word ^ load_word(layout);
    return (digits & literal) | word_non_digits(digits ^ '0' * EACH_BYTE)
               ? UINT64_MAX
               : digits * 10 + (digits >> 8);
}

NEVER_INLINE bool learn_date(struct time_cache *cache, const char *text)
{
    uint64_t front = read_pairs(load_word(text), "0000-00-"),
             back = read_pairs(load_word(text + 2), "00-00-00");
    struct clock_reading reading = {.date = {(int)(front & 0xFF) * 100 + (int)(front >> 16 & 0xFF),
                                             (int)(front >> 40 & 0xFF), (int)(back >> 48 & 0xFF)}};
    if (back == UINT64_MAX || !is_real_time(&reading) || reading.date.year < FIRST_YEAR ||
        reading.date.year > LAST_YEAR)
        return false;
    *cache = (struct time_cache){load_word(text), load_word(text + 2),
                                 calendar_days(reading.date) * SECONDS_PER_DAY};
    return true;
}

/* Up to eight digits that end at `end`, with eight readable bytes before that; or -1. */
static inline int64_t read_fraction(const char *end, size_t digits)
{
    uint64_t kept = UINT64_MAX << (8 - digits) * 8,
             word = (load_word(end - 8) & kept) | ('0' * EACH_BYTE & ~kept);
    return word_non_digits(word)
               ? -1
               : (int64_t)number_of_eight_digits(word) * number_powers_of_ten[9 - digits];
}

/* YYYY-MM-DDTHH:MM:SS and up to eight digits of fraction, on the cache's day, as if in UTC. */
ALWAYS_INLINE bool read_on_known_day(const struct time_cache *cache, struct slice text,
                                     int64_t *time)
{
    enum {
        WHOLE = sizeof "YYYY-MM-DDTHH:MM:SS" - 1
    };
    const char *at = text.data;
    if (text.size - WHOLE > 9 || load_word(at) != cache->year_and_month ||
        load_word(at + 2) != cache->day || !cache->day || (at[10] != 'T' && at[10] != ' '))
        return false;
    uint64_t clock = read_pairs(load_word(at + 11), "00:00:00");
    int64_t hour = (int64_t)(clock & 0xFF), minute = (int64_t)(clock >> 24 & 0xFF),
            second = (int64_t)(clock >> 48 & 0xFF);
    int64_t fraction = text.size == WHOLE ? 0
                       : at[WHOLE] == '.' && text.size > WHOLE + 1
                           ? read_fraction(slice_end(text), text.size - WHOLE - 1)
                           : -1;
    *time = (cache->midnight + hour * 3600 + minute * 60 + second) * SECOND + fraction;
    return hour <= 23 && minute <= 59 && second <= 59 && fraction >= 0;
}

/* The same on any day, followed by Z, +HH:MM or nothing. */
static bool parse_common(const struct time_format *format, struct time_cache *cache,
                         struct slice text, int64_t *time)
{
    const char *end = slice_end(text), *zone = text.data + strlen("YYYY-MM-DDTHH:MM:SS");
    if (zone > end || (!(cache->day && load_word(text.data) == cache->year_and_month &&
                         load_word(text.data + 2) == cache->day) &&
                       !learn_date(cache, text.data)))
        return false;
    while (zone < end && (is_digit(*zone) || *zone == '.'))
        zone++;
    struct slice clock = slice_between(text.data, zone);
    bool has_ninth = clock.size == strlen("YYYY-MM-DDTHH:MM:SS.123456789") && is_digit(zone[-1]);
    int32_t offset = 0;
    clock.size -= has_ninth;
    if (!read_on_known_day(cache, clock, time) ||
        (zone == end ? format->needs_zone : !zone_parse_offset(slice_between(zone, end), &offset)))
        return false;
    if (zone == end && format->zone)
        offset = zone_offset_of_local(format->zone, floor_divide(*time, SECOND));
    *time += (has_ninth ? zone[-1] - '0' : 0) - offset * SECOND;
    return true;
}

NEVER_INLINE enum time_result parse_unusual(const struct time_format *format,
                                            struct time_cache *cache, const struct value *value,
                                            int64_t *time)
{
    if (cache && parse_common(format, cache, value_spelling(value), time))
        return TIME_OK;
    return value->type < VALUE_NUMBER ? TIME_UNREADABLE : parse_any(format, value, time);
}

/* The hot path is a time in UTC on the same day as the last. */
enum time_result time_parse(const struct time_format *format, struct time_cache *cache,
                            const struct value *value, int64_t *time)
{
    if (UNLIKELY(!cache || format->pattern || (format->unit && !format->also_auto)))
        return parse_unusual(format, NULL, value, time);
    bool is_utc = value->size && value->data[value->size - 1] == 'Z';
    if (LIKELY((is_utc || !(format->zone || format->needs_zone)) &&
               read_on_known_day(cache, (struct slice){value->data, value->size - is_utc}, time)))
        return TIME_OK;
    return parse_unusual(format, cache, value, time);
}

static bool explain_order_of_parts(const struct value *value, const struct date_guess *guess,
                                   struct error *error)
{
    struct phrase quoted = phrase_quoted(value_spelling(value));
    if (guess->first > 12 || guess->second > 12 || guess->first == guess->second)
        return error_data(
            error,
            "%s: the order of day and month is never guessed; give it with --time-format '%s'",
            quoted.text, guess->second > 12 ? guess->month_first : guess->day_first);
    return error_data(error, "%s may be %s or %s; say which with --time-format '%s' or '%s'",
                      quoted.text, time_month_names[guess->first - 1],
                      time_month_names[guess->second - 1], guess->month_first, guess->day_first);
}

static bool explain(const struct time_format *format, const struct value *value,
                    enum time_result result, struct error *error)
{
    struct slice text = slice_trim(value_spelling(value));
    struct number number;
    struct clock_reading reading;
    struct date_guess guess;
    bool numeric = number_parse(value, &number) == NUMBER_OK;
    if (result == TIME_NO_ZONE)
        return value_error(value, "has no time zone; say which it is in with --input-tz ZONE",
                           error);
    if (result == TIME_UNBOUNDED || (numeric && format->unit))
        return value_error(value, "is outside the years 1678 to 2261; check --time-format", error);
    if (format->pattern)
        return error_data(error, "%s is not a time as in --time-format '%s'; change the pattern",
                          phrase_quoted(text).text, format->pattern);
    if (format->unit)
        return value_error(
            value, "is not a number, which --time-format asks for; try --time-format auto", error);
    if (numeric)
        return value_error(value,
                           "is not in the years 1990 to 2100 in any unit; say which it is with "
                           "--time-format s, ms, us or ns, or if it is a spreadsheet's count of "
                           "days, save it as a date",
                           error);
    if (time_spelling_parse(text, &reading))
        return value_error(value, "is not a date and time that exists; correct it", error);
    if (time_spelling_guess(text, &guess) && guess.first && guess.second)
        return explain_order_of_parts(value, &guess, error);
    return value_error(value, "is not a time; give its form with --time-format PATTERN", error);
}

bool time_explain(const struct time_format *format, const struct value *value,
                  enum time_result result, struct error *error)
{
    explain(format, value, result, error);
    if (format->is_right && strstr(error->message, "--time-format"))
        error_write_note(error, "for this side: --right-time-format");
    return false;
}
