/* delete, restore, compact and checkpoint: the verbs that change a table without reading records.
 */
#include "ops/table/verbs.h"

#include <stdlib.h>

#include "operator/command.h"

#include "lake/delta/vector.h"
#include "ops/table/removal.h"
#include "ops/table/source.h"
#include "trace/recorder.h"

struct upkeep {
    struct command command;
    struct table_planner planner;
    struct table_transaction *transaction;
    struct table_deletion deletion;
    struct table_snapshot target;
    struct delta_statistics statistics;
};

static struct upkeep *upkeep_of(struct table_planner *planner)
{
    return (struct upkeep *)((char *)planner - offsetof(struct upkeep, planner));
}

static void release(struct command *command)
{
    struct upkeep *self = (struct upkeep *)command;
    row_filter_release(&self->deletion.filter);
    table_snapshot_release(&self->target);
    delta_statistics_release(&self->statistics);
}

static bool begin(struct upkeep *self, const char *operation, struct error *error)
{
    if (!(self->transaction = table_transaction_open(self->command.context, self->command.config,
                                                     operation, error)))
        return false;
    self->transaction->planner = &self->planner;
    trace_output(self->command.context->recorder, self->transaction->config->folder,
                 (struct text_list){0}, false, true);
    return table_snapshot_exists(&self->transaction->snapshot, error);
}

static bool plan(struct upkeep *self, struct error *error)
{
    const struct table_draft *planned = &self->transaction->planned;
    if (!table_transaction_plan(self->transaction, error))
        return false;
    self->command.context->rows_stored = planned->rows_added;
    *stats_counter(&self->command.context->stats, "deleted", COUNTER_NOTE) = planned->rows_deleted;
    return true;
}

static bool delete_rows(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    if (!begin(self, "DELETE", error))
        return false;
    table_deletion_init(&self->deletion, self->transaction, "--where",
                        self->transaction->config->conditions);
    if (!plan(self, error))
        return false;
    if (!self->transaction->planned.rows_deleted)
        context_warn(command->context, "%s: no row matched, so nothing was deleted",
                     self->transaction->config->folder);
    return true;
}

static int64_t rows_in(struct upkeep *self, const json_t *add)
{
    delta_statistics_load(&self->statistics, add);
    return delta_statistics_rows(&self->statistics);
}

static bool add_again(struct upkeep *self, const json_t *add, struct error *error)
{
    struct buffer path = {0};
    json_t *again = json_deep_copy(add);
    json_object_set_new(again, "dataChange", json_true());
    json_array_append_new(self->transaction->planned.actions, json_pack("{s:o}", "add", again));
    bool there =
        delta_vector_locate(&path, self->target.folder, add, error) &&
        (!path.size || storage_require(buffer_text(&path), &(struct storage_status){0}, error));
    buffer_release(&path);
    return there;
}

static bool plan_restore(struct table_planner *planner, struct error *error)
{
    static const char *const restored[] = {"schemaString", "partitionColumns"};
    struct upkeep *self = upkeep_of(planner);
    struct table_transaction *transaction = self->transaction;
    struct table_draft *planned = &transaction->planned;
    const json_t *add;
    transaction->metadata = json_deep_copy(transaction->snapshot.metadata);
    for (size_t i = 0; i < COUNT_OF(restored); i++)
        json_object_set(transaction->metadata, restored[i],
                        json_object_get(self->target.metadata, restored[i]));
    EACH_MEMBER (transaction->snapshot.files, add) {
        if (delta_action_same_rows(add, SAME_MEMBER_OF(self->target.files)))
            continue;
        delta_action_remove(planned->actions, add, true);
        planned->rows_deleted += (uint64_t)MAX(rows_in(self, add), 0);
    }
    EACH_MEMBER (self->target.files, add) {
        if (delta_action_same_rows(add, SAME_MEMBER_OF(transaction->snapshot.files)))
            continue;
        if (!add_again(self, add, error))
            return false;
        planned->rows_added += (uint64_t)MAX(rows_in(self, add), 0);
    }
    return true;
}

