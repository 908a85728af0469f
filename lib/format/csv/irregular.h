/* The CSV scanner's slow path: rows that may not be data, and records that must be rewritten. */
#ifndef ETIDE_FORMAT_CSV_IRREGULAR_H
#define ETIDE_FORMAT_CSV_IRREGULAR_H

#include "format/csv/scan.h"

/* Acts on what the row looks like. SCAN_RECORD means that it is data, perhaps with a doubt. For a
 * row of nulls, it empties the line's text. */
enum scan_result csv_screen(struct csv_scanner *scanner, struct csv_line *line,
                            struct error *error);

/* Writes the row again in regular form and in the first header's order, as the record's text. */
enum scan_result csv_regularise(struct csv_scanner *scanner, const struct csv_line *line,
                                struct record *record, struct cell *cells, struct error *error);

/* Fails with a cell's text and `complaint`, after its column's name. */
enum scan_result csv_refuse_cell(const struct csv_scanner *scanner, size_t index, struct slice raw,
                                 const char *complaint, struct error *error);

/* The complaint about a cell in the current row that has text after its closing quote. */
const char *csv_complaint_after_quote(const struct csv_scanner *scanner);

#define CSV_NOT_UTF8 "is not UTF-8; name the file's encoding, as in --encoding WINDOWS-1252"

/* Takes the rest of the block as one bad record. */
enum scan_result csv_refuse_open_quote(struct csv_scanner *scanner, struct error *error);

/* csv_scan for a file under --quote none or --escape backslash. */
enum scan_result csv_scan_with_lexer(struct csv_scanner *scanner, struct record *record,
                                     struct cell *cells, struct error *error);

#endif
