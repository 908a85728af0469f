#include "lake/delta/upkeep/checkpoint.h"

#include "format/parquet/compression.h"
#include "format/parquet/write/writer.h"
#include "lake/delta/file.h"
#include "lake/delta/properties.h"
#include "lake/delta/upkeep/checkpoint_layout.h"
#include "lake/delta/upkeep/tombstones.h"
#include "lake/delta/upkeep/typed_statistics.h"

enum {
    USUAL_INTERVAL = 10
};

struct writing {
    struct parquet_writer writer;
    struct shredder shredder;
    struct buffer text;
};

/* The action is in `text`. */
static bool add_text(struct writing *writing, enum checkpoint_column kind, struct error *error)
{
    const struct data_type *root = writing->writer.root;
    shredder_begin(&writing->shredder);
    for (size_t i = 0; i < root->count; i++) {
        struct value value =
            i == kind ? value_of(VALUE_NESTED, buffer_slice(&writing->text)) : value_null();
        if (!shredder_add(&writing->shredder, &root->children[i], &value, error))
            return false;
    }
    parquet_writer_add(&writing->writer, &writing->shredder);
    return true;
}

static bool add_row(struct writing *writing, enum checkpoint_column kind, const json_t *action,
                    struct error *error)
{
    writing->text.size = 0;
    tree_write(&writing->text, action);
    return add_text(writing, kind, error);
}

static bool add_positions(struct writing *writing, const struct table_snapshot *snapshot,
                          struct error *error)
{
    const json_t *txn;
    EACH_MEMBER (delta_state_of(snapshot)->positions, txn)
        if (!delta_snapshot_has_lapsed(snapshot, txn) &&
            !add_row(writing, CHECKPOINT_POSITION, txn, error))
            return false;
    return true;
}

static bool wants_typed_statistics(const struct table_snapshot *snapshot)
{
    return delta_property_is_on(delta_state_of(snapshot)->metadata,
                                "delta.checkpoint.writeStatsAsStruct");
}

static bool add_typed_row(struct writing *writing, const struct table_snapshot *snapshot,
                          const struct data_file *file, const json_t *action,
                          enum typed_detail detail, struct error *error)
{
    writing->text.size = 0;
    tree_write(&writing->text, action);
    return delta_typed_fields_add(&writing->text, file, &snapshot->schema.root, detail, error) &&
           add_text(writing, CHECKPOINT_ADD, error);
}

static bool add_file(struct writing *writing, const struct table_snapshot *snapshot,
                     const struct data_file *file, const json_t *action, struct error *error)
{
    if (!wants_typed_statistics(snapshot))
        return add_row(writing, CHECKPOINT_ADD, action, error);
    if (add_typed_row(writing, snapshot, file, action, TYPED_WITH_BOUNDS, &(struct error){0}))
        return true;
    return add_typed_row(writing, snapshot, file, action, TYPED_COUNT_ONLY, error);
}

/* The protocol requires the count of rows wherever there is a deletion vector. */
static bool add_files(struct writing *writing, const struct table_snapshot *snapshot,
                      struct error *error)
{
    bool omits_statistics = delta_property_is_off(delta_state_of(snapshot)->metadata,
                                                  "delta.checkpoint.writeStatsAsJson");
    const struct data_file *file;
    EACH_FILE (&snapshot->files, file) {
        json_t *add = delta_file_action(file);
        json_t *row = omits_statistics ? json_copy(add) : json_incref(add);
        if (omits_statistics && !delta_action_vector(add))
            json_object_del(row, "stats");
        bool added = add_file(writing, snapshot, file, row, error);
        json_decref(row);
        if (!added)
            return false;
    }
    return true;
}

static bool add_tombstones(struct writing *writing, const struct table_snapshot *snapshot,
                           struct error *error)
{
    json_t *removes = delta_tombstones_to_keep(snapshot);
    const json_t *remove;
    bool added = true;
    EACH_MEMBER (removes, remove)
        added = added && add_row(writing, CHECKPOINT_REMOVE, remove, error);
    json_decref(removes);
    return added;
}

