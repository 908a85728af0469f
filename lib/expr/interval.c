#include "expr/interval.h"

enum {
    MOST_MONTHS = 12 * 10000,
    MOST_DAYS = 366 * 10000
};

static const struct time_unit units[] = {
    {"year", " years yr yrs y ", {.months = 12}},
    {"quarter", " quarters q ", {.months = 3}},
    {"month", " months mon mons mo ", {.months = 1}},
    {"week", " weeks w ", {.days = 7}},
    {"day", " days d ", {.days = 1}},
    {"hour", " hours hr hrs h ", {.nanoseconds = HOUR}},
    {"minute", " minutes min mins m ", {.nanoseconds = MINUTE}},
    {"second", " seconds sec secs s ", {.nanoseconds = SECOND}},
    {"millisecond", " milliseconds msec msecs ms ", {.nanoseconds = MILLISECOND}},
    {"microsecond", " microseconds usec usecs us ", {.nanoseconds = MICROSECOND}},
    {"nanosecond", " nanoseconds ns ", {.nanoseconds = 1}},
    {"decade", " decades ", {.months = 120}},
};

static bool has_name(const struct time_unit *unit, struct slice name)
{
    for (const char *synonym = unit->synonyms + 1; *synonym;) {
        const char *space = strchr(synonym, ' ');
        if (slice_equal_ignoring_case(name, slice_between(synonym, space)))
            return true;
        synonym = space + 1;
    }
    return slice_equal_ignoring_case(name, slice_of(unit->name));
}

const struct time_unit *time_unit_find(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (has_name(&units[i], name))
            return &units[i];
    return NULL;
}

static bool refuse_length(struct error *error)
{
    return error_data(error, "an interval may be at most 10,000 years long, and 292 years of that "
                             "in hours or less; check its unit");
}

static bool set_parts(struct interval *interval, int128 months, int128 days, int128 nanoseconds,
                      struct error *error)
{
    if (months < -MOST_MONTHS || months > MOST_MONTHS || days < -MOST_DAYS || days > MOST_DAYS ||
        nanoseconds < -INT64_MAX || nanoseconds > INT64_MAX)
        return refuse_length(error);
    *interval = (struct interval){(int32_t)months, (int32_t)days, (int64_t)nanoseconds};
    return true;
}

bool interval_add(struct interval *sum, struct interval term, int sign, struct error *error)
{
    return set_parts(sum, sum->months + sign * term.months, sum->days + sign * term.days,
                     (int128)sum->nanoseconds + (int128)sign * term.nanoseconds, error);
}

/* The coefficient at a scale that is at least the number's own. */
static bool coefficient_at(const struct exact *number, int32_t scale, int128 *coefficient)
{
    if (number->is_big)
        return false;
    *coefficient = number->small;
    for (int32_t i = number->scale; i < scale; i++)
        if (__builtin_mul_overflow(*coefficient, (int128)10, coefficient))
            return false;
    return true;
}

bool interval_scale(struct interval *interval, const struct exact *factor,
                    const struct exact *divisor, struct error *error)
{
    int32_t scale = MAX(factor->scale, divisor->scale);
    int128 top, bottom, months, days, nanoseconds, spare;
    if (!coefficient_at(factor, scale, &top) || !coefficient_at(divisor, scale, &bottom) ||
        __builtin_mul_overflow(top, (int128)interval->months, &months) ||
        __builtin_mul_overflow(top, (int128)interval->days, &days) ||
        __builtin_mul_overflow(top, (int128)interval->nanoseconds, &nanoseconds) ||
        __builtin_mul_overflow(days % bottom, (int128)DAY, &spare) ||
        __builtin_add_overflow(nanoseconds, spare, &nanoseconds))
        return error_data(error, "the number has too many digits to make an interval; round it");
    if (months % bottom != 0)
        return error_data(error, "a fraction of a month has no length; count in days instead");
    return set_parts(interval, months / bottom, days / bottom, nanoseconds / bottom, error);
}

/* Removes the first bytes of `text` that are among `bytes`, and returns them. */
static struct slice take_span(struct slice *text, const char *bytes)
{
    size_t size = 0;
    while (size < text->size && text->data[size] && strchr(bytes, text->data[size]))
        size++;
    struct slice span = {text->data, size};
    *text = slice_from(*text, size);
    return span;
}

