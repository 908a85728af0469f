#include "value/time/spelling.h"

#include <stdio.h>
#include <time.h>

#include "value/time/zone.h"

const char *const time_month_names[12] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};

const char *const time_day_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};

bool clock_reading_exists(const struct clock_reading *reading)
{
    struct date date = reading->date;
    bool end_of_day =
        reading->hour == 24 && !reading->minute && !reading->second && !reading->nanosecond;
    if (date.month < 1 || date.month > 12)
        return false;
    if (date.day < 1 || date.day > calendar_month_length(date.year, date.month))
        return false;
    return (reading->hour < 24 || end_of_day) && reading->minute < 60 && reading->second <= 60;
}

int64_t clock_reading_seconds(const struct clock_reading *reading)
{
    return calendar_days(reading->date) * SECONDS_PER_DAY +
           (reading->hour * 3600 + reading->minute * 60 + reading->second);
}

struct cursor {
    const char *at, *end;
};

static bool next_is(const struct cursor *cursor, const char *choices)
{
    for (; cursor->at < cursor->end && *choices; choices++)
        if (*cursor->at == *choices)
            return true;
    return false;
}

static bool take_one_of(struct cursor *cursor, const char *choices)
{
    bool found = next_is(cursor, choices);
    cursor->at += found;
    return found;
}

static void skip_all_of(struct cursor *cursor, const char *choices)
{
    while (take_one_of(cursor, choices))
        continue;
}

static int digits_ahead(const struct cursor *cursor)
{
    int count = 0;
    while (cursor->at + count < cursor->end && is_digit(cursor->at[count]))
        count++;
    return count;
}

static bool take_number(struct cursor *cursor, int fewest, int most, int *number)
{
    int count = 0;
    for (*number = 0; count < most && cursor->at < cursor->end && is_digit(*cursor->at); count++)
        *number = *number * 10 + *cursor->at++ - '0';
    return count >= fewest;
}

/* Digits past the ninth are dropped. */
static bool take_fraction(struct cursor *cursor, int64_t *nanosecond)
{
    const char *start = cursor->at;
    *nanosecond = 0;
    for (int64_t unit = SECOND / 10; cursor->at < cursor->end && is_digit(*cursor->at); unit /= 10)
        *nanosecond += (*cursor->at++ - '0') * unit;
    return cursor->at > start;
}

/* A name of `names`, or three or more of its first letters. Counts from 1; 0 is none. */
static int take_name(struct cursor *cursor, const char *const *names, int count)
{
    struct slice word = {cursor->at, 0};
    while (slice_end(word) < cursor->end && is_letter(*slice_end(word)))
        word.size++;
    for (int i = 0; i < count && word.size >= 3; i++) {
        if (ascii_lower(*word.data) == ascii_lower(*names[i]) && word.size <= strlen(names[i]) &&
            slice_equal_ignoring_case(word, (struct slice){names[i], word.size})) {
            cursor->at += word.size;
            return i + 1;
        }
    }
    return 0;
}

static bool take_year_first(struct cursor *cursor, struct date *date)
{
    take_number(cursor, 4, 4, &date->year);
    if (!next_is(cursor, "-/."))
        return take_number(cursor, 2, 2, &date->month) && take_number(cursor, 2, 2, &date->day);
    const char separator[] = {*cursor->at++, '\0'};
    return take_number(cursor, 1, 2, &date->month) && take_one_of(cursor, separator) &&
           take_number(cursor, 1, 2, &date->day);
}

/* ISO 8601's expanded year, as in +10000-01-01 or -0044-03-15. PostgreSQL leaves out the plus. */
static bool take_expanded_date(struct cursor *cursor, struct date *date)
{
    bool negative = next_is(cursor, "-");
    take_one_of(cursor, "+-");
    if (!take_number(cursor, 4, 7, &date->year) || !take_one_of(cursor, "-"))
        return false;
    if (negative)
        date->year = -date->year;
    return take_number(cursor, 2, 2, &date->month) && take_one_of(cursor, "-") &&
           take_number(cursor, 2, 2, &date->day);
}

/* "Tue, 8 Mar ", "08/Mar/" or "March 8, ". */
static bool take_day_and_month(struct cursor *cursor, struct date *date)
{
    static const char between[] = " ,./-";
    if (take_name(cursor, time_day_names, 7))
        skip_all_of(cursor, " ,");
    bool day_first = take_number(cursor, 1, 2, &date->day);
    if (day_first)
        skip_all_of(cursor, between);
    date->month = take_name(cursor, time_month_names, 12);
    skip_all_of(cursor, between);
    if (!day_first && (digits_ahead(cursor) > 2 || !take_number(cursor, 1, 2, &date->day)))
        return false;
    skip_all_of(cursor, between);
    return date->month != 0;
}

