/* libcsv, reading the same text by itself, as the judge of the CSV scanner. */
#ifndef ETIDE_TESTS_CSV_ORACLE_H
#define ETIDE_TESTS_CSV_ORACLE_H

#include "support.h"

enum {
    CSV_WIDTH = 4
};

/* Reads `text` as rows under a header of CSV_WIDTH names. Fails if the two find different cells, or
 * if the scanner refuses what strict libcsv takes. True if the cells could be compared.
 * A newline and SCAN_PADDING must follow `text`. */
bool csv_check(struct slice text, char delimiter, size_t round);

#endif
