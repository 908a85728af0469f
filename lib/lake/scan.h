/* The rows of one data file: those that its deletion vector leaves, with the partition's values. */
#ifndef ETIDE_LAKE_SCAN_H
#define ETIDE_LAKE_SCAN_H

#include "format/parquet/reader.h"
#include "lake/delta/row_set.h"
#include "lake/respell.h"

/* Zero it, and set the first three, to begin. It may be opened on one file after another. */
struct delta_scan {
    const char *folder;
    const struct data_type *columns;
    struct time_style style;

    struct buffer path;
    struct parquet_file file;
    struct parquet_reader *reader; /* NULL while no file is open. */
    struct row_set deleted;
    uint64_t row, next_row;
    struct value *constants;
    struct delta_respeller respeller;
};

/* With a NULL `add`, the folder is a bare Parquet file, and `columns` becomes that file's. */
bool delta_scan_open(struct delta_scan *scan, const json_t *add, struct error *error);
void delta_scan_close(struct delta_scan *scan);
void delta_scan_release(struct delta_scan *scan);

/* Moves to the next row; false at the end. */
static inline bool delta_scan_next(struct delta_scan *scan)
{
    while (row_set_has(&scan->deleted, scan->next_row))
        scan->next_row++;
    if (scan->next_row >= scan->file.rows)
        return false;
    scan->row = scan->next_row++;
    return true;
}

/* Fails, putting the file and row in front of the error. */
bool delta_scan_locate(struct delta_scan *scan, struct error *error);

/* It lasts until the next row. NULL on failure. */
static inline const struct value *delta_scan_value(struct delta_scan *scan, size_t column,
                                                   struct error *error)
{
    const struct value *value = scan->columns->children[column].is_omitted
                                    ? &scan->constants[column]
                                    : parquet_reader_value(scan->reader, scan->row, column, error);
    if (UNLIKELY(!value))
        delta_scan_locate(scan, error);
    return value;
}

#endif
