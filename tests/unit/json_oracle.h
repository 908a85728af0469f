/* jansson as the judge of the JSON that is read and written here. */
#ifndef ETIDE_TESTS_JSON_ORACLE_H
#define ETIDE_TESTS_JSON_ORACLE_H

#include "support.h"

#include "format/scanner.h"

/* A scanner that keeps what it has learnt from block to block, and counts the lines. */
struct json_bench {
    struct shape_table shapes;
    struct scanner scanner;
    struct arena arena;
    size_t good, bad;
    size_t outlined; /* The containers that were found in an outline. */
    bool takes_runs; /* Set it to scan runs where there are any, and to want no outline. */
    bool wants_arrays;
    size_t in_runs, in_parts; /* Lines, and containers that a skeleton's parts had. */
    bool seen[];
};

struct json_bench *json_bench_open(void);
void json_bench_close(struct json_bench *bench);

/* Fails unless both give the same verdict on every line, and the same values. Pads `block`. */
void json_bench_check(struct json_bench *bench, struct buffer *block);

/* Fails unless `text` is one JSON value. */
void assert_json(struct slice text);

#endif
