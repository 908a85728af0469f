/* strftime and strptime, with DuckDB's conversions. Names are English whatever the locale. */
#include "expr/functions/times.h"
#include "expr/sql.h"

#include <stdlib.h>

#include "expr/tree.h"
#include "value/time/spelling.h"

/* The longest pattern that value/time/spelling.h reads. */
enum {
    MOST_PATTERN_BYTES = 100
};

/* What a conversion stands for, if that is several others; else NULL. */
static const char *expansion_of(char letter)
{
    switch (letter) {
    case 'c':
        return "%Y-%m-%d %H:%M:%S";
    case 'x':
    case 'F':
        return "%Y-%m-%d";
    case 'X':
    case 'T':
        return "%H:%M:%S";
    default:
        return NULL;
    }
}

struct conversion {
    char letter;    /* 0 if the pattern ends too soon. */
    bool is_padded; /* It has no minus, as %-d has. */
};

/* Removes the conversion that `pattern` starts with. */
static struct conversion take_conversion(struct slice *pattern)
{
    struct conversion conversion = {.is_padded = !slice_starts_with(*pattern, SLICE("%-"))};
    size_t at = conversion.is_padded ? 1 : 2;
    if (at < pattern->size)
        conversion.letter = pattern->data[at++];
    *pattern = slice_from(*pattern, at);
    return conversion;
}

/* Moves the text before the next conversion from `pattern` to `out`. False if there is none. */
static bool copy_to_conversion(struct buffer *out, struct slice *pattern)
{
    const char *percent = memchr(pattern->data, '%', pattern->size);
    size_t size = percent ? (size_t)(percent - pattern->data) : pattern->size;
    buffer_add(out, (struct slice){pattern->data, size});
    *pattern = slice_from(*pattern, size);
    return percent != NULL;
}

static bool refuse_conversion(struct slice pattern, struct slice rest, struct error *error)
{
    return error_data(error,
                      "the pattern %s has no such conversion as that at %s; see "
                      "etide-expressions(7), and write %%%% for a percent sign",
                      phrase_quoted(pattern).text, phrase_quoted(rest).text);
}

struct reading {
    struct wall_clock clock;
    struct date date;
};

static int day_of_year(const struct reading *reading)
{
    return (int)(reading->clock.day - calendar_days((struct date){reading->date.year, 1, 1})) + 1;
}

/* An ISO week belongs to the year that its Thursday is in. */
static struct reading thursday_of(const struct reading *reading)
{
    int64_t day = reading->clock.day + 4 - weekday_of(reading->clock.day);
    return (struct reading){{.day = day}, calendar_date(day)};
}

struct padded {
    int64_t number;
    int width; /* 0 if the conversion is not of a number. */
};

static struct padded number_for(char letter, const struct reading *reading)
{
    int64_t nanosecond = reading->clock.nanosecond;
    int weekday = weekday_of(reading->clock.day);
    switch (letter) {
    case 'Y':
        return (struct padded){reading->date.year, 4};
    case 'y':
        return (struct padded){abs(reading->date.year) % 100, 2};
    case 'm':
        return (struct padded){reading->date.month, 2};
    case 'd':
        return (struct padded){reading->date.day, 2};
    case 'H':
        return (struct padded){nanosecond / HOUR, 2};
    case 'I':
        return (struct padded){(nanosecond / HOUR + 11) % 12 + 1, 2};
    case 'M':
        return (struct padded){nanosecond / MINUTE % 60, 2};
    case 'S':
        return (struct padded){nanosecond / SECOND % 60, 2};
    case 'g':
        return (struct padded){nanosecond % SECOND / MILLISECOND, 3};
    case 'f':
        return (struct padded){nanosecond % SECOND / MICROSECOND, 6};
    case 'n':
        return (struct padded){nanosecond % SECOND, 9};
    case 'j':
        return (struct padded){day_of_year(reading), 3};
    case 'u':
        return (struct padded){weekday, 1};
    case 'w':
        return (struct padded){weekday % 7, 1};
    case 'U':
        return (struct padded){(day_of_year(reading) + 6 - weekday % 7) / 7, 2};
    case 'W':
        return (struct padded){(day_of_year(reading) + 7 - weekday) / 7, 2};
    case 'G':
        return (struct padded){thursday_of(reading).date.year, 4};
    case 'V': {
        struct reading thursday = thursday_of(reading);
        return (struct padded){(day_of_year(&thursday) + 6) / 7, 2};
    }
    default:
        return (struct padded){0};
    }
}

static void write_padded(struct buffer *out, int64_t number, int width)
{
    for (int digits = width - 1; digits > 0 && number >= 0; digits--)
        if (number < number_powers_of_ten[digits])
            buffer_add_byte(out, '0');
    buffer_add_integer(out, number);
}

/* As in +01 or +05:30. */
static void write_offset(struct buffer *out, int32_t offset)
{
    int minutes = abs(offset) / 60;
    buffer_add_byte(out, offset < 0 ? '-' : '+');
    write_padded(out, minutes / 60, 2);
    if (minutes % 60) {
        buffer_add_byte(out, ':');
        write_padded(out, minutes % 60, 2);
    }
}

/* False if there is no such conversion. */
static bool write_words(struct buffer *out, char letter, const struct reading *reading)
{
    const char *day = time_day_names[weekday_of(reading->clock.day) - 1];
    const char *month = time_month_names[reading->date.month - 1];
    switch (letter) {
    case 'A':
        buffer_add(out, slice_of(day));
        return true;
    case 'a':
        buffer_add(out, (struct slice){day, 3});
        return true;
    case 'B':
        buffer_add(out, slice_of(month));
        return true;
    case 'b':
    case 'h':
        buffer_add(out, (struct slice){month, 3});
        return true;
    case 'p':
        buffer_add(out, reading->clock.nanosecond < 12 * HOUR ? SLICE("AM") : SLICE("PM"));
        return true;
    case 'z':
        write_offset(out, reading->clock.offset);
        return true;
    case '%':
        buffer_add_byte(out, '%');
        return true;
    default:
        return false;
    }
}

