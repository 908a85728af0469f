#include "lake/delta/commit.h"

#include "base/version.h"
#include "lake/delta/definition.h"
#include "lake/delta/file.h"
#include "lake/delta/history.h"
#include "lake/delta/properties.h"
#include "lake/delta/upkeep/notice.h"
#include "lake/delta/vector.h"
#include "lake/merge_keys.h"

bool delta_commit_check(const struct table_snapshot *snapshot, const struct table_change *change,
                        struct error *error)
{
    json_t *unused = json_array();
    bool fits = delta_define(snapshot, change, unused, error);
    json_decref(unused);
    return fits;
}

/* These properties ask for a second description of the table, which other programs read. */
static void warn_of_mirrors(const struct table_snapshot *snapshot, struct reporter *reporter)
{
    static const char *const properties[] = {"delta.compatibility.symlinkFormatManifest.enabled",
                                             "delta.universalFormat.enabledFormats"};
    const json_t *metadata = delta_state_of(snapshot)->metadata;
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (delta_property(metadata, properties[i]).size &&
            !delta_property_is_off(metadata, properties[i]))
            reporter_warn(
                reporter,
                "%s has %s set, but etable writes only the Delta log; programs that read the "
                "other format will not see this change until Spark updates that",
                snapshot->folder, properties[i]);
}

void delta_commit_warn(const struct table_snapshot *snapshot, const struct table_change *change,
                       struct reporter *reporter)
{
    if (change->operation != OPERATION_NONE)
        warn_of_mirrors(snapshot, reporter);
    if (change->mode == MODE_MERGE_ON_READ &&
        delta_snapshot_mode(snapshot, change->mode) != change->mode)
        reporter_warn(reporter,
                      "%s has " DELTA_VECTORS_PROPERTY
                      " set to false, so its files are written again despite --mode merge-on-read",
                      snapshot->folder);
}

static json_t *action_of(const struct file_edit *edit)
{
    json_t *add = delta_file_action(edit->file);
    if (edit->kind == FILE_OF_CHANGES)
        return json_pack("{s:{s:O,s:O,s:O,s:b}}", "cdc", "path", json_object_get(add, "path"),
                         "partitionValues", json_object_get(add, "partitionValues"), "size",
                         json_object_get(add, "size"), "dataChange", false);
    if (edit->kind == FILE_ADDED) {
        json_t *copy = json_copy(add);
        json_object_set_new(copy, "dataChange", json_boolean(!edit->only_moves));
        return json_pack("{s:o}", "add", copy);
    }
    json_t *remove = json_object();
    json_object_set(remove, "path", json_object_get(add, "path"));
    json_object_set_new(remove, "deletionTimestamp", json_integer(delta_now()));
    json_object_set_new(remove, "dataChange", json_boolean(!edit->only_moves));
    json_object_set_new(remove, "extendedFileMetadata", json_true());
    /* Each of these is left out if the add action lacks it. */
    json_object_set(remove, "partitionValues", json_object_get(add, "partitionValues"));
    json_object_set(remove, "size", json_object_get(add, "size"));
    json_object_set(remove, "deletionVector", delta_action_vector(add));
    return json_pack("{s:o}", "remove", remove);
}

static json_t *parameters_of(const struct table_change *change)
{
    json_t *parameters = json_object();
    if (change->operation == OPERATION_APPEND)
        json_object_set_new(parameters, "mode", json_string("Append"));
    if (change->operation == OPERATION_REPLACE)
        json_object_set_new(parameters, "mode", json_string("Overwrite"));
    if (change->predicate.size) /* It is left out unless it is UTF-8. */
        json_object_set_new(parameters, "predicate",
                            json_stringn(change->predicate.data, change->predicate.size));
    if (change->restored)
        json_object_set_new(parameters, "version",
                            json_sprintf("%lld", (long long)change->restored->version));
    if (change->keys.count)
        json_object_set_new(parameters, "keys", merge_keys_write(change->keys));
    return parameters;
}