static bool take_half_day(struct cursor *cursor, int *hour)
{
    struct cursor ahead = *cursor;
    skip_all_of(&ahead, " ");
    bool afternoon = next_is(&ahead, "Pp");
    if (!take_one_of(&ahead, "AaPp") || !take_one_of(&ahead, "Mm"))
        return true;
    *cursor = ahead;
    bool valid = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + (afternoon ? 12 : 0);
    return valid;
}

/* SQL Server puts a colon before milliseconds. Two digits there would be the frames of a film. */
static bool take_fraction_sign(struct cursor *cursor)
{
    if (next_is(cursor, ":") && digits_ahead(&(struct cursor){cursor->at + 1, cursor->end}) == 3)
        return take_one_of(cursor, ":");
    return take_one_of(cursor, ".,");
}

static bool take_clock(struct cursor *cursor, struct clock_reading *reading)
{
    bool basic = digits_ahead(cursor) >= 4, has_seconds;
    if (!take_number(cursor, 1, 2, &reading->hour))
        return false;
    if (!basic && !take_one_of(cursor, ":"))
        return false;
    if (!take_number(cursor, 2, 2, &reading->minute))
        return false;
    has_seconds = basic ? digits_ahead(cursor) > 0 : take_one_of(cursor, ":");
    if (has_seconds && !take_number(cursor, 2, 2, &reading->second))
        return false;
    if (has_seconds && take_fraction_sign(cursor) && !take_fraction(cursor, &reading->nanosecond))
        return false;
    return take_half_day(cursor, &reading->hour);
}

static struct slice take_word(struct cursor *cursor)
{
    skip_all_of(cursor, " ");
    const char *start = cursor->at;
    while (cursor->at < cursor->end && *cursor->at != ' ' && *cursor->at != '[')
        cursor->at++;
    return slice_between(start, cursor->at);
}

static bool is_all_letters(struct slice word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!is_letter(word.data[i]))
            return false;
    return true;
}

static bool read_zone(struct slice word, struct clock_reading *reading)
{
    int32_t offset;
    if (zone_parse_offset(word, &offset)) {
        reading->has_offset = true;
        reading->offset = offset;
        return true;
    }
    if (word.size < 3 || word.size > 5 || !is_all_letters(word))
        return false;
    *slice_copy(reading->zone_name, word) = '\0';
    return true;
}

/* The zone, which a name may follow: "+0100 CET", "+0100 (CET)" or "+01:00[Europe/Paris]". Where a
 * zone has no abbreviation, Go writes its offset again: "+0400 +04". */
static bool take_zone(struct cursor *cursor, struct clock_reading *reading)
{
    if (cursor->at == cursor->end)
        return true;
    if (!read_zone(take_word(cursor), reading))
        return false;
    skip_all_of(cursor, " ");
    if (next_is(cursor, "(["))
        return cursor->end[-1] == (*cursor->at == '(' ? ')' : ']');
    struct slice name = slice_between(cursor->at, cursor->end);
    int32_t again;
    return is_all_letters(name) ||
           (reading->has_offset && zone_parse_offset(name, &again) && again == reading->offset);
}

/* What follows "Mon Mar  2 " in the output of date(1): "09:00:01 CET 2026". */
static bool take_clock_and_year(struct cursor *cursor, struct clock_reading *reading)
{
    if (!take_clock(cursor, reading))
        return false;
    skip_all_of(cursor, " ");
    if (!digits_ahead(cursor) && !read_zone(take_word(cursor), reading))
        return false;
    skip_all_of(cursor, " ");
    return take_number(cursor, 4, 4, &reading->date.year) && cursor->at == cursor->end;
}

static bool take_after_date(struct cursor *cursor, struct clock_reading *reading)
{
    reading->is_date_alone = cursor->at == cursor->end;
    if (reading->is_date_alone)
        return true;
    if (!take_one_of(cursor, "Tt _:,"))
        return false;
    skip_all_of(cursor, " ");
    return take_clock(cursor, reading) && take_zone(cursor, reading);
}

static bool take_with_month_name(struct cursor *cursor, struct clock_reading *reading)
{
    bool has_weekday = cursor->end - cursor->at > 3 && cursor->at[3] == ',';
    if (!take_day_and_month(cursor, &reading->date))
        return false;
    if (digits_ahead(cursor) <= 2)
        return take_clock_and_year(cursor, reading);
    reading->is_mail_date = has_weekday;
    return take_number(cursor, 4, 4, &reading->date.year) && take_after_date(cursor, reading);
}

