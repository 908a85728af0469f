/* Instants beyond the years 1678 to 2261, such as 0001-01-01 and 9999-12-31. Exactly, they are 128
 * bits of nanoseconds.
 *
 * Where there is room for only 64 bits, a time has a rank instead. Within those years the rank is
 * the time itself. A few months' worth of numbers are left over at each end of 64 bits, and there
 * the rank counts whole seconds. So ranks are in the order of their times, and are never TIME_MIN
 * or TIME_MAX. */
#ifndef ETIDE_VALUE_TIME_FAR_H
#define ETIDE_VALUE_TIME_FAR_H

#include "value/time/read.h"
#include "value/time/write.h"

/* An offset can take a time of the near years a day past their ends. */
#define TIME_RANKS_FAR (TIME_NEAR_END + 2 * DAY)

static inline bool time_rank_is_far(int64_t rank)
{
    return rank >= TIME_RANKS_FAR || rank < -TIME_RANKS_FAR;
}

int64_t time_rank(int128 time);

/* The time that has this rank. If it is far, its fraction of a second is lost. */
int128 time_of_rank(int64_t rank);

/* What the zone's clocks show at that time, as if that were in UTC. */
int128 time_far_local(struct zone *zone, int128 time);

/* As time_parse_exact, for a column of a table: infinity is an error too. */
bool time_far_parse(const struct time_format *format, struct time_cache *cache,
                    const struct value *value, int128 *time, struct error *error);

/* Appends what time_write gives, and returns its type. A far time is always RFC 3339 in UTC. */
enum value_type time_far_write(const struct time_style *style, int128 time, struct time_text *text,
                               struct buffer *out);

#endif