static json_t *info_of(const struct table_change *change)
{
    static const char *const names[] = {[OPERATION_NONE] = "",
                                        [OPERATION_APPEND] = "WRITE",
                                        [OPERATION_REPLACE] = "WRITE",
                                        [OPERATION_MERGE] = "MERGE",
                                        [OPERATION_UPDATE] = "UPDATE",
                                        [OPERATION_DELETE] = "DELETE",
                                        [OPERATION_RESTORE] = "RESTORE",
                                        [OPERATION_COMPACT] = "OPTIMIZE",
                                        [OPERATION_ALTER] = "CHANGE COLUMN"};
    uint64_t added = change->given.rows_added + change->planned.rows_added;
    json_t *metrics = json_pack("{s:I,s:I}", "num_added_rows", (json_int_t)added,
                                "num_deleted_rows", (json_int_t)change->planned.rows_deleted);
    json_t *info = json_object();
    json_object_set_new(info, "timestamp", json_integer(delta_now()));
    json_object_set_new(info, "operation",
                        json_string(change->alteration && !change->alteration->column_count
                                        ? "SET TBLPROPERTIES"
                                        : names[change->operation]));
    json_object_set_new(info, "operationParameters", parameters_of(change));
    json_object_set_new(
        info, "isBlindAppend",
        json_boolean(change->operation == OPERATION_APPEND && !change->planned.count));
    json_object_set_new(info, "operationMetrics", metrics);
    json_object_set_new(info, "engineInfo", json_string("etide/" ETIDE_VERSION));
    return json_pack("{s:o}", "commitInfo", info);
}

/* Leaves them empty if there is nothing to commit. */
static bool list_actions(const struct table_snapshot *snapshot, const struct table_change *change,
                         json_t *actions, struct error *error)
{
    if (!delta_define(snapshot, change, actions, error))
        return false;
    for (size_t i = 0; i < change->move_count; i++) {
        const struct position_move *move = &change->moves[i];
        json_array_append_new(actions, json_pack("{s:{s:o,s:I,s:I}}", "txn", "appId",
                                                 tree_of_text(move->app), "version",
                                                 (json_int_t)move->to, "lastUpdated", delta_now()));
    }
    for (size_t i = 0; i < change->planned.count; i++)
        json_array_append_new(actions, action_of(&change->planned.edits[i]));
    for (size_t i = 0; i < change->given.count; i++)
        json_array_append_new(actions, action_of(&change->given.edits[i]));
    if (json_array_size(actions))
        json_array_insert_new(actions, 0, info_of(change));
    return true;
}

/* A restore brings back the very vectors that the table had. */
static bool write_commit(const struct table_snapshot *snapshot, const struct table_change *change,
                         json_t *actions, struct storage_receipt *receipt, struct error *error)
{
    const char *folder = snapshot->folder;
    struct buffer vectors = {0};
    bool written = change->restored || delta_vectors_write(folder, actions, &vectors, error);
    if (written)
        written = delta_log_write(folder, snapshot->version + 1, actions, receipt, error);
    if (vectors.size && !receipt->is_visible && !receipt->is_in_doubt)
        storage_remove(buffer_text(&vectors), &(struct error){0});
    buffer_release(&vectors);
    return written;
}

bool delta_commit(const struct table_snapshot *snapshot, const struct table_change *change,
                  struct storage_receipt *receipt, struct error *error)
{
    if (change->restored &&
        !delta_notice_allows_restore(snapshot, change->restored->version, error))
        return false;
    json_t *actions = json_array();
    bool done = list_actions(snapshot, change, actions, error);
    if (done && json_array_size(actions))
        done = delta_history_stamp(snapshot, actions, error) &&
               write_commit(snapshot, change, actions, receipt, error);
    json_decref(actions);
    return done;
}
