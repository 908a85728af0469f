#include "output/parquet_formatter.h"

#include "output/parquet_worker.h"

enum {
    MOST_COLUMNS = 512 /* They are copied after each row that is left to the sink. */
};

struct parquet_formatter {
    struct row_formatter base;
    struct parquet_formatters *all;
    struct parquet_worker worker;
    struct row_places places;
    bool has_given_up;
    struct parquet_formatter *older;
};

/* The sink has had only rows that come before this formatter's next. What the formatter has seen by
 * itself is dropped, since another may have had a column's first value. */
static void copy_columns(struct parquet_formatter *self)
{
    const struct output_columns *original = &self->all->rows->columns;
    pthread_mutex_lock(&self->all->lock);
    self->has_given_up = original->count > MOST_COLUMNS;
    if (!self->has_given_up)
        output_columns_copy(&self->worker.rows.columns, original);
    pthread_mutex_unlock(&self->all->lock);
}

static bool format(struct row_formatter *base, const struct row *row, struct buffer *out)
{
    struct parquet_formatter *self = (struct parquet_formatter *)base;
    struct parquet_worker *worker = &self->worker;
    if (UNLIKELY(self->has_given_up))
        return false;
    size_t start = out->size;
    char was_ambiguous = *worker->writer.ambiguous.text;
    struct error ignored;
    parquet_rows_load(&worker->rows, row, writer_fields(&worker->writer, row),
                      row_places_next(&self->places, row));
    bool has_columns = parquet_rows_pack_in_block(&worker->rows, out, &ignored);
    bool is_quiet = time_trial_is_quiet(&worker->trial) && !worker->rows.columns.has_news &&
                    *worker->writer.ambiguous.text == was_ambiguous;
    if (LIKELY(has_columns && is_quiet))
        return true;
    copy_columns(self);
    out->size = start;
    return false;
}

static void close_formatter(struct row_formatter *base)
{
    struct parquet_formatter *self = (struct parquet_formatter *)base;
    parquet_worker_report(&self->worker, &self->places.sink->writer);
    parquet_worker_release(&self->worker);
    self->all->open_count--;
    if (!self->places.count) {
        memory_free(self);
        return;
    }
    self->older = self->all->newest;
    self->all->newest = self;
}

struct row_formatter *parquet_formatter_open(struct parquet_formatters *formatters)
{
    if (formatters->rows->columns.count > MOST_COLUMNS)
        return NULL;
    struct parquet_formatter *self = memory_alloc(sizeof *self);
    *self = (struct parquet_formatter){.base = {.format = format, .close = close_formatter},
                                       .all = formatters,
                                       .places.sink = formatters->rows->places->sink};
    parquet_worker_init(&self->worker, formatters->rows);
    copy_columns(self);
    formatters->open_count++;
    return &self->base;
}

void parquet_formatters_release(struct parquet_formatters *formatters)
{
    while (formatters->newest) {
        struct parquet_formatter *formatter = formatters->newest;
        formatters->newest = formatter->older;
        row_places_release(&formatter->places);
        memory_free(formatter);
    }
    pthread_mutex_destroy(&formatters->lock);
}
