/* Lengths of time, as in 250ms, 1h30m or 1mo. */
#ifndef ETIDE_VALUE_TIME_DURATION_H
#define ETIDE_VALUE_TIME_DURATION_H

#include "base/error.h"
#include "value/time/calendar.h"

struct duration {
    bool given;
    bool in_days; /* Written in whole days or weeks, so a window of it follows the zone. */
    int32_t months;
    int64_t nanoseconds; /* 0 when there are months. */
};

bool duration_parse(const char *text, struct duration *duration, struct error *error);

/* Text that duration_parse reads back. */
struct phrase duration_phrase(int64_t nanoseconds);

#endif
