#include "output/row_bundles.h"

#include <assert.h>

#include "output/parquet_worker.h"

enum {
    BUNDLE_SIZE = 128 << 10,
    LARGEST_BLOCK = 3 * BUNDLE_SIZE,
    BUNDLE_MEMORY = 4 * BUNDLE_SIZE,
    /* This must not depend on -j, since it decides where a bad row comes among the bad records. */
    MOST_BUNDLES = 8,
    MOST_COLUMNS = 4096 /* Each bundle has a copy of them. */
};

struct bundle {
    struct task task;
    struct bundled_row *items;
    size_t count, capacity, size;
    struct arena arena;
    const struct row_edits *given_edits, *edits; /* The last row's, and the copy of those. */
    uint64_t revision;

    /* In place of those, a block that the task is to read. */
    bool has_block;
    struct spool_reader reader;
    struct error failure;

    /* The task's own. */
    bool is_open;
    struct parquet_worker worker;
    struct buffer packed;
};

void row_bundles_init(struct row_bundles *bundles, struct parquet_rows *rows,
                      bundled_row_taker *take, void *owner)
{
    const struct gathering *gathering = rows->places->sink->gathering;
    *bundles = (struct row_bundles){.rows = rows, .take = take, .owner = owner};
    if (!gathering->is_one_of_many)
        bundles->count = MIN(budget_share(gathering->budget, 8) / BUNDLE_MEMORY, MOST_BUNDLES);
}

static void release_bundle(void *slot)
{
    struct bundle *bundle = slot;
    memory_free(bundle->items);
    arena_release(&bundle->arena);
    if (!bundle->is_open)
        return;
    parquet_worker_release(&bundle->worker);
    spool_reader_release(&bundle->reader);
    buffer_release(&bundle->packed);
}

void row_bundles_release(struct row_bundles *bundles)
{
    task_ring_release(&bundles->ring, release_bundle);
}

static struct slice copy_bytes(struct bundle *bundle, struct slice bytes)
{
    char *copy = arena_alloc(&bundle->arena, bytes.size);
    slice_copy(copy, bytes);
    bundle->size += bytes.size;
    return (struct slice){copy, bytes.size};
}

static void *copy_struct(struct bundle *bundle, const void *original, size_t size)
{
    bundle->size += size;
    return memcpy(arena_alloc(&bundle->arena, size), original, size);
}

static struct text_list copy_names(struct bundle *bundle, struct text_list names)
{
    struct text_list copy = {0};
    for (size_t i = 0; i < names.count; i++)
        arena_append(&bundle->arena, &copy, arena_copy(&bundle->arena, names.items[i]));
    return copy;
}

static const struct row_edits *copy_edits(struct bundle *bundle, const struct row_edits *edits)
{
    if (LIKELY(edits == bundle->given_edits && edits->revision == bundle->revision))
        return bundle->edits;
    struct row_edits *copy = copy_struct(bundle, edits, sizeof *edits);
    copy->set = copy_names(bundle, edits->set);
    copy->drop = copy_names(bundle, edits->drop);
    copy->clash = arena_copy(&bundle->arena, edits->clash);
    bundle->given_edits = edits;
    bundle->revision = edits->revision;
    bundle->edits = copy;
    return copy;
}

static const struct record *copy_record(struct bundle *bundle, const struct record *record)
{
    if (!record)
        return NULL;
    struct record *copy = copy_struct(bundle, record, sizeof *record);
    copy->data = copy_bytes(bundle, record_text(record)).data;
    copy->origin = NULL; /* The row's place has that. */
    return copy;
}

