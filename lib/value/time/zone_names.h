/* Abbreviations of time zones, such as CEST. Many have several meanings: CST is the time of
 * Chicago, of Shanghai and of Havana. The zone that the user has named settles which. */
#ifndef ETIDE_VALUE_TIME_ZONE_NAMES_H
#define ETIDE_VALUE_TIME_ZONE_NAMES_H

#include "value/time/zone.h"

enum zone_name_result {
    ZONE_NAME_SETTLED,
    ZONE_NAME_GUESSED, /* It was given its North American meaning, and may well have another. */
    ZONE_NAME_UNKNOWN,
};

/* The offset that `name` stands for after a clock reading. `zone` may be NULL. */
enum zone_name_result zone_name_offset(struct slice name, struct zone *zone, int64_t local_seconds,
                                       int32_t *offset);

#endif