static bool has_version_2(const struct table_snapshot *snapshot)
{
    return tree_lists(json_object_get(delta_state_of(snapshot)->protocol, "writerFeatures"),
                      SLICE("v2Checkpoint"));
}

static bool add_description(struct writing *writing, const struct table_snapshot *snapshot,
                            struct error *error)
{
    if (!has_version_2(snapshot))
        return true;
    json_t *description = json_pack("{s:I}", "version", (json_int_t)snapshot->version);
    bool added = add_row(writing, CHECKPOINT_DESCRIPTION, description, error);
    json_decref(description);
    return added;
}

static bool add_rows(struct writing *writing, const struct table_snapshot *snapshot,
                     struct error *error)
{
    return add_row(writing, CHECKPOINT_PROTOCOL, delta_state_of(snapshot)->protocol, error) &&
           add_row(writing, CHECKPOINT_METADATA, delta_state_of(snapshot)->metadata, error) &&
           add_positions(writing, snapshot, error) && add_files(writing, snapshot, error) &&
           add_tombstones(writing, snapshot, error) && add_description(writing, snapshot, error);
}

/* A hint that spares readers listing the log. It may lag, but must not name what has gone. */
static bool point_at(const struct table_snapshot *snapshot, uint64_t rows, struct error *error)
{
    struct buffer path = {0}, text = {0};
    delta_log_path(&path, snapshot->folder, DELTA_HINT);
    bool written = true;
    if (delta_log_hint(snapshot->folder) < snapshot->version) {
        buffer_printf(&text, "{\"version\":%lld,\"size\":%llu}\n", (long long)snapshot->version,
                      (unsigned long long)rows);
        struct slice line = buffer_slice(&text);
        written = storage_put(path.data, (struct storage_content){.pieces = {&line, 1}}, error);
    }
    buffer_release(&path);
    buffer_release(&text);
    return written;
}

static bool is_due(const struct table_snapshot *snapshot)
{
    int64_t interval =
        delta_property_number(delta_state_of(snapshot)->metadata, "delta.checkpointInterval", 0);
    return snapshot->version && snapshot->version % (interval > 0 ? interval : USUAL_INTERVAL) == 0;
}

bool delta_checkpoint_write(const struct table_snapshot *snapshot, bool only_if_due,
                            struct error *error)
{
    if (only_if_due && !is_due(snapshot))
        return true;
    if (only_if_due) /* An expiry, which always asks for one, still needs them all. */
        delta_tombstones_drop_others(snapshot);
    if (!page_load_codec(CODEC_SNAPPY, error))
        return false;
    struct arena arena = {0};
    struct buffer path = {0};
    struct data_type root = delta_checkpoint_layout(
        has_version_2(snapshot) ? CHECKPOINT_SIDECAR : CHECKPOINT_REMOVE, &arena);
    if (wants_typed_statistics(snapshot)) {
        delta_typed_fields_declare(&root.children[CHECKPOINT_ADD], &snapshot->schema.root, &arena);
        type_lay_out(&root);
    }
    struct writing writing = {.shredder.drops_unknown = true};

    parquet_writer_init(&writing.writer, &root, CODEC_SNAPPY);
    delta_log_version_path(&path, snapshot->folder, snapshot->version, DELTA_CHECKPOINT);
    bool written = add_rows(&writing, snapshot, error);
    if (written) {
        struct storage_content content = {.pieces = parquet_writer_finish(&writing.writer)};
        struct storage_receipt receipt;
        written = storage_put_if_absent(path.data, content, &receipt, error) &&
                  point_at(snapshot, writing.writer.rows, error);
    } else {
        error_write_prefix(error, "%s: ", path.data);
    }
    parquet_writer_release(&writing.writer);
    shredder_release(&writing.shredder);
    buffer_release(&writing.text);
    buffer_release(&path);
    arena_release(&arena);
    return written;
}
