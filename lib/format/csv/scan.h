/* The CSV scanner: indexes a block's separators, validates each record and extracts the columns.
 * A record with ordinary quotes in it, padding or the wrong number of cells, is decoded by libcsv
 * and written again in regular form, so later code meets only one kind. */
#ifndef ETIDE_FORMAT_CSV_SCAN_H
#define ETIDE_FORMAT_CSV_SCAN_H

#include "format/dialect.h"
#include "format/fields.h"
#include "format/kernels.h"
#include "value/cell.h"

/* Ascending offsets into the block, ended by UINT32_MAX. */
struct csv_index {
    uint64_t *masks;
    uint32_t *positions;
    const uint32_t *next, *end;
    size_t mask_capacity, capacity;
};

enum {
    CSV_SEPARATORS,
    CSV_NEWLINES,
    CSV_UNUSUAL,   /* Non-ASCII bytes, and newlines in quotes. */
    CSV_IRREGULAR, /* Ordinary quotes, and text after a closing quote. */
    CSV_INDEXES,
};

/* Zero it to begin. */
struct csv_scanner {
    const struct dialect *dialect;
    struct slice block, raw;
    uint32_t at, line;
    struct csv_index indexes[CSV_INDEXES];
    struct field_list fields;
    struct buffer rewritten;
};

void csv_scanner_begin(struct csv_scanner *scanner, const struct kernels *kernels,
                       const struct dialect *dialect, struct slice block);
enum scan_result csv_scan(struct csv_scanner *scanner, struct record *record, struct cell *cells,
                          struct arena *arena, struct error *error);
void csv_scanner_release(struct csv_scanner *scanner);

#endif
