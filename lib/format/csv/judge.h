/* Not every line below a header is data. This says what a row looks like: a header that `cat` has
 * repeated, totals, a comment and so on. The reader acts on that, and the writer asks the same of
 * each row that it writes, and marks those that would be mistaken.
 *
 * The mark is a pair of quotes around exactly one cell that needs none. A row that has no such
 * cell, or that is then still spelled as the header is, ends in CRLF. Other programs read both as
 * they would the unmarked row. A mark counts only below a header that is unquoted, since elsewhere
 * quotes say nothing. */
#ifndef ETIDE_FORMAT_CSV_JUDGE_H
#define ETIDE_FORMAT_CSV_JUDGE_H

#include "format/csv/heading.h"

enum csv_row_kind {
    ROW_DATA,
    ROW_BLANK,
    ROW_OF_NULLS,       /* "" and empty cells, as the writer spells a row that would be blank. */
    ROW_HEADER,         /* Only the header's names, in any order, and perhaps not all of them. */
    ROW_FOREIGN_HEADER, /* One with more columns, or with another delimiter. */
    ROW_LIKE_HEADER,    /* It has some of the names, and may well be data. */
    ROW_TOTALS,
    ROW_RULER,      /* Or another line that an SQL client adds. */
    ROW_LIKE_RULER, /* The same, where it may well be data. */
    ROW_LIKE_COMMENT,
    ROW_LIKE_NOTE,
    ROW_LIKE_SEVERAL, /* Its quotes join what would be whole rows or cells without them. */
};

/* Zero it to begin. One for each thread. */
struct csv_judge {
    bool expects_totals;
    /* After ROW_HEADER: its cells, and the column that each of the first `named` of them names. */
    struct csv_row row;
    int *columns;
    size_t named, capacity;
};

void csv_judge_release(struct csv_judge *judge);

/* Completes a heading's sieve, after csv_heading_init. A row that it does not catch is then data,
 * provided that the row is on one line and as wide as the header. */
void csv_judge_prepare(struct csv_heading *heading);

/* One row as it stands in a file. */
struct csv_line {
    struct slice text; /* Without its line end. */
    size_t cells;
    bool ends_in_return, spans_lines;
};

enum csv_row_kind csv_judge_row(struct csv_judge *judge, const struct csv_heading *heading,
                                const struct csv_line *line);

bool csv_is_blank_row(struct slice text, char delimiter);

/* Whether a row, already split, has the writer's mark. */
bool csv_is_marked(const struct csv_heading *heading, const struct csv_row *row,
                   const struct csv_line *line);

/* Whether text is spelled with digits and signs, as a number or a time is. */
bool csv_is_numeric(struct slice text);

#endif
