/* delete, restore, compact and checkpoint: the verbs that change a table without reading records.
 */
#include "ops/table/verbs.h"

#include "operator/command.h"

#include "lake/rules.h"
#include "ops/table/columns/renames.h"
#include "ops/table/positions.h"
#include "ops/table/removal.h"
#include "ops/table/source.h"
#include "ops/table/writing.h"
#include "trace/recorder.h"

struct upkeep {
    struct command command;
    struct table_planner planner;
    struct table_transaction *transaction;
    struct table_deletion deletion;
    struct table_snapshot target;
    struct file_statistics statistics;
};

static struct upkeep *upkeep_of(struct table_planner *planner)
{
    return (struct upkeep *)((char *)planner - offsetof(struct upkeep, planner));
}

static struct text_list conditions_of(const struct upkeep *self)
{
    const struct table_config *config = self->command.config;
    return config->conditions;
}

static void release(struct command *command)
{
    struct upkeep *self = (struct upkeep *)command;
    row_filter_release(&self->deletion.filter);
    table_snapshot_release(&self->target);
    file_statistics_release(&self->statistics);
}

static bool begin(struct upkeep *self, enum table_operation operation, struct error *error)
{
    self->transaction =
        table_writing_begin(self->command.context, self->command.config, operation, error);
    if (!self->transaction)
        return false;
    self->transaction->planner = &self->planner;
    if (operation != OPERATION_RESTORE) /* That one may rename columns too. */
        trace_output(self->command.context->recorder, self->transaction->options.folder,
                     (struct text_list){0}, false, true);
    return table_snapshot_exists(&self->transaction->snapshot, error);
}

static void count_rows(struct upkeep *self)
{
    const struct table_draft *planned = &self->transaction->change.planned;
    self->command.context->rows_stored = planned->rows_added;
    *stats_counter(&self->command.context->stats, "deleted", COUNTER_NOTE) = planned->rows_deleted;
}

static bool delete_rows(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    if (!begin(self, OPERATION_DELETE, error))
        return false;
    table_deletion_init(&self->deletion, self->transaction, command->context, "--where",
                        conditions_of(self));
    bool is_repeat;
    if (!table_positions_plan_once(self->transaction, command->context, command->config, &is_repeat,
                                   error))
        return false;
    count_rows(self);
    if (!self->transaction->change.planned.rows_deleted && !is_repeat)
        context_warn(command->context, "%s: no row matched, so nothing was deleted",
                     self->transaction->options.folder);
    return true;
}

static int64_t rows_in(struct upkeep *self, const struct data_file *file)
{
    file_statistics_load(&self->statistics, file);
    return file_statistics_rows(&self->statistics);
}

static bool add_again(struct upkeep *self, const struct data_file *file, struct error *error)
{
    struct buffer path = {0};
    table_draft_edit(&self->transaction->change.planned,
                     (struct file_edit){.kind = FILE_ADDED, .file = file});
    bool there =
        file->format->files.locate_deletes(file, self->target.folder, &path, error) &&
        (!path.size || storage_require(buffer_text(&path), &(struct storage_status){0}, error));
    buffer_release(&path);
    return there;
}

/* The table's constraints stay as they are, so the rows that come back must meet them. */
static bool check_restored_rows(struct upkeep *self, struct error *error)
{
    const struct table_schema *schema = &self->target.schema;
    const struct table_draft *planned = &self->transaction->change.planned;
    struct table_rules rules =
        table_rules_for(&self->transaction->snapshot, schema, true, &self->target.arena);
    if (!rules.count)
        return true;
    struct rule_checker *checker =
        rule_checker_open(rules, &schema->root, &(struct time_format){0}, error);
    struct file_scan scan = {.folder = self->target.folder, .columns = &schema->root};
    bool holds = checker != NULL;
    for (size_t i = 0; holds && i < planned->count; i++)
        if (planned->edits[i].kind == FILE_ADDED)
            holds = rule_checker_test_file(checker, &scan, planned->edits[i].file, error);
    file_scan_release(&scan);
    rule_checker_close(checker);
    if (!holds)
        return error_prefix(error, "nothing was restored: ");
    return true;
}

static bool plan_restore(struct table_planner *planner, struct error *error)
{
    struct upkeep *self = upkeep_of(planner);
    struct table_transaction *transaction = self->transaction;
    struct table_draft *planned = &transaction->change.planned;
    const struct data_file *file;
    transaction->change.restored = &self->target;
    EACH_FILE (&transaction->snapshot.files, file) {
        if (data_file_same_rows(file, SAME_FILE_IN(&self->target.files)))
            continue;
        table_draft_edit(planned, (struct file_edit){.kind = FILE_REMOVED, .file = file});
        planned->rows_deleted += (uint64_t)MAX(rows_in(self, file), 0);
    }
    EACH_FILE (&self->target.files, file) {
        if (data_file_same_rows(file, SAME_FILE_IN(&transaction->snapshot.files)))
            continue;
        if (!add_again(self, file, error))
            return false;
        planned->rows_added += (uint64_t)MAX(rows_in(self, file), 0);
    }
    return check_restored_rows(self, error);
}

