/* Instants beyond the years 1678 to 2261, which tables hold: 0001-01-01 and 9999-12-31 above all.
 * They are 128 bits of nanoseconds, and go through the usual code by whole cycles of the calendar.
 */
#ifndef ETIDE_VALUE_TIME_FAR_H
#define ETIDE_VALUE_TIME_FAR_H

#include "value/exact.h"
#include "value/time_read.h"
#include "value/time_write.h"

/* As time_parse, and a far time must start with its year. */
bool time_far_parse(const struct time_format *format, struct time_cache *cache,
                    const struct value *value, int128 *time, struct error *error);

/* Appends what time_write gives, and returns its type. A far time is always RFC 3339 in UTC. */
enum value_type time_far_write(const struct time_style *style, int128 time, struct time_text *text,
                               struct buffer *out);

#endif
