#include "lake/data_file_writer.h"

#include <assert.h>

#include "base/bytes.h"
#include "base/tasks.h"
#include "format/hive.h"
#include "format/parquet/compression.h"
#include "io/output.h"
#include "lake/pending_file.h"
#include "lake/rules.h"

enum {
    MOST_HELD = 192 << 20,
    LARGE_FILE = 16 << 20,
    LEAST_TO_OVERLAP = 1 << 20,
    LONGEST_FOLDER = 255,
    CUT_FOLDER = 100,
    MEASURE_EVERY = 64
};

struct writer_partition {
    struct map_key key;
    struct text_list values; /* As in `struct written_file`. Each text is its own copy. */
    struct buffer folder;
    struct parquet_writer writer;
    size_t size;
};

/* By the protocol only the log says what a file's partition is, but Polars takes it from the
 * folder, and unescapes the value but not the name. A folder that has to be cut gets another name
 * than the column's, so that Polars fails instead of reading what is left of the value. */
static void add_folder(struct buffer *path, struct slice name, struct slice text)
{
    size_t start = path->size;
    for (const char *at = name.data; at < slice_end(name); at++) {
        if ((unsigned char)*at < ' ' || *at == '/' || *at == '=')
            buffer_printf(path, "%%%02X", *at);
        else
            buffer_add_byte(path, *at);
    }
    buffer_add_byte(path, '=');
    output_add_safe_name(path, text);
    if (path->size - start > LONGEST_FOLDER) {
        for (path->size = start + CUT_FOLDER; (path->data[path->size] & 0xC0) == 0x80;)
            path->size--;
        char *equals = memchr(path->data + start, '=', path->size - start);
        if (equals)
            *equals = '~';
        buffer_add(path, SLICE("=cut"));
    }
    buffer_add_byte(path, '/');
}