static bool all_concern(struct table_planner *planner, const struct data_file *file)
{
    (void)planner, (void)file;
    return true;
}

static bool restore(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    const struct table_config *config = command->config;
    self->planner = (struct table_planner){plan_restore, all_concern};
    self->target.folder = config->folder;
    if (!begin(self, OPERATION_RESTORE, error) ||
        !table_snapshot_choose(&self->target, config, command->context, error))
        return false;
    if (!self->target.format->snapshots.same_positions(&self->target, &self->transaction->snapshot))
        context_warn(
            command->context,
            "%s: offsets do not go back, so what was written after version %lld will still be "
            "skipped; to write it again, use another --app",
            config->folder, (long long)self->target.version);
    if (!table_transaction_plan(self->transaction, error))
        return false;
    count_rows(self);
    table_trace_renames(command->context->recorder, &self->transaction->snapshot,
                        &self->target.schema);
    return true;
}

/* The files of one partition that are small or have deleted rows. */
struct candidates {
    struct map_key key;
    struct file_set files;
    struct candidates *next;
};

static bool is_candidate(struct upkeep *self, const struct data_file *file)
{
    bool is_small = rows_in(self, file) < MOST_FILE_ROWS / 2 && file->size < MOST_FILE_BYTES / 2;
    return (is_small || file->has_deletes) && row_filter_may_match(&self->deletion.filter, file);
}

/* Adds them to `partitions`, and returns the first, in the order of their oldest files. */
static struct candidates *gather_candidates(struct upkeep *self, struct map *partitions)
{
    struct candidates *first = NULL, **end = &first;
    struct buffer name = {0};
    const struct data_file *file;
    EACH_FILE (&self->transaction->snapshot.files, file) {
        name.size = 0;
        if (!is_candidate(self, file) || !file->format->files.name_partition(file, &name))
            continue;
        struct map_key key = map_key_of(buffer_slice(&name));
        struct candidates *partition = map_find(partitions, &key);
        if (!partition) {
            partition = *end = map_add_copy(partitions, key, sizeof *partition);
            end = &partition->next;
        }
        file_set_put(&partition->files, file->name, file);
    }
    buffer_release(&name);
    return first;
}

/* A lone file gains nothing by being written again, unless it has deleted rows. */
static bool compact_partition(struct table_copier *copier, const struct file_set *files,
                              struct error *error)
{
    if (file_set_count(files) == 1 && !files->first->file->has_deletes)
        return true;
    const struct data_file *file;
    EACH_FILE (files, file)
        if (!table_copier_move(copier, file, NULL, error))
            return false;
    return data_file_writer_flush(&copier->writer, error);
}

static bool plan_compaction(struct table_planner *planner, struct error *error)
{
    struct upkeep *self = upkeep_of(planner);
    struct row_filter *filter = &self->deletion.filter;
    row_filter_release(filter);
    if (!row_filter_init(filter, "--where", conditions_of(self),
                         &self->transaction->snapshot.schema.root, &(struct time_style){0},
                         self->command.context, error))
        return false;
    struct table_copier copier = {.transaction = self->transaction, .writer.only_moves = true};
    struct map partitions = {0};
    bool copied = true;
    for (struct candidates *each = gather_candidates(self, &partitions); each; each = each->next) {
        copied = copied && compact_partition(&copier, &each->files, error);
        file_set_release(&each->files);
    }
    table_copier_release(&copier);
    map_release_items(&partitions);
    return copied;
}

static bool compact(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    self->planner.plan = plan_compaction;
    return begin(self, OPERATION_COMPACT, error) &&
           table_transaction_plan(self->transaction, error);
}

static bool checkpoint(struct command *command, struct error *error)
{
    struct upkeep *self = (struct upkeep *)command;
    return begin(self, OPERATION_NONE, error) &&
           table_transaction_checkpoint(self->transaction, error);
}

struct stream_operator *table_delete_open(struct context *context, const void *options,
                                          struct error *error)
{
    const struct table_config *config = options;
    if (config->conditions.count)
        return command_open(context, config, sizeof(struct upkeep), delete_rows, release);
    error_write(error, ERROR_USAGE,
                "say which rows with --where EXPR; --where true deletes them all");
    return NULL;
}

struct stream_operator *table_restore_open(struct context *context, const void *options,
                                           struct error *error)
{
    const struct table_config *config = options;
    if (config->snapshot || config->as_of)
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
