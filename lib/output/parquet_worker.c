#include "output/parquet_worker.h"

void parquet_worker_init(struct parquet_worker *worker, const struct parquet_rows *original)
{
    const struct file_sink *sink = original->places->sink;
    const struct writer *writer = &sink->writer;
    *worker = (struct parquet_worker){0};
    parquet_rows_init(&worker->rows, original->places, NULL, NULL);
    worker->times.input_times = time_trial_lend(&worker->trial, &sink->gathering->input_times);
    worker->times.own_times = time_trial_lend(&worker->trial, &sink->gathering->own_times);
    worker->rows.columns.times = &worker->times;
    writer_init(&worker->writer, writer->format, writer->style.delimiter, writer->style.decimal,
                writer->pick);
    worker->writer.omitted = writer->omitted;
}

void parquet_worker_release(struct parquet_worker *worker)
{
    parquet_rows_release(&worker->rows);
    writer_release(&worker->writer);
    time_trial_release(&worker->trial);
}

void parquet_worker_report(const struct parquet_worker *worker, struct writer *writer)
{
    for (size_t i = 0; i < writer->pick.count; i++)
        writer->picked[i] |= worker->writer.picked[i];
}
