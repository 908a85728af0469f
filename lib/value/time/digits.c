#include "value/time/digits.h"

static int pair_at(struct slice digits, size_t at)
{
    return (digits.data[at] - '0') * 10 + digits.data[at + 1] - '0';
}

/* Whether a month, day, hour, minute and second start at `at`, as far as the digits go. The length
 * of the month is not checked, so that one mistyped date does not clear a field of dates. */
static bool spells_month_onward(struct slice digits, size_t at)
{
    static const int least[] = {1, 1, 0, 0, 0}, most[] = {12, 31, 24, 59, 60};
    for (size_t part = 0; part < COUNT_OF(least) && at + 2 <= digits.size; part++, at += 2)
        if (pair_at(digits, at) < least[part] || pair_at(digits, at) > most[part])
            return false;
    return true;
}

static bool is_between(struct slice digits, const char *least, const char *most)
{
    return digits.size == strlen(least) && slice_compare(digits, slice_of(least)) >= 0 &&
           slice_compare(digits, slice_of(most)) < 0;
}

struct digits_reading time_digits_reading(struct slice digits)
{
    static const char date[] = "a date and time without separators";
    for (size_t i = 0; i < digits.size; i++)
        if (!is_digit(digits.data[i]))
            return (struct digits_reading){0};
    if (digits.size < strlen("YYYYMMDDHH"))
        return (struct digits_reading){0};
    int century = pair_at(digits, 0);
    if ((century == 19 || century == 20) && spells_month_onward(digits, 4)) {
        if (digits.size == strlen("YYYYMMDDHH"))
            return (struct digits_reading){date, "%Y%m%d%H"};
        if (digits.size > strlen("YYYYMMDDHHMMSS"))
            return (struct digits_reading){date, "%Y%m%d%H%M%S%f"};
    }
    /* Earlier years of two digits would take in the epoch times of the present. */
    if (is_between(digits, "2000000000", "4200000000") && spells_month_onward(digits, 2))
        return (struct digits_reading){date, "%y%m%d%H%M"};
    /* These are about the years 1970 to 2060. */
    if (is_between(digits, "621000000000000000", "650000000000000000"))
        return (struct digits_reading){".NET ticks", "ticks"};
    if (is_between(digits, "116000000000000000", "145000000000000000"))
        return (struct digits_reading){"a Windows FILETIME", "filetime"};
    return (struct digits_reading){0};
}

void time_digits_weigh(const struct time_format *format, const struct value *value,
                       struct suspicion *suspicion, enum doubt_weight weight)
{
    if (suspicion->is_cleared || value_is_null(value))
        return;
    struct digits_reading other = {0};
    if (!format->unit && !format->pattern)
        other = time_digits_reading(slice_trim(value_spelling(value)));
    if (!other.format) {
        doubts_refute(format->doubts, suspicion);
        return;
    }
    if (!format->doubts || doubts_have(format->doubts, suspicion))
        return;
    doubts_suspect(format->doubts, suspicion, weight,
                   "%s was read as an epoch time, but like every value of its field it may be %s; "
                   "say which with --%stime-format '%s', or with s, ms, us or ns",
                   phrase_quoted(value_spelling(value)).text, other.what,
                   format->is_right ? "right-" : "", other.format);
}
