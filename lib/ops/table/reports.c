/* log, info and offsets: what a table's metadata says. */
#include "ops/table/verbs.h"

#include <stdlib.h>

#include "lake/history.h"
#include "lake/table_format.h"
#include "operator/command.h"
#include "operator/followed_table.h"
#include "operator/report.h"
#include "ops/table/source.h"
#include "trace/recorder.h"

struct reporting {
    struct command command;
    struct table_snapshot snapshot;
    struct table_history history;
    struct arena arena;
    struct file_statistics statistics;
    struct buffer text;
    bool has_warned;
};

static void release(struct command *command)
{
    struct reporting *self = (struct reporting *)command;
    table_snapshot_release(&self->snapshot);
    table_history_release(&self->history);
    arena_release(&self->arena);
    file_statistics_release(&self->statistics);
    buffer_release(&self->text);
}

/* `with_ids` has the names of more columns, for a format whose versions have ids. */
static struct report *begin(struct reporting *self, const char *names, const char *with_ids,
                            struct error *error)
{
    const struct table_config *config = self->command.config;
    struct recorder *recorder = self->command.context->recorder;
    self->snapshot.folder = config->folder;
    trace_source(recorder, config->folder);
    /* These two columns may quote the value of any of the table's. */
    trace_dependency(recorder, SLICE("parameters"), 0, SLICE(EVERY_COLUMN),
                     DEPENDENCY_TRANSFORMATION, false);
    trace_dependency(recorder, SLICE("source"), 0, SLICE(EVERY_COLUMN), DEPENDENCY_TRANSFORMATION,
                     false);
    if (!table_snapshot_choose(&self->snapshot, config, self->command.context, error) ||
        !table_history_list(&self->history, &self->snapshot, error))
        return NULL;
    self->text.size = 0;
    buffer_printf(&self->text, "%s%s", names, self->history.has_ids ? with_ids : "");
    struct slice all = arena_copy(&self->command.context->arena, buffer_slice(&self->text));
    return report_open(self->command.context, all.data, true, error);
}

/* As text, since many programs would round so large a number. */
static void report_id(struct reporting *self, struct report *report,
                      const struct table_commit *commit)
{
    if (!self->history.has_ids)
        return;
    self->text.size = 0;
    if (commit)
        buffer_add_integer(&self->text, commit->id);
    report_text(report, commit ? buffer_slice(&self->text) : (struct slice){0});
}

static bool report_commit(struct reporting *self, struct report *report,
                          const struct table_commit *commit, struct error *error)
{
    struct commit_summary summary;
    arena_reset(&self->arena);
    if (!table_history_read(&self->history, commit->version, &summary, &self->arena, error))
        return false;
    if (!self->has_warned && table_commit_is_retimed(commit, summary.written)) {
        context_warn(
            self->command.context,
            "%s: the file of version %lld is newer than the commit in it; " TABLE_RETIMED_ADVICE,
            self->snapshot.folder, (long long)commit->version);
        self->has_warned = true;
    }
    report_count(report, commit->version);
    report_time(report, commit->time * MILLISECOND);
    report_text(report, summary.operation);
    report_count(report, summary.rows_added);
    report_count(report, summary.rows_deleted);
    report_count(report, summary.files_added);
    report_count(report, summary.files_removed);
    report_text(report, summary.engine);
    report_value(report, summary.parameters.size ? value_of(VALUE_NESTED, summary.parameters)
                                                 : value_null());
    report_id(self, report, commit);
    return report_write(report, error);
}

static bool write_log(struct command *command, struct error *error)
{
    struct reporting *self = (struct reporting *)command;
    struct report *report = begin(self,
                                  "version time operation rows_added rows_deleted files_added "
                                  "files_removed engine parameters",
                                  " snapshot_id", error);
    for (size_t i = 0; report && i < self->history.count; i++)
        if (!report_commit(self, report, &self->history.commits[i], error))
            return false;
    return report;
}

/* Where the metadata does not say how many rows a file's deletes take, they are loaded. */
static bool count_rows(struct reporting *self, const struct data_file *file, int64_t *rows,
                       int64_t *deleted_rows, struct error *error)
{
    file_statistics_load(&self->statistics, file);
    int64_t stored = file->format->statistics.stored_rows(&self->statistics);
    *rows = file_statistics_rows(&self->statistics);
    *deleted_rows = file->deleted_rows;
    if (!file->format->files.counts_by_loading || file->deleted_rows >= 0 || stored < 0)
        return true;
    struct row_set deleted = {0};
    bool is_loaded = file->format->files.load_deletes(file, self->snapshot.folder, (uint64_t)stored,
                                                      &deleted, error);
    *rows = stored - (int64_t)deleted.count;
    *deleted_rows = (int64_t)deleted.count;
    row_set_release(&deleted);
    return is_loaded;
}

