#include "table/depot.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "io/folder.h"
#include "table/statistics.h"

enum {
    MOST_HELD = 192 << 20,
    LONGEST_FOLDER = 255,
    CUT_FOLDER = 100,
    MEASURE_EVERY = 64
};

#define NULL_FOLDER "__HIVE_DEFAULT_PARTITION__"

struct depot_partition {
    struct map_key key;
    json_t *values;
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

/* In a key, each partition column is a size, 0 for null, and one byte fewer than that. */
static bool describe(struct delta_depot *depot, struct depot_partition *partition,
                     struct error *error)
{
    struct byte_reader key = {buffer_slice(&depot->key), false};
    delta_respeller_clear(&depot->respeller);
    for (size_t i = 0; i < depot->schema->partitions.count; i++) {
        const struct data_type *column =
            type_child(&depot->schema->root, depot->schema->partitions.items[i]);
        uint64_t size = bytes_take_varint(&key);
        struct slice text = SLICE(NULL_FOLDER);
        if (size && !delta_partition_text(&depot->respeller, column, bytes_take(&key, size - 1),
                                          &text, error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
        if (size && slice_equal(text, SLICE(NULL_FOLDER)))
            job_warn(depot->transaction->job,
                     "%.*s: the partition " NULL_FOLDER " is stored as text, but Polars will read "
                     "it as null; if it stands for null, say so with --null",
                     SLICE_ARGS(column->name));
        json_object_setn_new_nocheck(partition->values, column->name.data, column->name.size,
                                     size ? tree_of_text(text) : json_null());
        add_folder(&partition->folder, column->name, text);
    }
    return true;
}

static void close_partition(struct delta_depot *depot, struct depot_partition *partition)
{
    depot->size -= partition->size;
    map_remove(&depot->partitions, &partition->key);
    parquet_writer_release(&partition->writer);
    buffer_release(&partition->folder);
    json_decref(partition->values);
    memory_free(partition);
    depot->current = NULL;
}

static bool open_partition(struct delta_depot *depot, struct map_key key, struct error *error)
{
    struct depot_partition *partition = map_add_copy(&depot->partitions, key, sizeof *partition);
    partition->values = json_object();
    if (!describe(depot, partition, error)) {
        close_partition(depot, partition);
        return false;
    }
    if (depot->count == depot->capacity)
        depot->list = memory_grow(depot->list, &depot->capacity, depot->count + 1, sizeof(void *));
    depot->current = depot->list[depot->count++] = partition;
    return true;
}

static bool find_partition(struct delta_depot *depot, const struct value *row, struct error *error)
{
    const struct data_type *root = &depot->schema->root;
    depot->key.size = 0;
    for (size_t i = 0; i < depot->schema->partitions.count; i++) {
        const struct data_type *column = type_child(root, depot->schema->partitions.items[i]);
        const struct value *value = &row[column - root->children];
        struct datum datum = {0};
        if (value_is_null(value)
                ? column->is_required && !shredder_refuse_null(error)
                : !datum_cast(&depot->shredder.caster, column, value, &datum, error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
        bytes_put_varint(&depot->key, datum.size + !value_is_null(value));
        buffer_add(&depot->key, datum_bytes(&datum));
    }
    if (depot->current && slice_equal(depot->current->key.bytes, buffer_slice(&depot->key)))
        return true;
    struct map_key key = map_key_of(buffer_slice(&depot->key));
    return (depot->current = map_find(&depot->partitions, &key)) ||
           open_partition(depot, key, error);
}

bool delta_depot_check(struct delta_depot *depot, const struct value *row, struct error *error)
{
    const struct data_type *root = &depot->schema->root;
    shredder_begin(&depot->shredder);
    for (size_t i = 0; i < root->count; i++)
        if (!root->children[i].is_omitted &&
            !shredder_add(&depot->shredder, &root->children[i], &row[i], error))
            return false;
    return find_partition(depot, row, error);
}

static void note_file(struct delta_depot *depot, const struct depot_partition *partition,
                      struct slice path)
{
    struct buffer uri = {0};
    delta_path_encode(&uri, path);
    json_array_append_new(
        depot->draft->actions,
        json_pack("{s:{s:o,s:O,s:I,s:I,s:b,s:o}}", "add", "path", tree_of_text(buffer_slice(&uri)),
                  "partitionValues", partition->values, "size",
                  (json_int_t)partition->writer.written, "modificationTime", delta_now(),
                  "dataChange", !depot->only_moves, "stats",
                  delta_statistics_of(&partition->writer, depot->transaction->snapshot.metadata)));
    buffer_release(&uri);
}

static bool write_file(struct delta_depot *depot, struct depot_partition *partition,
                       struct error *error)
{
    if (!partition->writer.rows)
        return true;
    struct buffer path = {0};
    struct output *output = NULL;
    bool is_taken;
    buffer_printf(&path, "%s/", depot->transaction->config->folder);
    size_t start = path.size;
    buffer_add(&path, buffer_slice(&partition->folder));
    bool written = delta_transaction_name_file(depot->transaction, &path, error) &&
                   folder_make_for(buffer_text(&path), error) &&
                   (output = output_open(path.data, error)) &&
                   parquet_writer_finish(&partition->writer, output, error) &&
                   output_publish_new(output, &is_taken, error) &&
                   (!is_taken || error_data(error, "%s is there already", path.data));
    if (output && output->visible)
        json_array_append_new(depot->draft->paths, tree_of_text(buffer_slice(&path)));
    if (written)
        note_file(depot, partition, slice_from(buffer_slice(&path), start));
    if (output)
        output->staged.close(&output->staged);
    parquet_writer_release(&partition->writer);
    buffer_release(&path);
    return written;
}

static bool write_those_from(struct delta_depot *depot, size_t least_size, struct error *error)
{
    bool written = true;
    size_t kept = 0;
    for (size_t i = 0; i < depot->count; i++) {
        if (depot->list[i]->size >= least_size &&
            (written = written && write_file(depot, depot->list[i], error)))
            close_partition(depot, depot->list[i]);
        else
            depot->list[kept++] = depot->list[i];
    }
    depot->count = kept;
    return written;
}

/* Those of at least the mean size hold at least their share of the memory. */
static bool make_room(struct delta_depot *depot, struct error *error)
{
    size_t most = MIN(budget_share(&depot->transaction->job->budget, 4), MOST_HELD);
    for (size_t goal = most; depot->size > goal; goal = most / 2)
        if (!write_those_from(depot, depot->size / depot->count, error))
            return false;
    return true;
}

bool delta_depot_put(struct delta_depot *depot, struct error *error)
{
    struct depot_partition *partition = depot->current;
    struct parquet_writer *writer = &partition->writer;
    if (UNLIKELY(!writer->rows))
        parquet_writer_init(writer, &depot->schema->root,
                            depot->transaction->config->compression == COMPRESSION_ZSTD
                                ? CODEC_ZSTD
                                : CODEC_SNAPPY);
    parquet_writer_add(writer, &depot->shredder);
    if (LIKELY(writer->rows % MEASURE_EVERY && writer->rows > MEASURE_EVERY))
        return true;
    if ((writer->rows >= DEPOT_FILE_ROWS || partition->size >= DEPOT_FILE_BYTES) &&
        !write_file(depot, partition, error))
        return false;
    depot->size -= partition->size;
    depot->size += partition->size = parquet_writer_size(writer);
    return make_room(depot, error);
}

bool delta_depot_flush(struct delta_depot *depot, struct error *error)
{
    return write_those_from(depot, 0, error);
}

void delta_depot_release(struct delta_depot *depot)
{
    for (size_t i = 0; i < depot->count; i++)
        close_partition(depot, depot->list[i]);
    memory_free(depot->list);
    map_release(&depot->partitions);
    shredder_release(&depot->shredder);
    delta_respeller_release(&depot->respeller);
    buffer_release(&depot->key);
    *depot = (struct delta_depot){0};
}
