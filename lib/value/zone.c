#include "value/zone.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/buffer.h"
#include "value/calendar.h"

/* libc knows one zone at a time, through $TZ, and takes a lock on each call. So each zone asks it
 * once about each era of 2^25 seconds, about a year, and keeps the answers. */
enum {
    ERA_BITS = 25,
    ERAS = 600,
    MOST_CHANGES = 15
};

struct era {
    int count;
    struct {
        int64_t from;
        int32_t offset;
    } spans[MOST_CHANGES + 1];
};

struct zone {
    char *name; /* NULL for a fixed offset. */
    int32_t fixed;
    _Atomic(struct era *) eras[ERAS];
};

static pthread_mutex_t environment_lock = PTHREAD_MUTEX_INITIALIZER;

static int32_t ask_offset(int64_t seconds)
{
    time_t instant = seconds;
    struct tm local = {0};
    localtime_r(&instant, &local);
    return (int32_t)local.tm_gmtoff;
}

static struct era *survey(int64_t start)
{
    enum {
        STEP = 1 << 16
    }; /* No zone changes and changes back within these 18 hours. */
    struct era *era = memory_alloc(sizeof *era);
    int32_t offset = ask_offset(start);
    *era = (struct era){1, {{INT64_MIN, offset}}};
    for (int64_t at = start; at < start + (1 << ERA_BITS) && era->count <= MOST_CHANGES;
         at += STEP) {
        if (ask_offset(at + STEP) == offset)
            continue;
        int64_t last_same = at;
        for (int64_t step = STEP / 2; step; step /= 2)
            if (ask_offset(last_same + step) == offset)
                last_same += step;
        offset = ask_offset(last_same + 1);
        era->spans[era->count].from = last_same + 1;
        era->spans[era->count++].offset = offset;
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

int32_t zone_offset(struct zone *zone, int64_t seconds)
{
    if (!zone || !zone->name)
        return zone ? zone->fixed : 0;
    int64_t index = floor_divide(seconds, 1 << ERA_BITS) + ERAS / 2;
    index = MAX(0, MIN(index, ERAS - 1));
    const struct era *era = zone->eras[index];
    if (!era)
        era = load_era(zone, index);
    int span = era->count - 1;
    while (era->spans[span].from > seconds)
        span--;
    return era->spans[span].offset;
}

int32_t zone_offset_of_local(struct zone *zone, int64_t local_seconds)
{
    int32_t before = zone_offset(zone, local_seconds - SECONDS_PER_DAY);
    if (zone_offset(zone, local_seconds - before) == before)
        return before;
    int32_t after = zone_offset(zone, local_seconds + SECONDS_PER_DAY);
    return zone_offset(zone, local_seconds - after) == after ? after : before;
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
    static const struct {
        const char *name;
        int hours;
    } names[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"UT", 0},   {"EST", -5}, {"EDT", -4},
                 {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};
    if (slice_starts_with(text, SLICE("UTC")) || slice_starts_with(text, SLICE("GMT")))
        if (parse_signed_offset(slice_from(text, 3), offset))
            return true;
    if (parse_signed_offset(text, offset))
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (slice_equal_ignoring_case(text, slice_of(names[i].name))) {
            *offset = names[i].hours * 3600;
            return true;
        }
    }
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
    /* This means the same as no TZ. Adding it later would move the environment under other threads.
     */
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
