/* One Parquet file. Its rows wait in a spool of blocks, since any of them may bring a new column or
 * change the type of one. If the first few thousand show only columns whose types are certain, it
 * stops waiting and writes each row group as it fills. */
#include "output/row_bundles.h"

#include "io/process/interrupt.h"
#include "output/parquet_formatter.h"
#include "output/partition_types.h"

enum {
    TRIAL_ROWS = ROWS_BEFORE_BUNDLES,
    BLOCK_SIZE = 64 << 10,
    MOST_PATIENCE = 8 << 20
};

struct parquet_sink {
    struct gatherer base;
    struct file_sink *sink;
    struct row_places places;
    struct parquet_rows rows;
    struct row_bundles bundles;
    struct parquet_formatters formatters;

    struct spool held;
    struct buffer block; /* The next for the spool. */
    uint64_t *block_ends;
    size_t block_count, block_capacity;
    uint64_t rows_read_back;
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

static bool hold_block(struct parquet_sink *self, struct slice block, struct error *error)
{
    if (!block.size)
        return true;
    if (!spool_add(&self->held, block, error))
        return false;
    ARRAY_RESERVE(self->block_ends, self->block_capacity, self->block_count + 1);
    self->block_ends[self->block_count++] = spool_size(&self->held);
    return true;
}

static bool end_block(struct parquet_sink *self, struct error *error)
{
    bool is_held = hold_block(self, buffer_slice(&self->block), error);
    self->block.size = 0;
    return is_held;
}

static void load(struct parquet_sink *self, const struct bundled_row *row)
{
    if (row->row) {
        parquet_rows_load(&self->rows, row->row, writer_fields(&self->sink->writer, row->row),
                          row->place);
        return;
    }
    parquet_rows_unpack(&self->rows, row->item);
    /* A formatter does not know a row's number in the output. */
    if (self->rows.place.source != ROW_OF_RECORD)
        self->rows.place.line = self->rows_read_back;
}

static bool hold_row(struct parquet_sink *self, const struct bundled_row *row, struct error *error)
{
    if (row->is_ready) {
        parquet_block_add(&self->block, row->packed);
    } else {
        load(self, row);
        if (!parquet_rows_pack_in_block(&self->rows, &self->block, error))
            return false;
    }
    return self->block.size < BLOCK_SIZE || end_block(self, error);
}

static bool take_row(void *owner, const struct bundled_row *row, struct error *error)
{
    struct parquet_sink *self = owner;
    if (!self->rows.columns.is_settled)
        return hold_row(self, row, error);
    self->rows_read_back++;
    if (row->is_ready)
        return parquet_rows_put_shredded(&self->rows, row->shredded, error);
    load(self, row);
    return write_loaded(self, error);
}

static bool write_held(struct parquet_sink *self, struct error *error)
{
    if (!end_block(self, error) ||
        !output_columns_settle(&self->rows.columns, self->places.count > 0, error))
        return false;
    for (size_t i = 0; i < self->block_count; i++) {
        uint64_t start = i ? self->block_ends[i - 1] : 0;
        if (!interrupt_check(error) || !row_bundles_add_block(&self->bundles, &self->held, start,
                                                              self->block_ends[i] - start, error))
            return false;
    }
    if (!row_bundles_drain(&self->bundles, error))
        return false;
    spool_release(&self->held);
    buffer_release(&self->block);
    return true;
}

/* Rows that are still in bundles come back, and may add columns. */
static bool catch_up(struct gatherer *base, struct error *error)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    pthread_mutex_lock(&self->formatters.lock);
    bool has_caught_up = row_bundles_drain(&self->bundles, error);
    pthread_mutex_unlock(&self->formatters.lock);
    return has_caught_up;
}

/* While formatters are open, the sink gets only the few rows that they leave to it. Those skip the
 * bundles, so that they keep their places among the formatted ones. */
static bool add_at_once(struct parquet_sink *self, const struct bundled_row *row,
                        struct error *error)
{
    pthread_mutex_lock(&self->formatters.lock);
    bool is_added = row_bundles_drain(&self->bundles, error) && hold_row(self, row, error);
    pthread_mutex_unlock(&self->formatters.lock);
    return is_added;
}

static bool add(struct gatherer *base, const struct row *row, struct error *error)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    struct bundled_row bundled = {.row = row, .place = row_places_next(&self->places, row)};
    if (self->formatters.open_count)
        return add_at_once(self, &bundled, error);
    if (!row_bundles_add(&self->bundles, &bundled, error))
        return false;
    bool has_seen_enough = self->places.count == TRIAL_ROWS &&
                           !self->sink->gathering->is_one_of_many &&
                           output_columns_are_certain(&self->rows.columns);
    return !has_seen_enough || write_held(self, error);
}

static struct row_formatter *open_formatter(struct gatherer *base)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    if (self->places.count <= TRIAL_ROWS || self->rows.columns.is_settled || self->sink->watcher)
        return NULL;
    return parquet_formatter_open(&self->formatters);
}

static bool add_formatted(struct gatherer *base, struct slice formatted, struct error *error)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    self->places.count = self->sink->sink.rows; /* None has been rejected yet. */
    if (self->bundles.ring.count && !catch_up(base, error))
        return false;
    if (formatted.size >= BLOCK_SIZE)
        return end_block(self, error) && hold_block(self, formatted, error);
    buffer_add(&self->block, formatted);
    return self->block.size < BLOCK_SIZE || end_block(self, error);
}

static bool expect(struct gatherer *base, const struct row *row)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    pthread_mutex_lock(&self->formatters.lock);
    row_bundles_expect(&self->bundles, row);
    pthread_mutex_unlock(&self->formatters.lock);
    return !self->rows.columns.is_settled;
}

static bool finish(struct gatherer *base, struct error *error)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    if (!self->rows.columns.is_settled && !write_held(self, error))
        return false;
    const char *earlier = self->sink->gathering->earlier_path;
    if (earlier && self->places.count)
        partition_types_compare_file(&self->rows.columns.root, earlier, self->sink);
    return parquet_rows_end_file(&self->rows, error);
}

static void close_sink(struct gatherer *base)
{
    struct parquet_sink *self = (struct parquet_sink *)base;
    row_bundles_release(&self->bundles);
    parquet_rows_release(&self->rows);
    row_places_release(&self->places);
    spool_release(&self->held);
    parquet_formatters_release(&self->formatters);
    buffer_release(&self->block);
    memory_free(self->block_ends);
    memory_free(self);
}

struct gatherer *parquet_sink_open(struct file_sink *sink)
{
    const struct gathering *gathering = sink->gathering;
    struct parquet_sink *self = memory_alloc(sizeof *self);
    *self = (struct parquet_sink){
        .base = {.add = add,
                 .expect = expect,
                 .catch_up = catch_up,
                 .finish = finish,
                 .close = close_sink,
                 .open_formatter = open_formatter,
                 .add_formatted = add_formatted},
        .formatters = {.rows = &self->rows, .lock = PTHREAD_MUTEX_INITIALIZER},
        .sink = sink,
        .places.sink = sink};
    if (!gathering->is_one_of_many)
        self->held.patience = MIN(budget_share(gathering->budget, 16), MOST_PATIENCE);
    parquet_rows_init(&self->rows, &self->places, write_bytes, sink);
    row_bundles_init(&self->bundles, &self->rows, take_row, self);
    return &self->base;
}
