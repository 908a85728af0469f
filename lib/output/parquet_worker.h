/* What another thread needs to take a Parquet output's rows apart: its own copy of the columns, a
 * writer to pick fields, and formats that raise no doubt for real. */
#ifndef ETIDE_OUTPUT_PARQUET_WORKER_H
#define ETIDE_OUTPUT_PARQUET_WORKER_H

#include "output/parquet_rows.h"
#include "value/time/trial.h"

struct parquet_worker {
    struct parquet_rows rows; /* Bring its columns up to date with output_columns_copy. */
    struct writer writer;
    struct gathering times;
    struct time_trial trial;
};

/* It must not move after this. */
void parquet_worker_init(struct parquet_worker *worker, const struct parquet_rows *original);
void parquet_worker_release(struct parquet_worker *worker);

/* Tells the sink's writer which of --fields it has seen. */
void parquet_worker_report(const struct parquet_worker *worker, struct writer *writer);

#endif
