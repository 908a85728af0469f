/* The time at the start of a syslog line, in the forms of RFC 3164, rsyslog and journalctl. */
#ifndef ETIDE_FORMAT_LOG_STAMP_H
#define ETIDE_FORMAT_LOG_STAMP_H

#include "base/arena.h"
#include "value/time/calendar.h"

struct syslog_stamp {
    struct slice text;
    /* The rest is set only for the form "Mar  2 09:00:01". The year is 0 unless the line has it. */
    struct date date;
    struct slice clock;
};

/* Takes the stamp and the blanks after it, or else leaves `rest` as it is. */
bool syslog_stamp_take(struct slice *rest, struct syslog_stamp *stamp);

static inline bool syslog_stamp_lacks_year(const struct syslog_stamp *stamp)
{
    return stamp->date.month && !stamp->date.year;
}

/* The date and clock as ISO 8601 spells them, with no zone. */
struct slice syslog_stamp_spell(const struct syslog_stamp *stamp, struct arena *arena);

#endif