static bool all_concern(struct table_planner *planner, const json_t *add)
{
    (void)planner, (void)add;
    return true;
}

static bool restore(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    const struct table_config *config = command->config;
    self->planner = (struct table_planner){plan_restore, all_concern};
    self->target.folder = config->folder;
    if (!begin(self, "RESTORE", error) ||
        !table_snapshot_choose(&self->target, config, command->context, error))
        return false;
    json_object_set_new(self->transaction->parameters, "version",
                        json_sprintf("%lld", (long long)self->target.version));
    if (!json_equal(self->target.positions, self->transaction->snapshot.positions))
        context_warn(
            command->context,
            "%s: offsets do not go back, so what was written after version %lld will still be "
            "skipped; to write it again, use another --app",
            config->folder, (long long)self->target.version);
    return plan(self, error);
}

/* The files that are small or have deleted rows, in an array for each partition. */
static json_t *gather_candidates(struct upkeep *self)
{
    json_t *partitions = json_object(), *add;
    EACH_MEMBER (self->transaction->snapshot.files, add) {
        bool is_small = rows_in(self, add) < MOST_FILE_ROWS / 2 &&
                        tree_integer_at(add, "size", 0) < MOST_FILE_BYTES / 2;
        char *key =
            json_dumps(json_object_get(add, "partitionValues"), JSON_SORT_KEYS | JSON_ENCODE_ANY);
        if (key && (is_small || delta_action_vector(add)) &&
            row_filter_may_match(&self->deletion.filter, add)) {
            if (!json_object_get(partitions, key))
                json_object_set_new(partitions, key, json_array());
            json_array_append(json_object_get(partitions, key), add);
        }
        free(key);
    }
    return partitions;
}

static bool plan_compaction(struct table_planner *planner, struct error *error)
{
    struct upkeep *self = upkeep_of(planner);
    struct row_filter *filter = &self->deletion.filter;
    row_filter_release(filter);
    if (!row_filter_init(filter, "--where", self->transaction->config->conditions,
                         &self->transaction->snapshot.schema.root, &(struct time_style){0},
                         self->command.context, error))
        return false;
    struct table_copier copier = {.transaction = self->transaction, .writer.only_moves = true};
    json_t *partitions = gather_candidates(self);
    const json_t *files;
    bool copied = true;
    EACH_MEMBER (partitions, files) {
        for (size_t i = 0;
             copied &&
             (json_array_size(files) > 1 || delta_action_vector(json_array_get(files, 0))) &&
             i < json_array_size(files);
             i++)
            copied = table_copier_move(&copier, json_array_get(files, i), NULL, error);
        copied = copied && data_file_writer_flush(&copier.writer, error);
    }
    table_copier_release(&copier);
    json_decref(partitions);
    return copied;
}

static bool compact(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    self->planner.plan = plan_compaction;
    return begin(self, "OPTIMIZE", error) && table_transaction_plan(self->transaction, error);
}

static bool checkpoint(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    return begin(self, "", error) && table_transaction_checkpoint(self->transaction, error);
}

struct stream_operator *table_delete_open(struct context *context, const void *config,
                                          struct error *error)
{
    if (((const struct table_config *)config)->conditions.count)
        return command_open(context, config, sizeof(struct upkeep), delete_rows, release);
    error_write(error, ERROR_USAGE,
                "say which rows with --where EXPR; --where true deletes them all");
    return NULL;
}

struct stream_operator *table_restore_open(struct context *context, const void *config,
                                           struct error *error)
{
    if (((const struct table_config *)config)->snapshot ||
        ((const struct table_config *)config)->as_of)
        return command_open(context, config, sizeof(struct upkeep), restore, release);
    error_write(error, ERROR_USAGE,
                "say which version with --snapshot N or --as-of TIME; etable log lists them");
    return NULL;
}

struct stream_operator *table_compact_open(struct context *context, const void *config,
                                           struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct upkeep), compact, release);
}

struct stream_operator *table_checkpoint_open(struct context *context, const void *config,
                                              struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct upkeep), checkpoint, release);
}
