/* Packs the rows of a Parquet output in the shards that make them, while its columns are not
 * settled. So a row is taken apart in the cache that has it, and the ordered stage only copies
 * blocks (output/parquet_rows.h). A row that has something new to say of a column is left to the
 * sink. */
#ifndef ETIDE_OUTPUT_PARQUET_FORMATTER_H
#define ETIDE_OUTPUT_PARQUET_FORMATTER_H

#include "output/parquet_rows.h"

/* What one output's formatters share. Begin with `rows`, and an initialised lock. */
struct parquet_formatters {
    struct parquet_rows *rows;
    pthread_mutex_t lock; /* While any is open, hold it to change the columns of `rows`. */
    size_t open_count;
    struct parquet_formatter *newest; /* Closed ones are kept, for the names of files. */
};

/* NULL if there are too many columns. */
struct row_formatter *parquet_formatter_open(struct parquet_formatters *formatters);

/* Once none of their rows is needed. */
void parquet_formatters_release(struct parquet_formatters *formatters);

#endif
