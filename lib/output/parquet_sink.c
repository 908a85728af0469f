/* One Parquet file. Its rows wait in a spool, since any of them may bring a new column or change
 * the type of one. If the first few thousand show only columns whose types are certain, it stops
 * waiting and writes each row group as it fills. */
#include "output/row_bundles.h"

#include "io/process/interrupt.h"
#include "store/spool.h"

enum {
    TRIAL_ROWS = ROWS_BEFORE_BUNDLES,
    MOST_PATIENCE = 8 << 20
};

struct parquet_sink {
    struct gatherer base;
    struct file_sink *sink;
    struct row_places places;
    struct parquet_rows rows;
    struct row_bundles bundles;
    struct spool held;
    struct buffer item;
};

static bool write_bytes(void *target, struct slice bytes, struct error *error)
{
    return file_sink_write_bytes(target, bytes, error);
}

static bool write_loaded(struct parquet_sink *self, struct error *error)
{
    bool fits;
    if (!parquet_rows_check(&self->rows, &fits, error))
        return false;
    return !fits || parquet_rows_put(&self->rows, error);
}

static bool hold_loaded(struct parquet_sink *self, struct error *error)
{
    self->item.size = 0;
    return parquet_rows_pack(&self->rows, &self->item, error) &&
           spool_add(&self->held, buffer_slice(&self->item), error);
}

static bool take_row(void *owner, const struct bundled_row *row, struct error *error)
{
    struct parquet_sink *self = owner;
    bool is_settled = self->rows.columns.is_settled;
    if (row->is_ready && is_settled)
        return parquet_rows_put_shredded(&self->rows, row->shredded, error);
    if (row->is_ready)
        return spool_add(&self->held, row->packed, error);
    if (row->row)
        parquet_rows_load(&self->rows, row->row, writer_fields(&self->sink->writer, row->row),
                          row->place);
    else
        parquet_rows_unpack(&self->rows, row->item);
    return is_settled ? write_loaded(self, error) : hold_loaded(self, error);
}

static bool write_held(struct parquet_sink *self, struct error *error)
{
    struct spool_reader reader = {.spool = &self->held};
    bool written = output_columns_settle(&self->rows.columns, self->places.count > 0, error);
    while (written && spool_has_more(&reader)) {
        struct bundled_row row = {0};
        written = interrupt_check(error) && spool_read(&reader, &row.item, error) &&
                  row_bundles_add(&self->bundles, &row, error);
    }
    spool_reader_release(&reader);
    spool_release(&self->held);
    return written && row_bundles_drain(&self->bundles, error);
}

static bool add(struct gatherer *base, const struct row *row, struct error *error)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    struct bundled_row bundled = {.row = row, .place = row_places_next(&self->places, row)};
    if (!row_bundles_add(&self->bundles, &bundled, error))
        return false;
    bool has_seen_enough = self->places.count == TRIAL_ROWS &&
                           !self->sink->gathering->is_one_of_many &&
                           output_columns_are_certain(&self->rows.columns);
    return !has_seen_enough || write_held(self, error);
}

static bool expect(struct gatherer *base, const struct row *row)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    row_bundles_expect(&self->bundles, row);
    return !self->rows.columns.is_settled;
}

static bool finish(struct gatherer *base, struct error *error)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    if (!self->rows.columns.is_settled && !write_held(self, error))
        return false;
    return parquet_rows_end_file(&self->rows, error);
}

static bool catch_up(struct gatherer *base, struct error *error)
{
    return row_bundles_drain(&((struct parquet_sink *)base)->bundles, error);
}

static void close_sink(struct gatherer *base)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    row_bundles_release(&self->bundles);
    parquet_rows_release(&self->rows);
    row_places_release(&self->places);
    spool_release(&self->held);
    buffer_release(&self->item);
    memory_free(self);
}

struct gatherer *parquet_sink_open(struct file_sink *sink)
{
    const struct gathering *gathering = sink->gathering;
    struct parquet_sink *self = memory_alloc(sizeof *self);
    *self = (struct parquet_sink){.base = {.add = add,
                                           .expect = expect,
                                           .catch_up = catch_up,
                                           .finish = finish,
                                           .close = close_sink},
                                  .sink = sink,
                                  .places.sink = sink};
    if (!gathering->is_one_of_many)
        self->held.patience = MIN(budget_share(gathering->budget, 16), MOST_PATIENCE);
    parquet_rows_init(&self->rows, &self->places, write_bytes, sink);
    row_bundles_init(&self->bundles, &self->rows, take_row, self);
    return &self->base;
}
