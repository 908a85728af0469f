/* What reports and SQL clients print around their data: totals, rulers, counts of rows, and notes.
 * Read as records, they would be counted, and totals would double every sum. */
#ifndef ETIDE_FORMAT_CSV_TOTALS_H
#define ETIDE_FORMAT_CSV_TOTALS_H

#include "format/csv/heading.h"

/* Adds the ways in which such rows start. */
void csv_totals_add_starts(struct csv_sieve *sieve);

/* A label such as Total, and then only numbers and empty cells. More labels count where
 * totals `are_expected`. */
bool csv_is_totals(const struct csv_row *row, struct text_list nulls, bool are_expected);

/* A line such as ----,---- or +---+---+, with a run of at least three strokes. */
bool csv_is_ruler(struct slice line, char delimiter);

/* Dashes that are exactly as long as the names, as in `-,--` below `k,id`. */
bool csv_underlines(const struct csv_row *row, struct text_list names);

/* A line such as "(3 rows)" or "3 rows selected.". */
bool csv_is_row_count(struct slice line);

/* A line such as "Time: 0.4 ms", or a prompt. */
bool csv_is_client_timing(struct slice line);

/* Text that starts as a report's notes do, as in "Source: the census". */
bool csv_is_note(struct slice text);

#endif
