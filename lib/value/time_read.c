#include "value/time_read.h"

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
static inline uint64_t digit_pairs(uint64_t word, const char *layout)
{
    uint64_t marks = word_non_digits(load_word(layout)), literal = (marks >> 7) * 0xFF;
    uint64_t digits = word ^ load_word(layout);
    return (digits & literal) | word_non_digits(digits ^ '0' * EACH_BYTE)
               ? UINT64_MAX
               : digits * 10 + (digits >> 8);
}

NEVER_INLINE bool learn_date(struct time_cache *cache, const char *text)
{
    uint64_t front = digit_pairs(load_word(text), "0000-00-"),
             back = digit_pairs(load_word(text + 2), "00-00-00");
    struct clock_reading reading = {.date = {(int)(front & 0xFF) * 100 + (int)(front >> 16 & 0xFF),
                                             (int)(front >> 40 & 0xFF), (int)(back >> 48 & 0xFF)}};
    if (back == UINT64_MAX || !is_real_time(&reading) || reading.date.year < FIRST_YEAR ||
        reading.date.year > LAST_YEAR)
        return false;
    *cache = (struct time_cache){load_word(text), load_word(text + 2),
                                 calendar_days(reading.date) * SECONDS_PER_DAY};
    return true;
}

/* The hot path: YYYY-MM-DDTHH:MM:SS, any fraction, then Z, +HH:MM or nothing. */
static inline bool parse_common(const struct time_format *format, struct time_cache *cache,
                                struct slice text, int64_t *time)
{
    const char *at = text.data, *end = slice_end(text);
    if (text.size < strlen("YYYY-MM-DDTHH:MM:SS") || (at[10] != 'T' && at[10] != ' '))
        return false;
    bool known =
        cache->day && load_word(at) == cache->year_and_month && load_word(at + 2) == cache->day;
    if (UNLIKELY(!known) && !learn_date(cache, at))
        return false;
    uint64_t clock = digit_pairs(load_word(at + 11), "00:00:00");
    int64_t hour = (int64_t)(clock & 0xFF), minute = (int64_t)(clock >> 24 & 0xFF),
            second = (int64_t)(clock >> 48 & 0xFF), fraction = 0;
    if ((hour > 23) | (minute > 59) | (second > 59))
        return false;
    at += strlen("YYYY-MM-DDTHH:MM:SS");
    if (at < end && *at == '.') {
        const char *first = ++at, *limit = end - at > 9 ? at + 9 : end;
        for (; at < limit && is_digit(*at); at++)
            fraction = fraction * 10 + *at - '0';
        if (at == first)
            return false;
        fraction *= number_powers_of_ten[9 - (at - first)];
    }
    int64_t seconds = cache->midnight + hour * 3600 + minute * 60 + second;
    int32_t offset = 0;
    if (at == end) {
        if (format->needs_zone)
            return false;
        if (format->zone)
            offset = zone_offset_of_local(format->zone, seconds);
    } else if (end - at != 1 || *at != 'Z') {
        int32_t stated;
        if (!zone_parse_offset(slice_between(at, end), &stated))
            return false;
        offset = stated;
    }
    *time = (seconds - offset) * SECOND + fraction;
    return true;
}

enum time_result time_parse(const struct time_format *format, struct time_cache *cache,
                            const struct value *value, int64_t *time)
{
    bool automatic = !format->pattern && (!format->unit || format->also_auto);
    if (LIKELY(automatic && cache && parse_common(format, cache, value_spelling(value), time)))
        return TIME_OK;
    return value->type < VALUE_NUMBER ? TIME_UNREADABLE : parse_any(format, value, time);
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
        return value_error(value,
                           "is outside the years 1678 to 2261; check --time-format, or set such "
                           "records aside with --rejects FILE",
                           error);
    if (format->pattern)
        return error_data(error,
                          "%s is not a time as in --time-format '%s'; change the pattern, or set "
                          "such records aside with --rejects FILE",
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
        return value_error(value,
                           "is not a date and time that exists; correct it, or set such records "
                           "aside with --rejects FILE",
                           error);
    if (time_spelling_guess(text, &guess) && guess.first && guess.second)
        return explain_order_of_parts(value, &guess, error);
    return value_error(value,
                       "is not a time; give its form with --time-format PATTERN, or set such "
                       "records aside with --rejects FILE",
                       error);
}

bool time_explain(const struct time_format *format, const struct value *value,
                  enum time_result result, struct error *error)
{
    explain(format, value, result, error);
    struct error advice = *error;
    if (format->is_right && strstr(advice.message, "--time-format"))
        error_write(error, advice.kind, "%.900s (for this side: --right-time-format)",
                    advice.message);
    return false;
}