static struct slice take_letters(struct slice *text)
{
    size_t size = 0;
    while (size < text->size && is_letter(text->data[size]))
        size++;
    struct slice letters = {text->data, size};
    *text = slice_from(*text, size);
    return letters;
}

static bool refuse_form(struct error *error)
{
    return error_data(error, "give numbers and units, as in '90s', '1h30m' or '2 days 3 hours'");
}

static bool add_amount(struct interval *sum, struct slice amount, struct interval unit, int sign,
                       struct error *error)
{
    struct value value = value_of(VALUE_TEXT, amount);
    struct number number;
    if (number_parse(&value, &number) != NUMBER_OK)
        return refuse_form(error);
    if (number.wide)
        return refuse_length(error);
    struct exact factor = exact_of(number.coefficient, number.scale), one = exact_of(1, 0);
    if (!interval_scale(&unit, &factor, &one, error))
        return false;
    return interval_add(sum, unit, sign, error);
}

/* Reads the rest of HH:MM or HH:MM:SS, after its hours. */
static bool add_clock(struct interval *sum, struct slice hours, struct slice *text, int sign,
                      struct error *error)
{
    if (!add_amount(sum, hours, (struct interval){.nanoseconds = HOUR}, sign, error))
        return false;
    for (int64_t unit = MINUTE; unit >= SECOND && slice_starts_with(*text, SLICE(":"));
         unit /= 60) {
        *text = slice_from(*text, 1);
        struct slice amount = take_span(text, "0123456789.");
        if (!add_amount(sum, amount, (struct interval){.nanoseconds = unit}, sign, error))
            return false;
    }
    return true;
}

/* Reads a sign, and then an amount and its unit, or a clock's reading. */
static bool add_term(struct interval *sum, struct slice *text, struct error *error)
{
    struct slice signs = take_span(text, "+-"), amount = take_span(text, "0123456789.");
    int sign = slice_equal(signs, SLICE("-")) ? -1 : 1;
    if (signs.size > 1)
        return refuse_form(error);
    if (slice_starts_with(*text, SLICE(":")))
        return add_clock(sum, amount, text, sign, error);
    take_span(text, " ");
    const struct time_unit *unit = time_unit_find(take_letters(text));
    if (!unit)
        return refuse_form(error);
    /* In SQL a sign belongs to one term, and in an option's duration to them all. */
    if (sign < 0 && text->size && is_digit(*text->data))
        return error_data(error, "the sign may belong to its first part or to all; put it outside "
                                 "the quotes, as in - interval '1h30m'");
    return add_amount(sum, amount, unit->size, sign, error);
}

bool interval_parse(struct slice text, struct interval *interval, struct error *error)
{
    struct slice rest = slice_trim(text);
    *interval = (struct interval){0};
    do {
        if (!add_term(interval, &rest, error))
            return error_prefix(error, "%s is not an interval: ", phrase_quoted(text).text);
        take_span(&rest, " ");
    } while (rest.size);
    return true;
}

struct exact seconds_of_nanoseconds(int128 nanoseconds)
{
    struct exact seconds = {.small = nanoseconds, .scale = 9};
    if (nanoseconds >= INT64_MIN && nanoseconds <= INT64_MAX) {
        /* Dividing 64 bits is many times faster than dividing 128. */
        int64_t narrow = (int64_t)nanoseconds;
        for (; seconds.scale > 0 && narrow % 10 == 0; seconds.scale--)
            narrow /= 10;
        seconds.small = narrow;
        return seconds;
    }
    for (; seconds.scale > 0 && seconds.small % 10 == 0; seconds.scale--)
        seconds.small /= 10;
    return seconds;
}

void interval_write(struct buffer *out, struct interval interval)
{
    if (!interval.months) {
        struct exact seconds =
            seconds_of_nanoseconds((int128)interval.days * DAY + interval.nanoseconds);
        exact_write(out, &seconds);
        return;
    }
    buffer_printf(out, "P%dM", interval.months);
    if (interval.days)
        buffer_printf(out, "%dD", interval.days);
    if (interval.nanoseconds) {
        struct exact seconds = seconds_of_nanoseconds(interval.nanoseconds);
        buffer_add_byte(out, 'T');
        exact_write(out, &seconds);
        buffer_add_byte(out, 'S');
    }
}