static bool take_date_and_time(struct cursor *cursor, struct clock_reading *reading)
{
    int digits = digits_ahead(cursor);
    if (next_is(cursor, "+-") || (digits > 4 && digits < 8))
        return take_expanded_date(cursor, &reading->date) && take_after_date(cursor, reading);
    if (digits <= 2)
        return take_with_month_name(cursor, reading);
    if (digits == 4 || digits == 8)
        return take_year_first(cursor, &reading->date) && take_after_date(cursor, reading);
    if (digits != 12 && digits != 14)
        return false;
    return take_year_first(cursor, &reading->date) && take_clock(cursor, reading) &&
           take_zone(cursor, reading);
}

static bool take_text(struct cursor *cursor, struct slice text)
{
    bool found = slice_starts_with(slice_between(cursor->at, cursor->end), text);
    cursor->at += found ? text.size : 0;
    return found;
}

/* /Date(1772442000000+0100)/. The milliseconds are in UTC whether or not an offset follows. In CSV
 * the slashes may still have the backslashes that they had in JSON. */
static bool take_microsoft_date(struct cursor *cursor, struct clock_reading *reading)
{
    take_one_of(cursor, "\\");
    if (!take_text(cursor, SLICE("/Date(")))
        return false;
    int sign = take_one_of(cursor, "-") ? -1 : 1;
    int digits = digits_ahead(cursor), offset;
    if (digits < 1 || digits > 15)
        return false;
    int64_t milliseconds = 0;
    while (digits--)
        milliseconds = milliseconds * 10 + (int64_t)sign * (*cursor->at++ - '0');
    if (take_one_of(cursor, "+-") && !take_number(cursor, 4, 4, &offset))
        return false;
    int64_t seconds = floor_divide(milliseconds, 1000);
    int clock = (int)floor_remainder(seconds, SECONDS_PER_DAY);
    *reading =
        (struct clock_reading){.date = calendar_date(floor_divide(seconds, SECONDS_PER_DAY)),
                               .hour = clock / 3600,
                               .minute = clock / 60 % 60,
                               .second = clock % 60,
                               .nanosecond = floor_remainder(milliseconds, 1000) * MILLISECOND,
                               .has_offset = true};
    return (take_text(cursor, SLICE(")/")) || take_text(cursor, SLICE(")\\/"))) &&
           cursor->at == cursor->end;
}

/* Go adds the reading of its monotonic clock, as in " m=+0.004118679". */
static void drop_monotonic_clock(struct cursor *cursor)
{
    if (cursor->end - cursor->at < (ptrdiff_t)strlen("YYYY-MM-DD HH:MM:SS +0000 UTC m=+0"))
        return;
    const char *sign = cursor->end - 1;
    while (sign > cursor->at && (is_digit(*sign) || *sign == '.'))
        sign--;
    if ((*sign == '+' || *sign == '-') &&
        slice_ends_with(slice_between(cursor->at, sign), SLICE(" m=")))
        cursor->end = sign - strlen(" m=");
}

bool time_spelling_parse(struct slice text, struct clock_reading *reading)
{
    struct cursor cursor = {text.data, slice_end(text)};
    *reading = (struct clock_reading){0};
    if (text.size < strlen("YYYYMMDD"))
        return false;
    if (next_is(&cursor, "/\\"))
        return take_microsoft_date(&cursor, reading);
    if (slice_ends_with(text, SLICE("]")) && take_one_of(&cursor, "["))
        cursor.end--;
    drop_monotonic_clock(&cursor);
    bool is_before_christ = slice_ends_with(text, SLICE(" BC"));
    if (is_before_christ)
        cursor.end -= strlen(" BC");
    if (!take_date_and_time(&cursor, reading))
        return false;
    if (is_before_christ)
        reading->date.year = 1 - reading->date.year;
    return true;
}

struct slice time_pattern_find(const char *pattern, const char *letters)
{
    for (; *pattern; pattern++) {
        if (*pattern != '%')
            continue;
        const char *start = pattern++;
        /* Flags may come before the letter, as in %-d. */
        while (*pattern && *pattern != '%' && !is_letter(*pattern))
            pattern++;
        if (!*pattern)
            break;
        if (strchr(letters, *pattern))
            return slice_between(start, pattern + 1);
    }
    return (struct slice){pattern, 0};
}

/* strptime has no fractions and ignores %Z, so a pattern is cut into pieces at those. It is also
 * cut at %z, %p and %j, which strptime would drop or could not join with the other pieces. */
