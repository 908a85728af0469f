/* The year of syslog lines that have none.
 *
 * --year gives that of the first line. A later line is in the year of the line before it, with two
 * exceptions: when the month falls by more than six, a new year has begun; and a December right
 * after a January is a straggler from the old year. The first line of another file is put as near
 * as it can be to the months of the file before, so rotated logs may come in either order.
 *
 * Under efollow no line is from the future, so each is in the latest year that it can be. */
#ifndef ETIDE_FORMAT_LOG_YEAR_H
#define ETIDE_FORMAT_LOG_YEAR_H

#include "base/doubts.h"
#include "base/error.h"

/* Zeroed, it knows no year. Its months count from January of the year 0. */
struct year_tracker {
    int year;          /* As --year gave it, or 0. */
    int first, last;   /* The months of the first and latest lines of a file, or of --year. */
    int latest;        /* If set, no line is after this month, and none a year before it. */
    bool is_in_file;   /* Those are of the file that is being read. */
    bool has_siblings; /* Other files are read beside this one, each with its own tracker. */
};

/* Reads the value of --year: YYYY, or YYYY-MM for a month near which the input starts. */
bool year_tracker_init(struct year_tracker *tracker, const char *option, struct error *error);

/* For lines that were written before `time`, by the clock of any zone. */
void year_tracker_init_before(struct year_tracker *tracker, int64_t time);

static inline void year_tracker_begin_file(struct year_tracker *tracker)
{
    tracker->is_in_file = false;
}

/* Moves on to a line of `month`, from 1, and returns its year. `doubts` may be NULL. */
int year_tracker_advance(struct year_tracker *tracker, int month, struct doubts *doubts);

#endif