static bool write_time(struct buffer *out, struct slice pattern, const struct reading *reading,
                       struct error *error)
{
    for (struct slice rest = pattern; copy_to_conversion(out, &rest);) {
        struct slice from = rest;
        struct conversion conversion = take_conversion(&rest);
        struct padded padded = number_for(conversion.letter, reading);
        if (padded.width)
            write_padded(out, padded.number, conversion.is_padded ? padded.width : 1);
        else if (expansion_of(conversion.letter))
            write_time(out, slice_of(expansion_of(conversion.letter)), reading, error);
        else if (!write_words(out, conversion.letter, reading))
            return refuse_conversion(pattern, from, error);
    }
    return true;
}

static bool prepare_writing(struct expr *call, struct arena *arena, struct error *error)
{
    struct slice pattern;
    (void)arena;
    if (!expr_constant_text(call, 1, &pattern))
        return true;
    struct buffer trial = {0};
    bool is_good = write_time(&trial, pattern, &(struct reading){.date = {1970, 1, 1}}, error);
    buffer_release(&trial);
    return is_good;
}

static bool format_time(const struct expr_call *call, struct typed_value *result)
{
    int128 time;
    if (!expr_read_time(call, 0, &time))
        return false;
    if (time_is_infinite(time)) {
        typed_spell_date(result, time, call->context);
        return true;
    }
    struct slice pattern = expr_text(call, 1);
    struct reading reading = {.clock = wall_clock_at(call->context->zone, time)};
    reading.date = calendar_date(reading.clock.day);
    if (!write_time(expr_begin_result(call), pattern, &reading, call->error))
        return expr_blame(call, 1);
    return expr_finish_result(call, VALUE_TEXT, result);
}

/* Rewrites a pattern in the conversions of --time-format. Those of weeks are left out, since libc
 * reads them and then ignores them. */
static bool translate(struct buffer *out, struct slice pattern, struct error *error)
{
    for (struct slice rest = pattern; copy_to_conversion(out, &rest);) {
        struct slice from = rest;
        char letter = take_conversion(&rest).letter;
        if (expansion_of(letter))
            buffer_add(out, slice_of(expansion_of(letter)));
        else if (letter == 'g' || letter == 'n')
            buffer_add(out, SLICE("%f"));
        else if (letter && strchr("YymdejHIMSfpaAbBhzZ%", letter))
            buffer_printf(out, "%%%c", letter);
        else
            return refuse_conversion(pattern, from, error);
    }
    if (out->size > MOST_PATTERN_BYTES)
        return error_data(error, "the pattern %s is longer than the limit of %d bytes",
                          phrase_quoted(pattern).text, MOST_PATTERN_BYTES);
    return true;
}

/* NULL on failure. */
static const char *pattern_for_reading(struct slice pattern, struct arena *arena,
                                       struct error *error)
{
    struct buffer out = {0};
    const char *translated = NULL;
    if (translate(&out, pattern, error))
        translated = arena_copy(arena, buffer_slice(&out)).data;
    buffer_release(&out);
    return translated;
}

static bool prepare_reading(struct expr *call, struct arena *arena, struct error *error)
{
    struct slice pattern;
    if (!expr_constant_text(call, 1, &pattern))
        return true;
    call->prepared = pattern_for_reading(pattern, arena, error);
    return call->prepared != NULL;
}

/* Text that comes from a record is in the zone of --input-tz, and a constant in that of --tz. */
static bool parse_time(const struct expr_call *call, struct typed_value *result)
{
    struct expr_context *context = call->context;
    struct time_format format = context->time_format;
    format.pattern = call->expr->prepared;
    format.unit = 0;
    format.also_auto = false;
    if (call->expr->operands[0]->is_constant && context->zone) {
        format.zone = context->zone;
        format.needs_zone = false;
    }
    if (!format.pattern)
        format.pattern = pattern_for_reading(expr_text(call, 1), context->arena, call->error);
    if (!format.pattern)
        return expr_blame(call, 1);
    int128 time;
    enum time_result read = time_parse_exact(&format, expr_argument(call, 0), &time);
    if (read == TIME_NO_ZONE)
        return expr_refuse_time(call, 0, read);
    if (read == TIME_UNREADABLE) {
        error_write(call->error, ERROR_DATA,
                    "%s is not a time as in %s; correct it, or change the pattern",
                    phrase_quoted(expr_text(call, 0)).text, phrase_quoted(expr_text(call, 1)).text);
        return expr_blame(call, 0);
    }
    typed_set_time(result, time);
    return true;
}

/* The SQL formats what the zone's clock shows, which has no offset any more. */
static void write_format(struct expr_sql *sql, const struct expr *call)
{
    struct slice pattern;
    if (!expr_constant_text(call, 1, &pattern) || memmem(pattern.data, pattern.size, "%z", 2) ||
        memmem(pattern.data, pattern.size, "%Z", 2))
        sql_refuse(sql, "strftime with a zone, or with a pattern that is not a constant,");
    sql_write_pattern(sql, call, "strftime($l1, $s2)");
}

const struct expr_function expr_time_patterns[] = {
    {"strftime", 2, 2, format_time, GIVES_TEXT, .prepare = prepare_writing,
     .write_sql = write_format, .is_only_in_duckdb = true},
    {"strptime", 2, 2, parse_time, GIVES_TIME, .prepare = prepare_reading},
    {0},
};
