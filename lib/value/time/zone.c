#include "value/time/zone.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/buffer.h"
#include "value/time/calendar.h"

/* libc knows one zone at a time, through $TZ, and takes a lock on each call. So each zone asks it
 * once about each era of 2^25 seconds, about a year, and keeps the answers. */
enum {
    ERA_BITS = 25,
    ERAS = 600,
    LAST_SURVEYED_YEAR = 2280,
    MOST_CHANGES = 15
};

/* A stretch of time with one offset and one abbreviation. */
struct zone_span {
    int64_t from;
    int32_t offset;
    char name[8];
};

struct era {
    int count;
    struct zone_span spans[MOST_CHANGES + 1];
};

struct zone {
    char *name; /* NULL for a fixed offset. */
    int32_t fixed;
    _Atomic(struct era *) eras[ERAS];
};

static pthread_mutex_t environment_lock = PTHREAD_MUTEX_INITIALIZER;

static struct zone_span ask(int64_t seconds)
{
    time_t instant = seconds;
    struct tm local = {.tm_zone = ""};
    localtime_r(&instant, &local);
    struct zone_span span = {.from = seconds, .offset = (int32_t)local.tm_gmtoff};
    memcpy(span.name, local.tm_zone, strnlen(local.tm_zone, sizeof span.name - 1));
    return span;
}

static bool still_holds(const struct zone_span *span, int64_t seconds)
{
    struct zone_span then = ask(seconds);
    return then.offset == span->offset && strcmp(then.name, span->name) == 0;
}

static struct era *survey(int64_t start)
{
    enum {
        STEP = 1 << 16
    }; /* No zone changes and changes back within these 18 hours. */
    struct era *era = memory_alloc(sizeof *era);
    *era = (struct era){1, {ask(start)}};
    era->spans[0].from = INT64_MIN;
    for (int64_t at = start; at < start + (1 << ERA_BITS) && era->count <= MOST_CHANGES;
         at += STEP) {
        const struct zone_span *span = &era->spans[era->count - 1];
        if (still_holds(span, at + STEP))
            continue;
        int64_t last_same = at;
        for (int64_t step = STEP / 2; step; step /= 2)
            if (still_holds(span, last_same + step))
                last_same += step;
        era->spans[era->count++] = ask(last_same + 1);
    }
    return era;
}

static struct era *load_era(struct zone *zone, int64_t index)
{
    pthread_mutex_lock(&environment_lock);
    if (!zone->eras[index]) {
        const char *before = getenv("TZ");
        setenv("TZ", zone->name, 1);
        tzset();
        zone->eras[index] = survey((index - ERAS / 2) * (1 << ERA_BITS));
        if (before)
            setenv("TZ", before, 1);
    }
    pthread_mutex_unlock(&environment_lock);
    return zone->eras[index];
}

/* By the last era each zone follows a fixed rule, so a later year keeps the time of an earlier one
 * with the same calendar. */
NEVER_INLINE int64_t in_surveyed_year(int64_t seconds)
{
    int year = calendar_date(seconds / SECONDS_PER_DAY).year, like = LAST_SURVEYED_YEAR;
    int64_t new_year = calendar_days((struct date){year, 1, 1}), days_later;
    for (;; like--) {
        days_later = new_year - calendar_days((struct date){like, 1, 1});
        if (days_later % 7 == 0 && calendar_month_length(like, 2) == calendar_month_length(year, 2))
            return seconds - days_later * SECONDS_PER_DAY;
    }
}

static inline const struct zone_span *span_at(struct zone *zone, int64_t seconds)
{
    if (UNLIKELY(seconds >= (int64_t)(ERAS / 2) << ERA_BITS))
        seconds = in_surveyed_year(seconds);
    int64_t index = MAX(0, floor_divide(seconds, 1 << ERA_BITS) + ERAS / 2);
    const struct era *era = zone->eras[index];
    if (!era)
        era = load_era(zone, index);
    int span = era->count - 1;
    while (era->spans[span].from > seconds)
        span--;
    return &era->spans[span];
}

int32_t zone_offset(struct zone *zone, int64_t seconds)
{
    if (!zone || !zone->name)
        return zone ? zone->fixed : 0;
    return span_at(zone, seconds)->offset;
}

enum local_time zone_place_local(struct zone *zone, int64_t local_seconds, int32_t *offset)
{
    int32_t before = zone_offset(zone, local_seconds - SECONDS_PER_DAY);
    int32_t after = zone_offset(zone, local_seconds + SECONDS_PER_DAY);
    *offset = before;
    if (LIKELY(before == after))
        return LOCAL_ONCE;
    bool fits_before = zone_offset(zone, local_seconds - before) == before;
    bool fits_after = zone_offset(zone, local_seconds - after) == after;
    if (fits_before)
        return fits_after ? LOCAL_TWICE : LOCAL_ONCE;
    if (!fits_after)
        return LOCAL_SKIPPED;
    *offset = after;
    return LOCAL_ONCE;
}

