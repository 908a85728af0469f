/* A value to an instant, as --time-format and --input-tz say. */
#ifndef ETIDE_VALUE_TIME_READ_H
#define ETIDE_VALUE_TIME_READ_H

#include "base/doubts.h"
#include "value/exact.h"
#include "value/time/calendar.h"
#include "value/time/zone.h"
#include "value/value.h"

/* The years 1678 to 2261, which 64 bits of nanoseconds hold whole. Other times are far. */
#define TIME_NEAR_START (-106650 * DAY)
#define TIME_NEAR_END (106651 * DAY)

/* Later than any time that can be written. */
#define TIME_INFINITY ((int128)1 << 100)

static inline bool time_is_near(int128 time)
{
    return time >= TIME_NEAR_START && time < TIME_NEAR_END;
}

/* In the order of the choices of --ambiguous. */
enum ambiguous_choice {
    AMBIGUOUS_UNSAID,
    AMBIGUOUS_FIRST,
    AMBIGUOUS_LAST,
    AMBIGUOUS_INFER
};

/* Gives the offset of each local time within a day of the clocks going back, for --ambiguous infer.
 * `reading` is in seconds, and `text` is what was read. */
struct time_watch {
    int32_t (*place)(struct time_watch *watch, struct zone_change change, int64_t reading,
                     struct slice text);
};

/* A zeroed format is `auto` in UTC. */
struct time_format {
    int64_t unit;   /* Nanoseconds in one, for epoch numbers of a stated unit. */
    int64_t origin; /* When their count starts, in seconds after 1970. */
    const char *pattern;
    struct zone *zone;     /* Of text that has no offset. */
    bool needs_zone;       /* Such text is an error: --tz was given without --input-tz. */
    bool counts_clock;     /* The numbers are readings of the clock in `zone`, as .NET ticks are. */
    bool is_right;         /* Its option is --right-time-format. */
    bool also_auto;        /* What the unit or pattern cannot read is tried as `auto`. */
    struct doubts *doubts; /* Where to raise warnings, or NULL. */
    struct suspicion *digits; /* For value/time/digits.h, where a caller has none of its own. */
    int ambiguous;            /* enum ambiguous_choice */
    struct time_watch *watch; /* NULL where times are not read in the order of the input. */
};

/* Sets the unit or pattern from `auto`, `s`, `ms`, `us`, `ns`, `ticks`, `filetime` or a pattern,
 * which is borrowed. */
bool time_format_parse(const char *name, struct time_format *format, struct error *error);

/* Nanoseconds in `s`, `ms`, `us` or `ns`; 0 for any other name. */
int64_t time_unit_named(const char *name);

/* The last date read in one column: neighbours mostly share it. Zero it to begin. */
struct time_cache {
    uint64_t year_and_month, day; /* As they were spelled. */
    int64_t midnight;
};

enum time_result {
    TIME_OK,
    TIME_UNBOUNDED, /* `infinity`, or a year such as 9999: TIME_MIN or TIME_MAX. */
    TIME_NO_ZONE,
    TIME_UNREADABLE,
};

/* `cache` may be NULL. */
enum time_result time_parse(const struct time_format *format, struct time_cache *cache,
                            const struct value *value, int64_t *time);

/* The same, except that a far time is given as it is, and infinity as TIME_INFINITY. */
enum time_result time_parse_exact(const struct time_format *format, const struct value *value,
                                  int128 *time);

/* The rest is in explain.c. */

/* Warns if a value that could not be read is a time but for its zone, since it will be compared as
 * text. */
void time_doubt_unknown_zone(const struct time_format *format, const struct value *value);

/* Fails with what was wrong with `value`, and the fix. */
bool time_explain(const struct time_format *format, const struct value *value,
                  enum time_result result, struct error *error);

#endif
