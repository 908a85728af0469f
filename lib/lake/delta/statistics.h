/* What an add action says of its file's rows: their count, and each column's nulls and bounds. */
#ifndef ETIDE_LAKE_DELTA_STATISTICS_H
#define ETIDE_LAKE_DELTA_STATISTICS_H

#include "expr/expr.h"
#include "format/fields.h"
#include "format/parquet/writer.h"
#include "lake/respell.h"

/* Each is a new string for "stats": of a finished file, and of one that gains a deletion vector. */
json_t *delta_statistics_of(const struct parquet_writer *writer, const json_t *metadata);
json_t *delta_statistics_loosened(const json_t *add, uint64_t rows);

/* Zero it to begin. What cannot be understood is taken as unknown. */
struct delta_statistics {
    const json_t *add;
    struct field_list top, inner;
    struct json_checker *checker;
    struct respeller respeller;
};

/* Ranges from before end here. */
void delta_statistics_load(struct delta_statistics *statistics, const json_t *add);
void delta_statistics_release(struct delta_statistics *statistics);

/* The rows that no deletion vector has taken, or -1. */
int64_t delta_statistics_rows(const struct delta_statistics *statistics);

/* For a partition column it is RANGE_EXACT, and both bounds are the value. */
struct expr_range delta_statistics_range(struct delta_statistics *statistics,
                                         const struct data_type *column);

#endif
