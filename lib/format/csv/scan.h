/* The CSV scanner: indexes a block's separators, validates each record and extracts the columns.
 * A record with ordinary quotes in it, padding or the wrong number of cells, is decoded and written
 * again in regular form (csv/irregular.h), so later code meets only one kind. */
#ifndef ETIDE_FORMAT_CSV_SCAN_H
#define ETIDE_FORMAT_CSV_SCAN_H

#include "format/csv/judge.h"
#include "format/csv/layout.h"
#include "format/dialect.h"
#include "format/fields.h"
#include "format/kernels.h"
#include "format/run.h"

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

/* The last regular row that csv_scan gave, for csv_scanner_cells. */
struct csv_last_row {
    const char *data;
    const uint32_t *separators; /* NULL if this block has had none. */
    struct field_list cells;
    const struct shape *shape; /* Whose names those have. */
};

/* Zero it to begin. */
struct csv_scanner {
    const struct dialect *dialect;
    struct doubts *doubts; /* Optional. */
    struct arena *arena;
    const struct csv_layout *layout; /* That of the next row. It may be in `arena`. */
    struct slice block, raw;
    uint32_t at, line;
    uint32_t next_backslash; /* The offset of one that may be an escape, or UINT32_MAX. */
    uint32_t plain_until;    /* A row that ends at or past this offset takes the slow path. */
    struct csv_index indexes[CSV_INDEXES];
    struct csv_judge judge;
    struct csv_row row;
    struct field_list fields;
    struct buffer rewritten;
    struct csv_last_row last_row;
};

void csv_scanner_begin(struct csv_scanner *scanner, const struct kernels *kernels,
                       const struct dialect *dialect, struct slice block, struct arena *arena);

/* After csv_scanner_begin, for a block that comes below a repeated header. */
void csv_scanner_set_layout(struct csv_scanner *scanner, const struct csv_layout *layout);

enum scan_result csv_scan(struct csv_scanner *scanner, struct record *record, struct cell *cells,
                          struct error *error);

/* If csv_scan has just given this record as it stood, `cells`, zeroed, borrows what csv_add_cells
 * would make of it, until the next record. */
bool csv_scanner_cells(struct csv_scanner *scanner, const struct record *record,
                       struct field_list *cells);

/* Adds to an empty run the next rows that need nothing but cutting up. */
void csv_scan_run(struct csv_scanner *scanner, struct run *run);

void csv_scanner_release(struct csv_scanner *scanner);

#endif
