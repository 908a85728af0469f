/* The JSON scanner: validates a whole object, used fields or not, and extracts the columns. */
#ifndef ETIDE_FORMAT_JSON_SCAN_H
#define ETIDE_FORMAT_JSON_SCAN_H

#include "base/doubts.h"
#include "format/json/outline.h"
#include "format/json/predict.h"
#include "format/json/skeleton.h"
#include "value/cell.h"

struct json_scanner {
    struct json_predictor predictor;
    const struct json_text *text;
    struct doubts *doubts; /* Optional. */
    struct cell *cells;
    uint16_t *ranks;
    bool ranked;        /* Some column of the last record had a rank above the least. */
    bool has_repeat;    /* The last record had a column twice. */
    uint64_t entered;   /* The json_column_bit of each column that an object has led to. */
    uint64_t signature; /* Of the last record's top-level names, unless the predictor is full. */
    const char *problem, *problem_at;
    struct slice problem_field;
    struct json_skeletons skeletons;
    struct json_outline outline; /* Of the last record, if that is wanted. */
};

void json_scanner_init(struct json_scanner *scanner, struct text_list columns, bool *seen);
void json_scanner_release(struct json_scanner *scanner);

/* Scans the line at `at`, which must hold one object, and sets the value of one cell per column.
 * Returns the line's newline, and the object without the blanks around it; or NULL. */
const char *json_scan_line(struct json_scanner *scanner, const struct json_text *text,
                           const char *at, struct cell *cells, struct slice *object);

/* The end of the one value at `at` in the scanner's text, inside `depth` containers; or NULL. It
 * sets no cell, and must not be called in the midst of a record. */
const char *json_scan_value(struct json_scanner *scanner, const char *at, int depth,
                            struct value *value);

/* Fails with the reason why the last scan, of `line`, returned NULL. */
bool json_scanner_explain(const struct json_scanner *scanner, struct slice line,
                          struct error *error);

/* Checks JSON that comes from elsewhere than a block of input. */
struct json_checker {
    struct json_scanner scanner;
    struct json_text text;
    struct buffer padded;
    const struct kernels *kernels;
};

void json_checker_init(struct json_checker *checker);
void json_checker_release(struct json_checker *checker);

/* Whether `text` is one JSON value on one line. */
bool json_checker_accepts(struct json_checker *checker, struct slice text);

#endif
