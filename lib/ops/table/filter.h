/* Conditions on a table's rows. They rule out whole files by their statistics, and then rows,
 * reading each column only for those that have come so far. */
#ifndef ETIDE_OPS_TABLE_FILTER_H
#define ETIDE_OPS_TABLE_FILTER_H

#include "lake/delta/statistics.h"
#include "lake/scan.h"
#include "operator/context.h"

/* Zero it, and perhaps set `overridden`, to begin. With no conditions it keeps everything. */
struct delta_filter {
    struct text_list overridden; /* Fields that --set makes. A condition on one is left out. */

    const struct data_type *columns;
    struct text_list fields;
    int *column_of; /* For each field, the column that it is or is inside; -1 if overridden. */
    struct cell *cells;
    struct expr_range *ranges;
    struct filter_part *parts;
    size_t count, capacity;
    bool has_plain_times; /* They compare as their bounds do. */
    struct expr_context context;
    struct delta_statistics statistics;
    struct arena arena, results;
};

/* Rows will be spelled in `style`. Fails on a field that is no column. Release it in any case. */
bool delta_filter_init(struct delta_filter *filter, const char *option, struct text_list conditions,
                       const struct data_type *columns, const struct time_style *style,
                       const struct context *context, struct error *error);
void delta_filter_release(struct delta_filter *filter);

/* The column that a field is, or is inside; or -1, with the nearest name. */
int delta_filter_column(const struct data_type *columns, const char *option, struct slice field,
                        struct error *error);

/* False only if the file has no such row. */
bool delta_filter_may_match(struct delta_filter *filter, const json_t *add);

/* Moves the scan past rows that are quickly known to fail, and returns how many. */
uint64_t delta_filter_pass(const struct delta_filter *filter, struct delta_scan *scan);

/* Of the scan's row; and of a value for each column, of which only those in `column_of` are read.
 */
bool delta_filter_test(struct delta_filter *filter, struct delta_scan *scan, bool *holds,
                       struct error *error);
bool delta_filter_test_values(struct delta_filter *filter, const struct value *row, bool *holds,
                              struct error *error);

#endif