static const struct row *copy_row(struct bundle *bundle, const struct row *row)
{
    size_t count = row->edits->set.count;
    struct row *copy = copy_struct(bundle, row, sizeof *row);
    copy->edits = copy_edits(bundle, row->edits);
    copy->first = copy_record(bundle, row->first);
    copy->second = copy_record(bundle, row->second);
    if (!count)
        return copy;
    struct value *values = copy_struct(bundle, row->values, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        if (values[i].data)
            values[i].data = copy_bytes(bundle, value_spelling(&values[i])).data;
    copy->values = values;
    return copy;
}

static void copy_in(struct bundle *bundle, const struct bundled_row *row)
{
    ARRAY_RESERVE(bundle->items, bundle->capacity, bundle->count + 1);
    struct bundled_row *copy = &bundle->items[bundle->count++];
    *copy = *row;
    bundle->size += sizeof *copy;
    if (!row->row) {
        copy->item = copy_bytes(bundle, row->item);
        copy->group = copy_bytes(bundle, row->group);
        return;
    }
    copy->row = copy_row(bundle, row->row);
    if (row->place.text.size)
        copy->place.text = record_text(copy->row->first);
}

static void load(struct bundle *bundle, struct bundled_row *item)
{
    if (!item->row) {
        parquet_rows_unpack(&bundle->worker.rows, item->item);
        return;
    }
    struct writer *writer = &bundle->worker.writer;
    writer->omitted_values =
        arena_alloc(&bundle->arena, writer->omitted.count * sizeof *writer->omitted_values);
    parquet_rows_load(&bundle->worker.rows, item->row, writer_fields(writer, item->row),
                      item->place);
    for (size_t i = 0; i < writer->omitted.count; i++) {
        struct value *value = &writer->omitted_values[i];
        if (value->data)
            value->data = arena_copy(&bundle->arena, value_spelling(value)).data;
    }
    item->omitted_values = writer->omitted_values;
}

static bool pack(struct bundle *bundle, struct bundled_row *item)
{
    struct error error;
    bundle->packed.size = 0;
    if (!parquet_rows_pack(&bundle->worker.rows, &bundle->packed, &error))
        return false;
    item->packed = arena_copy(&bundle->arena, buffer_slice(&bundle->packed));
    return true;
}

static void read_block(struct bundle *bundle)
{
    struct slice block;
    if (!spool_read(&bundle->reader, &block, &bundle->failure))
        return;
    while (block.size) {
        ARRAY_RESERVE(bundle->items, bundle->capacity, bundle->count + 1);
        struct bundled_row *row = &bundle->items[bundle->count++];
        /* Clearing all of it would take as long as unpacking it. */
        row->row = NULL;
        row->is_only_expected = false;
        row->group = row->packed = row->shredded.bytes = (struct slice){0};
        row->item = parquet_block_take(&block);
    }
}

static void work_on_bundle(struct task *task)
{
    struct bundle *bundle = (struct bundle *)task;
    if (bundle->has_block)
        read_block(bundle);
    struct output_columns *columns = &bundle->worker.rows.columns;
    for (struct bundled_row *item = bundle->items; item < bundle->items + bundle->count; item++) {
        if (item->is_only_expected)
            continue;
        load(bundle, item);
        bool is_done = columns->is_settled
                           ? parquet_rows_try(&bundle->worker.rows, &bundle->arena, &item->shredded)
                           : pack(bundle, item);
        item->is_ready = time_trial_is_quiet(&bundle->worker.trial) && is_done;
    }
}

static void report_to_writer(const struct bundle *bundle, struct writer *writer)
{
    parquet_worker_report(&bundle->worker, writer);
    if (!*writer->ambiguous.text)
        writer->ambiguous = bundle->worker.writer.ambiguous;
}

/* The results are often in the cache of the core that made them. */
ALWAYS_INLINE void prefetch_results(const struct bundled_row *items, size_t count, size_t index)
{
    enum {
        BYTES_AHEAD = 6,
        ITEMS_AHEAD = 12
    };
    if (index + ITEMS_AHEAD >= count)
        return;
    __builtin_prefetch(&items[index + ITEMS_AHEAD].is_ready);
    __builtin_prefetch(&items[index + ITEMS_AHEAD].shredded);
    const struct bundled_row *item = &items[index + BYTES_AHEAD];
    const char *bytes = item->packed.data ? item->packed.data : item->shredded.bytes.data;
    for (size_t line = 0; bytes && line < 3; line++)
        __builtin_prefetch(bytes + line * CACHE_LINE);
}

static bool give_back(struct row_bundles *bundles, struct bundle *bundle, struct error *error)
{
    bool has_news = bundle->worker.rows.columns.has_news;
    size_t count = bundle->count;
    if (bundle->is_open)
        report_to_writer(bundle, &bundles->rows->places->sink->writer);
    bundle->count = bundle->size = 0;
    bundle->given_edits = NULL;
    bundle->has_block = false;
    if (bundle->failure.kind) {
        *error = bundle->failure;
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct bundled_row *item = &bundle->items[i];
        prefetch_results(bundle->items, count, i);
        if (has_news)
            item->is_ready = false;
        if (item->is_only_expected)
            parquet_rows_expect(bundles->rows, item->row);
        else if (!bundles->take(bundles->owner, item, error))
            return false;
    }
    arena_reset(&bundle->arena);
    return true;
}

bool row_bundles_drain(struct row_bundles *bundles, struct error *error)
{
    if (!bundles->ring.count)
        return true;
    while (!task_ring_is_empty(&bundles->ring))
        if (!give_back(bundles, task_ring_take(&bundles->ring), error))
            return false;
    bool is_given = give_back(bundles, task_ring_next(&bundles->ring), error);
    task_ring_release(&bundles->ring, release_bundle);
    return is_given;
}

static size_t rough_size(const struct bundled_row *bundled)
{
    const struct row *row = bundled->row;
    if (!row)
        return bundled->item.size;
    size_t size = (row->first ? row->first->size : 0) + (row->second ? row->second->size : 0);
    for (size_t i = 0; i < row->edits->set.count; i++)
        size += row->values[i].size;
    return size;
}

static bool is_worth_bundling(const struct row_bundles *bundles)
{
    return bundles->count && bundles->added > ROWS_BEFORE_BUNDLES &&
           bundles->rows->columns.count <= MOST_COLUMNS;
}

static struct bundle *bundle_to_fill(struct row_bundles *bundles)
{
    if (UNLIKELY(!bundles->ring.count))
        task_ring_init(&bundles->ring, bundles->count, sizeof(struct bundle));
    return task_ring_next(&bundles->ring);
}

static bool start_bundle(struct row_bundles *bundles, struct bundle *bundle, struct error *error)
{
    struct task_ring *ring = &bundles->ring;
    if (!bundle->is_open)
        parquet_worker_init(&bundle->worker, bundles->rows);
    bundle->is_open = true;
    output_columns_copy(&bundle->worker.rows.columns, &bundles->rows->columns);
    task_ring_start(ring, work_on_bundle);
    return !task_ring_is_full(ring) || give_back(bundles, task_ring_take(ring), error);
}

bool row_bundles_add(struct row_bundles *bundles, const struct bundled_row *row,
                     struct error *error)
{
    bundles->added++;
    if (UNLIKELY(!is_worth_bundling(bundles) || rough_size(row) > BUNDLE_SIZE))
        return row_bundles_drain(bundles, error) && bundles->take(bundles->owner, row, error);
    struct bundle *bundle = bundle_to_fill(bundles);
    copy_in(bundle, row);
    return LIKELY(bundle->size < BUNDLE_SIZE) || start_bundle(bundles, bundle, error);
}

static bool take_block(struct row_bundles *bundles, const struct spool *spool, uint64_t offset,
                       struct error *error)
{
    struct spool_reader reader = {.spool = spool, .offset = offset, .read_size = 1};
    struct slice block;
    bool is_taken = spool_read(&reader, &block, error);
    while (is_taken && block.size) {
        struct bundled_row row = {.item = parquet_block_take(&block)};
        is_taken = bundles->take(bundles->owner, &row, error);
    }
    spool_reader_release(&reader);
    return is_taken;
}

bool row_bundles_add_block(struct row_bundles *bundles, const struct spool *spool, uint64_t offset,
                           size_t size, struct error *error)
{
    bundles->added++;
    if (!is_worth_bundling(bundles) || size > LARGEST_BLOCK)
        return row_bundles_drain(bundles, error) && take_block(bundles, spool, offset, error);
    struct bundle *bundle = bundle_to_fill(bundles);
    assert(!bundle->count);
    bundle->has_block = true;
    bundle->reader.spool = spool;
    bundle->reader.offset = offset;
    bundle->reader.read_size = 1; /* So no more than the block is read. */
    return start_bundle(bundles, bundle, error);
}

void row_bundles_expect(struct row_bundles *bundles, const struct row *row)
{
    if (bundles->ring.count)
        copy_in(task_ring_next(&bundles->ring),
                &(struct bundled_row){.row = row, .is_only_expected = true});
    else
        parquet_rows_expect(bundles->rows, row);
}