static bool describe(struct data_file_writer *writer, struct writer_partition *partition,
                     struct error *error)
{
    struct byte_reader key = {partition->key.bytes, false};
    respeller_clear(&writer->respeller);
    for (size_t i = 0; i < writer->schema->partitions.count; i++) {
        const struct data_type *column =
            type_child(&writer->schema->root, writer->schema->partitions.items[i]);
        uint64_t size = bytes_take_varint(&key);
        struct slice text = SLICE(HIVE_NULL);
        if (size && !respell_for_partition(&writer->respeller, column, bytes_take(&key, size - 1),
                                           &text, error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
        if (size && slice_equal(text, SLICE(HIVE_NULL)))
            reporter_warn(writer->transaction->options.reporter,
                          "%.*s: the partition " HIVE_NULL
                          " is stored as text, but Polars will read "
                          "it as null; if it stands for null, say so with --null",
                          SLICE_ARGS(column->name));
        if (size)
            partition->values.items[i] =
                (struct slice){memory_copy_text(text.data, text.size), text.size};
        add_folder(&partition->folder, type_stored_name(column), text);
    }
    return true;
}

static void close_partition(struct data_file_writer *writer, struct writer_partition *partition)
{
    writer->size -= partition->size;
    map_remove(&writer->partitions, &partition->key);
    parquet_writer_release(&partition->writer);
    buffer_release(&partition->folder);
    for (size_t i = 0; i < partition->values.count; i++)
        memory_free((char *)partition->values.items[i].data);
    memory_free(partition->values.items);
    memory_free(partition);
    writer->current = NULL;
}

static bool open_partition(struct data_file_writer *writer, struct map_key key, struct error *error)
{
    struct writer_partition *partition = map_add_copy(&writer->partitions, key, sizeof *partition);
    partition->values.count = writer->schema->partitions.count;
    partition->values.items = memory_zeroed(partition->values.count + 1, sizeof(struct slice));
    if (writer->partitioner) {
        writer->partitioner->add_folder(writer->partitioner, key.bytes, &partition->folder);
    } else if (!describe(writer, partition, error)) {
        close_partition(writer, partition);
        return false;
    }
    if (writer->count == writer->capacity)
        writer->list =
            memory_grow(writer->list, &writer->capacity, writer->count + 1, sizeof(void *));
    writer->current = writer->list[writer->count++] = partition;
    return true;
}

static bool choose_partition(struct data_file_writer *writer, struct slice bytes,
                             struct error *error)
{
    if (writer->current && map_same_bytes(writer->current->key.bytes, bytes))
        return true;
    struct map_key key = map_key_of(bytes);
    writer->current = map_find(&writer->partitions, &key);
    return writer->current || open_partition(writer, key, error);
}

bool data_file_writer_prepare(struct data_file_writer *writer, struct error *error)
{
    const struct table_snapshot *snapshot = &writer->transaction->snapshot;
    const struct file_operations *files = &snapshot->format->files;
    if (writer->preparer.schema)
        return true;
    if (!writer->partitioner && files->open_partitioner) {
        writer->partitioner =
            files->open_partitioner(snapshot, &writer->transaction->change, writer->schema, error);
        if (!writer->partitioner)
            return error_prefix(error, "%s: ", snapshot->folder);
    }
    if (!row_preparer_open(&writer->preparer, writer->schema, writer->partitioner, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    return true;
}

bool data_file_writer_check(struct data_file_writer *writer, const struct value *row,
                            struct error *error)
{
    writer->prepared = NULL;
    return data_file_writer_prepare(writer, error) &&
           row_preparer_take(&writer->preparer, row, error) &&
           choose_partition(writer, buffer_slice(&writer->preparer.key), error);
}

bool data_file_writer_check_prepared(struct data_file_writer *writer,
                                     const struct prepared_row *row, struct error *error)
{
    writer->prepared = row;
    return choose_partition(writer, row->key, error);
}

static bool check_value(struct data_file_writer *writer, const struct data_type *column,
                        const struct value *value, struct error *error)
{
    struct datum datum;
    struct slice text;
    if (!column->is_omitted)
        return shredder_add(&writer->preparer.shredder, column, value, error);
    bool fits = true;
    if (value_is_null(value) && column->is_required)
        fits = shredder_refuse_null(error);
    else if (!value_is_null(value))
        fits = datum_cast(&writer->preparer.shredder.caster, column, value, &datum, error) &&
               respell_for_partition(&writer->respeller, column, datum_bytes(&datum), &text, error);
    if (!fits)
        return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
    return true;
}

bool data_file_writer_check_part(struct data_file_writer *writer, const struct value *row,
                                 const bool *is_known, struct error *error)
{
    const struct data_type *root = &writer->schema->root;
    shredder_begin(&writer->preparer.shredder);
    respeller_clear(&writer->respeller);
    for (size_t i = 0; i < root->count; i++)
        if (is_known[i] && !check_value(writer, &root->children[i], &row[i], error))
            return false;
    struct rule_checker *checker = writer->preparer.checker;
    return !checker || rule_checker_test(checker, row, is_known, error);
}

static void note_file(struct data_file_writer *writer, const struct writer_partition *partition,
                      struct slice path)
{
    const struct table_snapshot *snapshot = &writer->transaction->snapshot;
    struct written_file written = {.path = path,
                                   .partition_columns = writer->schema->partitions,
                                   .partition_values = partition->values,
                                   .writer = &partition->writer,
                                   .partitioner = writer->partitioner,
                                   .partition_key = partition->key.bytes};
    const struct data_file *file = snapshot->format->files.describe(snapshot, &written);
    table_draft_edit(writer->draft,
                     (struct file_edit){writer->holds_changes ? FILE_OF_CHANGES : FILE_ADDED, file,
                                        writer->only_moves});
    data_file_release(file);
}

static bool finish_pending(struct data_file_writer *writer, struct error *error)
{
    struct pending_file *file = writer->pending;
    writer->pending = NULL;
    return !file || pending_file_finish(file, writer->draft, error);
}

/* The draft has the file before it is stored. That is safe, since a flush waits for the last. */
static bool write_file(struct data_file_writer *writer, struct writer_partition *partition,
                       struct error *error)
{
    if (!partition->writer.rows)
        return true;
    parquet_writer_finish(&partition->writer);
    struct buffer path = {0};
    buffer_printf(&path, "%s/", writer->transaction->options.folder);
    size_t start = path.size;
    if (writer->holds_changes)
        buffer_printf(&path, "%s/", writer->transaction->snapshot.format->change_folder);
    buffer_add(&path, buffer_slice(&partition->folder));
    bool is_named = finish_pending(writer, error) &&
                    table_transaction_name_file(writer->transaction, &path, error);
    if (is_named) {
        bool may_overlap = tasks_threads() > 1 && partition->writer.written >= LEAST_TO_OVERLAP;
        note_file(writer, partition, slice_from(buffer_slice(&path), start));
        writer->pending = pending_file_start(buffer_text(&path), &partition->writer, may_overlap);
    }
    parquet_writer_release(&partition->writer);
    buffer_release(&path);
    return is_named && (!pending_file_is_ready(writer->pending) || finish_pending(writer, error));
}

/* The partition stays open, and empty. */
static bool write_out(struct data_file_writer *writer, struct writer_partition *partition,
                      struct error *error)
{
    writer->size -= partition->size;
    partition->size = 0;
    return write_file(writer, partition, error);
}

static size_t most_held(const struct data_file_writer *writer)
{
    return MIN(budget_share(writer->transaction->options.budget, 4), MOST_HELD);
}

/* Adds the row at hand to the current partition. */
static bool encode(struct data_file_writer *writer, struct error *error)
{
    struct writer_partition *partition = writer->current;
    struct parquet_writer *encoder = &partition->writer;
    if (UNLIKELY(!encoder->rows)) {
        bool is_zstd = writer->transaction->options.compression == COMPRESSION_ZSTD;
        enum parquet_codec codec = is_zstd ? CODEC_ZSTD : CODEC_SNAPPY;
        if (!page_load_codec(codec, error))
            return false;
        parquet_writer_init(encoder, &writer->schema->root, codec);
        parquet_writer_fit(encoder, most_held(writer));
    }
    if (writer->prepared)
        parquet_writer_add_packed(encoder, writer->prepared->packed);
    else
        parquet_writer_add(encoder, &writer->preparer.shredder);
    if (LIKELY(encoder->rows % MEASURE_EVERY && encoder->rows > MEASURE_EVERY))
        return true;
    if (writer->pending && pending_file_is_ready(writer->pending) && !finish_pending(writer, error))
        return false;
    if (encoder->rows >= MOST_FILE_ROWS || partition->size >= MOST_FILE_BYTES)
        return write_out(writer, partition, error);
    writer->size -= partition->size;
    partition->size = parquet_writer_size(encoder);
    writer->size += partition->size;
    return true;
}

/* A partition is written early only if that makes a large file, or it is the only one. */
static bool make_room(struct data_file_writer *writer, struct error *error)
{
    assert(writer->count > 0); /* The size is the sum of the partitions' sizes. */
    struct writer_partition *largest = writer->list[0];
    for (size_t i = 1; i < writer->count; i++)
        if (writer->list[i]->size > largest->size)
            largest = writer->list[i];
    if (writer->count == 1 || largest->size >= LARGE_FILE)
        return write_out(writer, largest, error);
    writer->is_full = true;
    grouped_items_init(&writer->waiting, most_held(writer));
    return true;
}

static bool keep_waiting(struct data_file_writer *writer, struct error *error)
{
    writer->packed.size = 0;
    if (!writer->prepared)
        leaf_row_add(&writer->preparer.shredder, writer->schema->root.leaf_count, &writer->packed);
    struct slice row = writer->prepared ? writer->prepared->packed : buffer_slice(&writer->packed);
    return grouped_items_add(&writer->waiting, writer->current->key.bytes, row, error);
}

bool data_file_writer_put(struct data_file_writer *writer, struct error *error)
{
    if (UNLIKELY(writer->is_full))
        return keep_waiting(writer, error);
    if (!encode(writer, error))
        return false;
    return LIKELY(writer->size <= most_held(writer)) || make_room(writer, error);
}

/* The partition at hand may take as much memory again as all of them had. */
static bool write_waiting(struct data_file_writer *writer, struct error *error)
{
    struct grouped_items *waiting = &writer->waiting;
    if (!grouped_items_begin(waiting, error))
        return false;
    while (waiting->has_item) {
        struct map_key key = map_key_of(waiting->group);
        if (waiting->starts_group)
            writer->current = map_find(&writer->partitions, &key);
        struct prepared_row row = {waiting->group, waiting->item};
        writer->prepared = &row;
        bool is_encoded = encode(writer, error);
        writer->prepared = NULL;
        if (!is_encoded || !grouped_items_advance(waiting, error))
            return false;
        bool is_due = !waiting->has_item || waiting->starts_group ||
                      writer->current->size > most_held(writer);
        if (is_due && !write_out(writer, writer->current, error))
            return false;
    }
    grouped_items_release(waiting);
    writer->is_full = false;
    return true;
}

static void close_partitions(struct data_file_writer *writer)
{
    for (size_t i = 0; i < writer->count; i++)
        close_partition(writer, writer->list[i]);
    writer->count = 0;
}

bool data_file_writer_flush(struct data_file_writer *writer, struct error *error)
{
    if (writer->is_full && !write_waiting(writer, error))
        return false;
    for (size_t i = 0; i < writer->count; i++)
        if (!write_out(writer, writer->list[i], error))
            return false;
    close_partitions(writer);
    return finish_pending(writer, error);
}

void data_file_writer_release(struct data_file_writer *writer)
{
    if (writer->pending)
        pending_file_abandon(writer->pending);
    close_partitions(writer);
    if (writer->partitioner)
        writer->partitioner->close(writer->partitioner);
    grouped_items_release(&writer->waiting);
    buffer_release(&writer->packed);
    memory_free(writer->list);
    map_release(&writer->partitions);
    row_preparer_release(&writer->preparer);
    respeller_release(&writer->respeller);
    *writer = (struct data_file_writer){0};
}
