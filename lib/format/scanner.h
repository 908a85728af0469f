/* Turns a block of any dialect into validated records and their columns. One per thread.
 *
 * Call scanner_begin, then scanner_next until SCAN_END. Records and values borrow from the block,
 * or from the arena when they had to be rewritten. */
#ifndef ETIDE_FORMAT_SCANNER_H
#define ETIDE_FORMAT_SCANNER_H

#include "format/csv/scan.h"
#include "format/json/scan.h"
#include "format/log/reader.h"

struct scanner {
    const struct kernels *kernels;
    struct shape_table *shapes; /* NULL leaves every JSON record's shape unlisted. */
    const struct dialect *dialect;
    struct arena *arena;
    const char *at, *end;
    struct slice raw;
    uint32_t line;
    struct json_scanner json;
    struct json_text block, single;
    struct csv_scanner csv;
    struct log_reader log;
    struct buffer converted, compact, with_nulls;
    struct field_list fields;
    struct {
        uint64_t signature;
        const struct shape *shape;
    } recent_shapes[64];
};

/* `seen` has a flag per column, set once a JSON record has had it. All arguments are borrowed. */
void scanner_init(struct scanner *scanner, const struct kernels *kernels, struct text_list columns,
                  bool *seen, struct shape_table *shapes);
void scanner_release(struct scanner *scanner);

/* From now on, warnings about records go to `doubts`. */
void scanner_set_doubts(struct scanner *scanner, struct doubts *doubts);

/* `block` holds whole records. The dialect's newline must follow it, and then SCAN_PADDING. */
void scanner_begin(struct scanner *scanner, const struct dialect *dialect, struct slice block,
                   struct arena *arena);

enum scan_result scanner_next_json_line(struct scanner *scanner, struct record *record,
                                        struct cell *cells, struct error *error);
enum scan_result scanner_next_other(struct scanner *scanner, struct record *record,
                                    struct cell *cells, struct error *error);

/* Sets the record, apart from its origin, and the value of one cell per column. With SCAN_BAD
 * only its line is set, and `error` is the reason. */
static inline enum scan_result scanner_next(struct scanner *scanner, struct record *record,
                                            struct cell *cells, struct error *error)
{
    enum syntax syntax = scanner->dialect->syntax;
    if (syntax == SYNTAX_CSV)
        return csv_scan(&scanner->csv, record, cells, error);
    if (UNLIKELY(scanner->at >= scanner->end))
        return SCAN_END;
    return LIKELY(syntax == SYNTAX_JSON_LINES)
               ? scanner_next_json_line(scanner, record, cells, error)
               : scanner_next_other(scanner, record, cells, error);
}

/* Scans as many of the next records as belong in a run, which may be none, and sets its count. It
 * must have room for RUN_MOST_RECORDS. This leaves scanner_raw as it was, and makes no outline. */
void scanner_next_run(struct scanner *scanner, struct run *run);

/* Scans a copy of `text`, one JSON object in any layout, and sets the record's text and shape. */
bool scanner_scan_json(struct scanner *scanner, struct slice text, struct record *record,
                       struct cell *cells, struct error *error);

/* The same for one that is on one line already, and keeps its blanks. */
bool scanner_scan_json_line(struct scanner *scanner, struct slice text, struct record *record,
                            struct cell *cells, struct error *error);

/* Has `fields` borrow a record's fields, as fields_add_record gives them. If it is the one that has
 * just been scanned, they mostly need no second look at its text. They are not to be changed, and
 * last until the next record, or the next use of `room`. `scanner` may be NULL. */
void scanner_list_fields(struct scanner *scanner, const struct record *record,
                         struct field_list *room, struct field_list *fields);

/* The last record as it stands in the block, whether or not it was rewritten. */
struct slice scanner_raw(const struct scanner *scanner);

/* The lines scanned so far: at the end, those that end in the block. */
uint32_t scanner_lines(const struct scanner *scanner);

#endif
