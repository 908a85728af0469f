/* Finds a delimited file's line ends, delimiter and header, past any `sep=` and title lines. */
#ifndef ETIDE_FORMAT_CSV_HEADER_H
#define ETIDE_FORMAT_CSV_HEADER_H

#include "format/dialect.h"

enum sniff_result csv_find_header(struct sniff *sniff, struct dialect *dialect,
                                  struct error *error);

/* Whether `c` can separate cells: ASCII, and no part of a word, number, quote or line end. */
bool csv_is_delimiter(char c);

#endif
