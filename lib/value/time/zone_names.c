#include "value/time/zone_names.h"

#include "value/time/calendar.h"

enum {
    MOST_MEANINGS = 3
};

enum habit {
    USUAL,           /* The first meaning is the only one in common use. */
    USUAL_IN_WINTER, /* Its usual zone has another name in summer, so then it is in doubt. */
    CONTESTED,       /* The first meaning is that of RFC 2822, but another is common too. */
    NO_USUAL
};

static const struct abbreviation {
    const char *name;
    enum habit habit;
    unsigned count;
    int minutes[MOST_MEANINGS];
} abbreviations[] = {
    {"EST", USUAL, 1, {-300}},
    {"EDT", USUAL, 1, {-240}},
    {"CST", CONTESTED, 2, {-360, 480}},
    {"CDT", USUAL, 1, {-300}},
    {"MST", USUAL, 1, {-420}},
    {"MDT", USUAL, 1, {-360}},
    {"PST", USUAL_IN_WINTER, 2, {-480, 480}},
    {"PDT", USUAL, 1, {-420}},
    {"AKST", USUAL, 1, {-540}},
    {"AKDT", USUAL, 1, {-480}},
    {"HST", USUAL, 1, {-600}},
    {"BRT", USUAL, 1, {-180}},
    {"WET", USUAL, 1, {0}},
    {"WEST", USUAL, 1, {60}},
    {"CET", USUAL, 1, {60}},
    {"CEST", USUAL, 1, {120}},
    {"EET", USUAL, 1, {120}},
    {"EEST", USUAL, 1, {180}},
    {"SAST", USUAL, 1, {120}},
    {"HKT", USUAL, 1, {480}},
    {"SGT", USUAL, 1, {480}},
    {"JST", USUAL, 1, {540}},
    {"KST", USUAL, 1, {540}},
    {"AWST", USUAL, 1, {480}},
    {"ACST", USUAL, 1, {570}},
    {"ACDT", USUAL, 1, {630}},
    {"AEST", USUAL, 1, {600}},
    {"AEDT", USUAL, 1, {660}},
    {"NZST", USUAL, 1, {720}},
    {"NZDT", USUAL, 1, {780}},
    {"AST", NO_USUAL, 2, {-240, 180}},
    {"BST", NO_USUAL, 2, {60, 360}},
    {"GST", NO_USUAL, 2, {240, -120}},
    {"IST", NO_USUAL, 3, {330, 60, 120}},
    {"MSK", NO_USUAL, 2, {180, 240}},
};

static const struct abbreviation *find_abbreviation(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
        if (slice_equal_ignoring_case(name, slice_of(abbreviations[i].name)))
            return &abbreviations[i];
    return NULL;
}

static bool is_northern_summer(int64_t local_seconds)
{
    int month = calendar_date(floor_divide(local_seconds, SECONDS_PER_DAY)).month;
    return month >= 4 && month <= 10;
}

enum zone_name_result zone_name_offset(struct slice name, struct zone *zone, int64_t local_seconds,
                                       int32_t *offset)
{
    if (zone_find_name(zone, name, local_seconds, offset))
        return ZONE_NAME_SETTLED;
    const struct abbreviation *known = find_abbreviation(name);
    if (!known)
        return ZONE_NAME_UNKNOWN;
    /* A zone that does not use the name, such as +08:00, may still keep one of its times. */
    *offset = zone_offset_of_local(zone, local_seconds);
    for (size_t i = 0; zone && i < known->count; i++)
        if (known->minutes[i] * 60 == *offset)
            return ZONE_NAME_SETTLED;
    *offset = known->minutes[0] * 60;
    if (known->habit == NO_USUAL)
        return ZONE_NAME_UNKNOWN;
    if (known->habit == CONTESTED ||
        (known->habit == USUAL_IN_WINTER && is_northern_summer(local_seconds)))
        return ZONE_NAME_GUESSED;
    return ZONE_NAME_SETTLED;
}
