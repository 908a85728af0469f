/* Time zones, from the system's database. A NULL zone is UTC. A zone may be used on any thread. */
#ifndef ETIDE_VALUE_TIME_ZONE_H
#define ETIDE_VALUE_TIME_ZONE_H

#include "base/error.h"

struct zone;

/* `name` is as in Europe/Paris, or a fixed offset such as +05:30. */
bool zone_open(const char *name, struct zone **zone, struct error *error);
void zone_close(struct zone *zone);

/* The seconds that the zone's clocks are ahead of UTC at that many seconds after 1970. */
int32_t zone_offset(struct zone *zone, int64_t seconds);

/* The offset to take from a clock reading to get UTC. A reading that occurs twice means its first
 * occurrence, and one that is skipped moves forward. */
int32_t zone_offset_of_local(struct zone *zone, int64_t local_seconds);

/* The same, saying how often the zone's clocks show that reading. */
enum local_time {
    LOCAL_ONCE,
    LOCAL_TWICE,
    LOCAL_SKIPPED
};

enum local_time zone_place_local(struct zone *zone, int64_t local_seconds, int32_t *offset);

/* The change of offset, if there is one, within a day of an instant. */
struct zone_change {
    int64_t at; /* The first second of the new offset. Set only if the two differ. */
    int32_t before, after;
};

struct zone_change zone_change_near(struct zone *zone, int64_t seconds);

/* The offset of an abbreviation such as CEST, if the zone uses it around that clock reading. */
bool zone_find_name(struct zone *zone, struct slice name, int64_t local_seconds, int32_t *offset);

/* Reads Z, UTC, GMT, +05:30, -0800 or +02, which must be all of `text`. */
bool zone_parse_offset(struct slice text, int32_t *offset);

#endif
