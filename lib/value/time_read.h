/* A value to an instant, as --time-format and --input-tz say. */
#ifndef ETIDE_VALUE_TIME_READ_H
#define ETIDE_VALUE_TIME_READ_H

#include "base/doubts.h"
#include "value/calendar.h"
#include "value/value.h"
#include "value/zone.h"

/* A zeroed format is `auto` in UTC. */
struct time_format {
    int64_t unit; /* Nanoseconds in one, for epoch numbers of a stated unit. */
    const char *pattern;
    struct zone *zone;     /* Of text that has no offset. */
    bool needs_zone;       /* Such text is an error: --tz was given without --input-tz. */
    bool is_right;         /* Its option is --right-time-format. */
    bool also_auto;        /* What the unit or pattern cannot read is tried as `auto`. */
    struct doubts *doubts; /* Where one thread raises its warnings, or NULL. */
};

/* Sets the unit or pattern from `auto`, `s`, `ms`, `us`, `ns` or a pattern, which is borrowed. */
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

/* Fails with what was wrong with `value`, and the fix. */
bool time_explain(const struct time_format *format, const struct value *value,
                  enum time_result result, struct error *error);

#endif
