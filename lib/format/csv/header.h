/* Finds a delimited file's line ends, delimiter and header, past any `sep=` and title lines. */
#ifndef ETIDE_FORMAT_CSV_HEADER_H
#define ETIDE_FORMAT_CSV_HEADER_H

#include "format/dialect.h"

/* In a tie, as for a lone column, the first wins. --decimal comma swaps the first two. */
#define CSV_GUESSED_DELIMITERS ",;\t|"

enum {
    CSV_MOST_TITLE_LINES = 20
};

enum sniff_result csv_find_header(struct sniff *sniff, struct dialect *dialect,
                                  struct error *error);

/* Whether `c` can separate cells: ASCII, and no part of a word, number, quote or line end. */
bool csv_is_delimiter(char c);

/* The delimiter that a line such as Excel's `sep=;` names, or 0. */
char csv_separator_named(struct slice line);

/* Whether a line where the header might be is rather the start of JSON. */
bool csv_line_starts_json(struct slice line);

#endif