#define OWN_CONVERSIONS "fzZpj"

bool time_pattern_names_day_by_week(const char *pattern)
{
    const char *year = time_pattern_find(pattern, "Yy").data;
    for (const char *piece = pattern; *piece;) {
        struct slice cut = time_pattern_find(piece, OWN_CONVERSIONS);
        if (time_pattern_find(piece, "UW").data < cut.data &&
            time_pattern_find(piece, "aAuw").data < cut.data)
            return year < cut.data;
        piece = slice_end(cut);
    }
    return false;
}

/* What %p and %j have read. They apply once the hour and the year are known. */
struct late_parts {
    bool has_half_day, is_afternoon;
    int day_of_year; /* From 1, or 0 if there is none. */
};

static bool take_own_conversion(struct cursor *cursor, char conversion,
                                struct clock_reading *reading, struct late_parts *late)
{
    if (conversion == 'p') {
        late->has_half_day = true;
        late->is_afternoon = next_is(cursor, "Pp");
        return take_one_of(cursor, "AaPp") && take_one_of(cursor, "Mm");
    }
    if (conversion == 'j') {
        skip_all_of(cursor, " ");
        return take_number(cursor, 1, 3, &late->day_of_year) && late->day_of_year > 0;
    }
    if (conversion == 'f')
        return take_fraction(cursor, &reading->nanosecond);
    const char *start = cursor->at;
    while (cursor->at < cursor->end && (is_letter(*cursor->at) || next_is(cursor, "+-:0123456789")))
        cursor->at++;
    return read_zone(slice_between(start, cursor->at), reading);
}

/* False if the year has no such day. */
static bool apply_late_parts(struct clock_reading *reading, struct late_parts late)
{
    if (late.has_half_day && reading->hour <= 12)
        reading->hour = reading->hour % 12 + (late.is_afternoon ? 12 : 0);
    if (!late.day_of_year)
        return true;
    int year = reading->date.year;
    reading->date = calendar_date(calendar_days((struct date){year, 1, 1}) + late.day_of_year - 1);
    return reading->date.year == year;
}

bool time_spelling_parse_pattern(struct slice text, const char *pattern,
                                 struct clock_reading *reading)
{
    char copy[128], piece[128];
    if (text.size >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", SLICE_ARGS(text));
    struct cursor cursor = {copy, strchr(copy, '\0')};
    struct tm parts = {.tm_mday = 1};
    struct late_parts late = {0};
    *reading = (struct clock_reading){.is_date_alone = !strpbrk(pattern, "HIklRrTXc")};
    while (*pattern) {
        struct slice own = time_pattern_find(pattern, OWN_CONVERSIONS);
        snprintf(piece, sizeof piece, "%.*s", (int)(own.data - pattern), pattern);
        cursor.at = strptime(cursor.at, piece, &parts);
        if (!cursor.at)
            return false;
        pattern = slice_end(own);
        if (own.size && !take_own_conversion(&cursor, pattern[-1], reading, &late))
            return false;
    }
    reading->date = (struct date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    reading->hour = parts.tm_hour;
    reading->minute = parts.tm_min;
    reading->second = parts.tm_sec;
    return cursor.at == copy + text.size && apply_late_parts(reading, late);
}

bool time_spelling_guess(struct slice text, struct date_guess *guess)
{
    static const char *const clocks[] = {"",
                                         " %H:%M",
                                         " %H:%M:%S",
                                         " %H:%M:%S.%f",
                                         " %I:%M %p",
                                         " %I:%M:%S %p",
                                         " %H:%M:%S %z",
                                         "T%H:%M:%S",
                                         "T%H:%M:%S%z",
                                         "T%H:%M:%S.%f%z"};
    struct cursor cursor = {text.data, slice_end(text)};
    if (!take_number(&cursor, 1, 2, &guess->first) || !next_is(&cursor, "/.-"))
        return false;
    char mark = *cursor.at++;
    if (!take_number(&cursor, 1, 2, &guess->second) || !take_one_of(&cursor, "/.-"))
        return false;
    char year = digits_ahead(&cursor) == 2 ? 'y' : 'Y';
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        struct clock_reading reading;
        snprintf(guess->day_first, sizeof guess->day_first, "%%d%c%%m%c%%%c%s", mark, mark, year,
                 clocks[i]);
        snprintf(guess->month_first, sizeof guess->month_first, "%%m%c%%d%c%%%c%s", mark, mark,
                 year, clocks[i]);
        if (time_spelling_parse_pattern(
                text, guess->first > 12 ? guess->day_first : guess->month_first, &reading))
            return true;
    }
    return false;
}
