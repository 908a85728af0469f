#include "value/time/duration.h"

#include <stdio.h>

#include "value/exact.h"

enum {
    MOST_YEARS = 200
};

static const struct unit {
    const char *name;
    int64_t nanoseconds;
    int months;
} units[] = {
    {"y", 0, 12},           {"q", 0, 3},      {"mo", 0, 1},
    {"w", 7 * DAY, 0},      {"d", DAY, 0},    {"h", HOUR, 0},
    {"m", MINUTE, 0},       {"s", SECOND, 0}, {"ms", MILLISECOND, 0},
    {"us", MICROSECOND, 0}, {"ns", 1, 0},
};

static const struct unit *find_unit(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (slice_equal(name, slice_of(units[i].name)))
            return &units[i];
    return NULL;
}

/* Reads one amount and its unit. */
static bool add_term(const char **text, int128 *nanoseconds, int128 *months, bool *in_days)
{
    struct value amount = value_of(VALUE_TEXT, (struct slice){*text, strspn(*text, "0123456789.")});
    struct slice name = {*text + amount.size, strcspn(*text + amount.size, "0123456789.")};
    const struct unit *unit = find_unit(name);
    struct number number;
    if (!unit || number_parse(&amount, &number) != NUMBER_OK || number.wide)
        return false;
    if (unit->months && number.scale) /* A fraction of a month has no length. */
        return false;
    int128 scaled = (int128)number.coefficient * unit->nanoseconds;
    *nanoseconds += scaled / number_powers_of_ten[number.scale];
    *months += (int128)number.coefficient * unit->months;
    *in_days &= unit->nanoseconds >= DAY && !number.scale;
    *text = slice_end(name);
    return scaled % number_powers_of_ten[number.scale] == 0;
}

bool duration_parse(const char *text, struct duration *duration, struct error *error)
{
    struct phrase quoted = phrase_quoted(slice_of(text));
    int sign = *text == '-' ? -1 : 1;
    int128 nanoseconds = 0, months = 0;
    bool in_days = true;
    text += *text == '-' || *text == '+';
    do {
        if (!add_term(&text, &nanoseconds, &months, &in_days) || (months && nanoseconds))
            return error_usage(error,
                               "%s is not a duration; give a number and a unit, as in 250ms, 30s, "
                               "1h30m, 1d or 1w",
                               quoted.text);
        if (nanoseconds > (int128)DAY * 366 * MOST_YEARS || months > (int128)12 * MOST_YEARS)
            return error_usage(error, "%s is longer than the limit of %d years", quoted.text,
                               MOST_YEARS);
    } while (*text);
    *duration = (struct duration){.given = true,
                                  .in_days = in_days,
                                  .months = sign * (int32_t)months,
                                  .nanoseconds = sign * (int64_t)nanoseconds};
    return true;
}

struct phrase duration_phrase(int64_t nanoseconds)
{
    struct phrase phrase = {"0s"};
    uint64_t rest = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    char *to = phrase.text;
    if (nanoseconds < 0)
        *to++ = '-';
    for (const struct unit *unit = find_unit(SLICE("d")); rest; unit++) {
        unsigned long long count = rest / (uint64_t)unit->nanoseconds;
        if (count)
            to += sprintf(to, "%llu%s", count, unit->name);
        rest %= (uint64_t)unit->nanoseconds;
    }
    return phrase;
}
