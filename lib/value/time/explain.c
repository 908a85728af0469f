/* Why a value is not a time, and the fix. */
#include "value/time/digits.h"
#include "value/time/spelling.h"
#include "value/time/zone_names.h"

static bool has_unknown_zone(const struct time_format *format, struct slice text,
                             struct clock_reading *reading)
{
    bool is_read = format->pattern && time_spelling_parse_pattern(text, format->pattern, reading);
    if (!is_read && !time_spelling_parse(text, reading))
        return false;
    if (reading->has_offset || !reading->zone_name[0] || !clock_reading_exists(reading))
        return false;
    int32_t offset;
    return zone_name_offset(slice_of(reading->zone_name), format->zone,
                            clock_reading_seconds(reading), &offset) == ZONE_NAME_UNKNOWN;
}

void time_doubt_unknown_zone(const struct time_format *format, const struct value *value)
{
    struct clock_reading reading;
    if (has_unknown_zone(format, slice_trim(value_spelling(value)), &reading))
        doubts_raise(format->doubts,
                     "%s was compared as text, since %s is not one known offset; name the zone "
                     "that uses it with --input-tz ZONE",
                     phrase_quoted(value_spelling(value)).text, reading.zone_name);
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
    if (!format->unit && has_unknown_zone(format, text, &reading))
        return error_data(error,
                          "%s: %s is not one known offset; name the zone that uses it with "
                          "--input-tz ZONE",
                          phrase_quoted(text).text, reading.zone_name);
    if (format->pattern)
        return error_data(error, "%s is not a time as in --time-format '%s'; change the pattern",
                          phrase_quoted(text).text, format->pattern);
    if (format->unit)
        return value_error(
            value, "is not a number, which --time-format asks for; try --time-format auto", error);
    struct digits_reading other = time_digits_reading(text);
    if (other.format)
        return error_data(error,
                          "%s is not an epoch time in the years 1990 to 2100; if it is %s, say so "
                          "with --time-format '%s'",
                          phrase_quoted(text).text, other.what, other.format);
    if (numeric)
        return value_error(value,
                           "is not in the years 1990 to 2100 in any unit; say which it is with "
                           "--time-format s, ms, us or ns, or if it is a spreadsheet's count of "
                           "days, save it as a date",
                           error);
    if (time_spelling_parse(text, &reading))
        return value_error(value, "is not a date and time that exists; correct it", error);
    if (time_spelling_parse_pattern(text, "%b %d %H:%M:%S", &reading))
        return value_error(value, "has no year; give --year where it is read with --from syslog",
                           error);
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