int32_t zone_offset_of_local(struct zone *zone, int64_t local_seconds)
{
    int32_t offset;
    zone_place_local(zone, local_seconds, &offset);
    return offset;
}

struct zone_change zone_change_near(struct zone *zone, int64_t seconds)
{
    int64_t early = seconds - SECONDS_PER_DAY, late = seconds + SECONDS_PER_DAY;
    struct zone_change change = {.before = zone_offset(zone, early),
                                 .after = zone_offset(zone, late)};
    if (LIKELY(change.before == change.after))
        return change;
    while (late - early > 1) {
        int64_t middle = early + (late - early) / 2;
        if (zone_offset(zone, middle) == change.before)
            early = middle;
        else
            late = middle;
    }
    change.at = late;
    return change;
}

bool zone_find_name(struct zone *zone, struct slice name, int64_t local_seconds, int32_t *offset)
{
    /* The nearest use counts. Half a year away is the other of summer and winter time. */
    static const int days_away[] = {0, 1, -1, 91, -91, 182, -182};
    if (!zone || !zone->name)
        return false;
    int64_t seconds = local_seconds - zone_offset_of_local(zone, local_seconds);
    for (size_t i = 0; i < COUNT_OF(days_away); i++) {
        const struct zone_span *span = span_at(zone, seconds + days_away[i] * SECONDS_PER_DAY);
        if (slice_equal_ignoring_case(name, slice_of(span->name))) {
            *offset = span->offset;
            return true;
        }
    }
    return false;
}

/* HH, HHMM, HH:MM or HH:MM:SS, the hour perhaps one digit, after a sign. */
static bool parse_signed_offset(struct slice text, int32_t *offset)
{
    if (text.size < 2 || (text.data[0] != '+' && text.data[0] != '-'))
        return false;
    const char *at = text.data + 1, *end = slice_end(text);
    int32_t seconds = 0;
    for (int32_t unit = 3600; unit && at < end; unit /= 60) {
        at += unit < 3600 && *at == ':';
        bool short_hour = unit == 3600 && (end - at == 1 || at[1] == ':');
        if (end - at < 2 - short_hour || !is_digit(at[0]) || !is_digit(at[!short_hour]))
            return false;
        int32_t part = short_hour ? at[0] - '0' : (at[0] - '0') * 10 + at[1] - '0';
        if (part > (unit == 3600 ? 23 : 59))
            return false;
        seconds += part * unit;
        at += 2 - short_hour;
    }
    *offset = text.data[0] == '-' ? -seconds : seconds;
    return at == end;
}

bool zone_parse_offset(struct slice text, int32_t *offset)
{
    static const char *const universal[] = {"Z", "UTC", "GMT", "UT"};
    if (slice_starts_with(text, SLICE("UTC")) || slice_starts_with(text, SLICE("GMT")))
        if (parse_signed_offset(slice_from(text, 3), offset))
            return true;
    if (parse_signed_offset(text, offset))
        return true;
    *offset = 0;
    for (size_t i = 0; i < COUNT_OF(universal); i++)
        if (slice_equal_ignoring_case(text, slice_of(universal[i])))
            return true;
    return false;
}

/* libc takes any name that it does not know for UTC, so look for the zone's file. */
static bool is_in_database(const char *name)
{
    const char *folder = getenv("TZDIR");
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", folder ? folder : "/usr/share/zoneinfo", name);
    FILE *file = name[0] == '/' || strstr(name, "..") ? NULL : fopen(buffer_text(&path), "re");
    char magic[4];
    bool found =
        file && fread(magic, sizeof magic, 1, file) && memcmp(magic, "TZif", sizeof magic) == 0;
    if (file)
        fclose(file);
    buffer_release(&path);
    return found;
}

bool zone_open(const char *name, struct zone **zone, struct error *error)
{
    int32_t fixed = 0;
    bool is_fixed = slice_equal_ignoring_case(slice_of(name), SLICE("UTC")) ||
                    parse_signed_offset(slice_of(name), &fixed);
    if (!is_fixed && !is_in_database(name))
        return error_usage(error,
                           "unknown time zone %s; use a name from the tzdata package, such as "
                           "Europe/Paris, or an offset, such as +05:30",
                           phrase_quoted(slice_of(name)).text);
    /* This means the same as no TZ. Adding it later would move the environment under other
     * threads. */
    setenv("TZ", ":/etc/localtime", 0);
    *zone = memory_zeroed(1, sizeof **zone);
    (*zone)->name = is_fixed ? NULL : memory_copy_text(name, strlen(name));
    (*zone)->fixed = fixed;
    return true;
}

void zone_close(struct zone *zone)
{
    if (!zone)
        return;
    for (size_t i = 0; i < ERAS; i++)
        memory_free(zone->eras[i]);
    memory_free(zone->name);
    memory_free(zone);
}
