#include "lake/delta/file.h"

#include "base/text/utf8.h"
#include "io/url.h"
#include "lake/delta/snapshot.h"
#include "lake/delta/statistics.h"
#include "lake/delta/vector.h"

const struct data_file *delta_file_new(json_t *add)
{
    const json_t *vector = delta_action_vector(add);
    struct slice uri = tree_text_at(add, "path");
    struct buffer names = {0};
    url_add_unescaped(&names, uri);
    size_t name_size = names.size;
    delta_action_name_vector(&names, add);
    const struct data_file *file = data_file_new((struct data_file){
        .format = &delta_format,
        .name = {names.data, name_size},
        .spelling = uri,
        .size = tree_integer_at(add, "size", -1),
        .has_deletes = vector != NULL,
        .deleted_rows = tree_integer_at(vector, "cardinality", 0),
        .deletes = slice_from(buffer_slice(&names), name_size),
        .native = json_incref(add),
    });
    buffer_release(&names);
    return file;
}

void delta_file_release(void *native)
{
    json_decref(native);
}

bool delta_file_locate(const struct data_file *file, const char *folder, struct buffer *path,
                       struct error *error)
{
    return delta_path_locate(path, folder, file->spelling, error);
}

bool delta_file_locate_deletes(const struct data_file *file, const char *folder,
                               struct buffer *path, struct error *error)
{
    return delta_vector_locate(path, folder, delta_file_action(file), error);
}

bool delta_file_load_deletes(const struct data_file *file, const char *folder, uint64_t rows,
                             struct row_set *deleted, struct error *error)
{
    return delta_vector_load(deleted, folder, delta_file_action(file), rows, error);
}

static struct slice partition_text_in(const json_t *add, struct slice column)
{
    json_t *values = json_object_get(add, "partitionValues");
    const json_t *member = json_object_getn(values, column.data, column.size);
    if (member)
        return tree_text(member);
    EACH_MEMBER (values, member)
        if (utf8_equal_ignoring_case(MEMBER_NAME, column))
            return tree_text(member);
    return SLICE("");
}

bool delta_file_partition_value(const struct data_file *file, const struct data_type *column,
                                struct respeller *respeller, struct value *result,
                                struct error *error)
{
    struct slice text = partition_text_in(delta_file_action(file), type_stored_name(column));
    struct value value = text.size ? value_of(VALUE_TEXT, text) : value_null();
    bool is_valid = text.size && column->kind == TYPE_BINARY
                        ? respell_datum(respeller, column, text, result, error)
                        : respell(respeller, column, &value, result, error);
    if (is_valid)
        return true;
    return error_data(error, "the partition value %s in the log is not a %s, as %s is",
                      phrase_quoted(text).text, type_kind_name(column->kind),
                      phrase_quoted(column->name).text);
}

/* Spark has written a partition's timestamp in its session's zone, and named none. Other engines
 * mean UTC by that, and only Spark's partitioned files have a name such as NAME.c000.parquet. */
static bool may_be_in_another_zone(const struct data_file *file, struct slice column)
{
    struct slice text = partition_text_in(delta_file_action(file), column);
    return text.size && !slice_ends_with(text, SLICE("Z")) &&
           memmem(file->name.data, file->name.size, ".c00", strlen(".c00"));
}

void delta_files_warn_of_zones(const struct table_snapshot *snapshot, struct reporter *reporter)
{
    const struct table_schema *schema = &snapshot->schema;
    for (size_t i = 0; i < schema->partitions.count; i++) {
        const struct data_type *column = type_child(&schema->root, schema->partitions.items[i]);
        if (!column || column->kind != TYPE_TIMESTAMP)
            continue;
        const struct data_file *file;
        EACH_FILE (&snapshot->files, file) {
            if (!may_be_in_another_zone(file, type_stored_name(column)))
                continue;
            reporter_warn(reporter,
                          "%s: Spark wrote the partition column %s with no zone, and it is read as "
                          "UTC; if Spark's session had another zone, these times are off by that",
                          snapshot->folder, phrase_quoted(column->name).text);
            break;
        }
    }
}

bool delta_file_name_partition(const struct data_file *file, struct buffer *out)
{
    const json_t *values = json_object_get(delta_file_action(file), "partitionValues");
    if (values)
        tree_write_sorted(out, values);
    return values != NULL;
}

static const struct data_file *take_action(json_t *add)
{
    const struct data_file *file = delta_file_new(add);
    json_decref(add);
    return file;
}

const struct data_file *delta_file_describe(const struct table_snapshot *snapshot,
                                            const struct written_file *written)
{
    json_t *values = json_object();
    for (size_t i = 0; i < written->partition_columns.count; i++) {
        struct slice column = type_stored_name(
            type_child(written->writer->root, written->partition_columns.items[i]));
        struct slice text = written->partition_values.items[i];
        json_object_setn_new_nocheck(values, column.data, column.size,
                                     text.data ? tree_of_text(text) : json_null());
    }
    struct buffer uri = {0};
    url_add_escaped(&uri, written->path);
    json_t *add = json_object();
    json_object_set_new(add, "path", tree_of_text(buffer_slice(&uri)));
    json_object_set_new(add, "partitionValues", values);
    json_object_set_new(add, "size", json_integer((json_int_t)written->writer->written));
    json_object_set_new(add, "modificationTime", json_integer(delta_now()));
    json_object_set_new(add, "dataChange", json_true());
    json_object_set_new(add, "stats",
                        delta_statistics_of(written->writer, delta_state_of(snapshot)->metadata));
    buffer_release(&uri);
    return take_action(add);
}

const struct data_file *delta_file_with_deletes(const struct data_file *file,
                                                const struct row_set *deleted, uint64_t rows)
{
    json_t *add = json_copy(delta_file_action(file));
    json_object_set_new(add, "dataChange", json_true());
    json_object_set_new(add, "stats", delta_statistics_loosened(file, rows));
    json_object_set_new(add, "deletionVector", delta_vector_describe(deleted));
    return take_action(add);
}