/* Each is -1 if some file does not say. */
static bool report_totals(struct reporting *self, struct report *report, struct error *error)
{
    int64_t totals[3] = {0};
    const struct data_file *file;
    EACH_FILE (&self->snapshot.files, file) {
        int64_t parts[] = {0, 0, file->size};
        if (!count_rows(self, file, &parts[0], &parts[1], error))
            return false;
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            if (totals[i] < 0 || parts[i] < 0 ||
                __builtin_add_overflow(totals[i], parts[i], &totals[i]))
                totals[i] = -1;
    }
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        report_count(report, totals[i]);
    return true;
}

static void report_names(struct reporting *self, struct report *report, struct text_list names)
{
    self->text.size = 0;
    for (size_t i = 0; i < names.count; i++) {
        buffer_repeat(&self->text, ',', i > 0);
        buffer_add(&self->text, names.items[i]);
    }
    report_text(report, self->text.size ? buffer_slice(&self->text) : (struct slice){0});
}

static int64_t count_files(const struct table_snapshot *snapshot)
{
    size_t count = 0;
    const struct data_file *file;
    EACH_FILE (&snapshot->files, file)
        count += MAX(file->part_count, 1);
    return (int64_t)count;
}

static bool write_info(struct command *command, struct error *error)
{
    struct reporting *self = (struct reporting *)command;
    const struct table_snapshot *snapshot = &self->snapshot;
    struct report *report = begin(self,
                                  "version time oldest_version files rows deleted_rows bytes "
                                  "partition_by mode features schema id",
                                  " snapshot_id retention", error);
    if (!report)
        return false;
    struct table_facts facts = table_snapshot_facts(snapshot, &self->arena);
    const struct table_commit *commit = table_history_find(&self->history, snapshot->version);
    report_count(report, snapshot->version);
    if (commit)
        report_time(report, commit->time * MILLISECOND);
    else
        report_value(report, value_null());
    report_count(report, self->history.oldest);
    report_count(report, count_files(snapshot));
    if (!report_totals(self, report, error))
        return false;
    report_names(self, report, facts.partitions);
    enum delete_mode mode = snapshot->format->snapshots.mode(snapshot, MODE_UNSAID);
    report_text(report, slice_of(delete_mode_names[mode - 1]));
    report_names(self, report, facts.features);
    self->text.size = 0;
    type_write_children(&self->text, &snapshot->schema.root);
    report_text(report, buffer_slice(&self->text));
    report_text(report, facts.id);
    report_id(self, report, commit);
    if (self->history.has_ids)
        report_value(report,
                     facts.retention.size ? value_of(VALUE_NESTED, facts.retention) : value_null());
    return report_write(report, error);
}

/* Partition 9 comes before partition 10. */
static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const struct slice *)a)->data, ((const struct slice *)b)->data);
}

static bool write_offsets(struct command *command, struct error *error)
{
    struct reporting *self = (struct reporting *)command;
    const char *wanted = ((const struct table_config *)command->config)->app;
    struct report *report = begin(self, "app source offset", "", error);
    if (!report)
        return false;
    struct text_list names = table_snapshot_apps(&self->snapshot, &self->arena);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    for (const struct slice *name = names.items; name < names.items + names.count; name++) {
        struct slice app = {name->data, strcspn(name->data, "/")};
        int64_t position;
        if (followed_table_is_mark(*name) || (wanted && !slice_equal(app, slice_of(wanted))))
            continue;
        if (table_snapshot_position(&self->snapshot, *name, &position) != POSITION_HELD)
            continue;
        report_text(report, app);
        report_text(report,
                    app.size < name->size ? slice_from(*name, app.size + 1) : (struct slice){0});
        report_number(report, position);
        if (!report_write(report, error))
            return false;
    }
    return report;
}

struct stream_operator *table_log_report_open(struct context *context, const void *config,
                                              struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct reporting), write_log, release);
}

struct stream_operator *table_info_open(struct context *context, const void *config,
                                        struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct reporting), write_info, release);
}

struct stream_operator *table_offsets_open(struct context *context, const void *config,
                                           struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct reporting), write_offsets, release);
}
