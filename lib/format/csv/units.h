/* A line of units, or a second line of names, directly below the header. It shows by having words
 * where the row after it has numbers. */
#ifndef ETIDE_FORMAT_CSV_UNITS_H
#define ETIDE_FORMAT_CSV_UNITS_H

#include "format/csv/judge.h"

/* Zero it at the start of a file. */
struct csv_units_check {
    size_t rows; /* How many rows have been checked. */
    struct buffer first;
};

static inline bool csv_units_check_is_done(const struct csv_units_check *check)
{
    return check->rows >= 2;
}

/* Takes the next row that is not blank. True if this row, the second, reveals that `first` is such
 * a line. The writer's mark on either row rules that out. */
bool csv_units_check_row(struct csv_units_check *check, const struct csv_heading *heading,
                         const struct csv_line *line);

void csv_units_check_release(struct csv_units_check *check);

#endif
