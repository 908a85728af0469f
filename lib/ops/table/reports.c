/* log, info and offsets: what the log says, without reading a row. */
#include "ops/table/verbs.h"

#include <stdlib.h>

#include "lake/delta/history.h"
#include "operator/command.h"
#include "operator/report.h"
#include "ops/table/source.h"
#include "trace/recorder.h"

struct reporting {
    struct command command;
    struct table_snapshot snapshot;
    struct delta_listing listing;
    struct delta_statistics statistics;
    struct buffer text;
    bool has_warned;
};

static void release(struct command *command)
{
    struct reporting *self = (struct reporting *)command;
    table_snapshot_release(&self->snapshot);
    delta_listing_release(&self->listing);
    delta_statistics_release(&self->statistics);
    buffer_release(&self->text);
}

static struct report *begin(struct reporting *self, const char *names, struct error *error)
{
    const struct table_config *config = self->command.config;
    self->snapshot.folder = config->folder;
    trace_source(self->command.context->recorder, config->folder);
    for (int i = 0; i < 2; i++) /* They may quote any column's value. */
        trace_dependency(self->command.context->recorder, slice_of(i ? "source" : "parameters"), 0,
                         SLICE(EVERY_COLUMN), DEPENDENCY_TRANSFORMATION, false);
    if (!table_snapshot_choose(&self->snapshot, config, self->command.context, error) ||
        !delta_history_list(&self->listing, &self->snapshot, error))
        return NULL;
    return report_open(self->command.context, names, true, error);
}

static int64_t count_actions(const json_t *actions, const char *kind)
{
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(actions); i++)
        count += json_is_object(json_object_get(json_array_get(actions, i), kind));
    return count;
}

static bool report_commit(struct reporting *self, struct report *report,
                          const struct delta_entry *entry, struct error *error)
{
    json_t *actions;
    if (!delta_log_read(self->snapshot.folder, entry->version, &actions, error))
        return false;
    const json_t *info = delta_log_action(actions, "commitInfo"),
                 *metrics = json_object_get(info, "operationMetrics"),
                 *parameters = json_object_get(info, "operationParameters");
    if (!self->has_warned && delta_history_is_retimed(entry, delta_history_written(actions))) {
        context_warn(
            self->command.context,
            "%s: the file of version %lld is newer than the commit in it; " DELTA_RETIMED_ADVICE,
            self->snapshot.folder, (long long)entry->version);
        self->has_warned = true;
    }
    report_count(report, entry->version);
    report_time(report, entry->time * MILLISECOND);
    report_text(report, tree_text(json_object_get(info, "operation")));
    report_count(report, tree_integer_at(metrics, "num_added_rows", -1));
    report_count(report, tree_integer_at(metrics, "num_deleted_rows", -1));
    report_count(report, count_actions(actions, "add"));
    report_count(report, count_actions(actions, "remove"));
    report_text(report, tree_text(json_object_get(info, "engineInfo")));
    self->text.size = 0;
    if (json_is_object(parameters))
        tree_write(&self->text, parameters);
    report_value(report, self->text.size ? value_of(VALUE_NESTED, buffer_slice(&self->text))
                                         : value_null());
    json_decref(actions);
    return report_write(report, error);
}

static bool write_log(struct command *command, struct error *error)
{
    struct reporting *self = (struct reporting *)command;
    struct report *report = begin(self,
                                  "version time operation rows_added rows_deleted files_added "
                                  "files_removed engine parameters",
                                  error);
    for (const struct delta_entry *entry = self->listing.entries;
         report && entry < self->listing.entries + self->listing.count; entry++)
        if (entry->is_commit && !report_commit(self, report, entry, error))
            return false;
    return report;
}

/* Each is -1 if some file does not say. */
static void report_totals(struct reporting *self, struct report *report)
{
    int64_t totals[3] = {0};
    const json_t *add;
    EACH_MEMBER (self->snapshot.files, add) {
        delta_statistics_load(&self->statistics, add);
        int64_t parts[] = {delta_statistics_rows(&self->statistics),
                           tree_integer_at(delta_action_vector(add), "cardinality", 0),
                           tree_integer_at(add, "size", -1)};
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            if (totals[i] < 0 || parts[i] < 0 ||
                __builtin_add_overflow(totals[i], parts[i], &totals[i]))
                totals[i] = -1;
    }
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        report_count(report, totals[i]);
}

static void report_names(struct reporting *self, struct report *report, const json_t *names)
{
    self->text.size = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        buffer_repeat(&self->text, ',', i > 0);
        buffer_add(&self->text, tree_text(json_array_get(names, i)));
    }
    report_text(report, self->text.size ? buffer_slice(&self->text) : (struct slice){0});
}

static bool write_info(struct command *command, struct error *error)
{
    struct reporting *self = (struct reporting *)command;
    const struct table_snapshot *snapshot = &self->snapshot;
    struct report *report = begin(self,
                                  "version time oldest_version files rows deleted_rows bytes "
                                  "partition_by mode features schema id",
                                  error);
    if (!report)
        return false;
    const struct delta_entry *entry = self->listing.entries + self->listing.count;
    while (entry > self->listing.entries &&
           !(entry[-1].is_commit && entry[-1].version == snapshot->version))
        entry--;
    report_count(report, snapshot->version);
    if (entry > self->listing.entries)
        report_time(report, entry[-1].time * MILLISECOND);
    else
        report_value(report, value_null());
    report_count(report, self->listing.oldest);
    report_count(report, (int64_t)json_object_size(snapshot->files));
    report_totals(self, report);
    report_names(self, report, json_object_get(snapshot->metadata, "partitionColumns"));
    report_text(report, slice_of(delete_mode_names[table_snapshot_mode(snapshot) - 1]));
    report_names(self, report, json_object_get(snapshot->protocol, "writerFeatures"));
    self->text.size = 0;
    type_write_children(&self->text, &snapshot->schema.root);
    report_text(report, buffer_slice(&self->text));
    report_text(report, tree_text_at(snapshot->metadata, "id"));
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
    struct report *report = begin(self, "app source offset", error);
    struct text_list names = {0};
    const json_t *action;
    EACH_MEMBER (self->snapshot.positions, action)
        arena_append(&self->snapshot.arena, &names, tree_text_at(action, "appId"));
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    for (const struct slice *name = names.items; report && name < names.items + names.count;
         name++) {
        struct slice app = {name->data, strcspn(name->data, "/")};
        int64_t position;
        if (wanted && !slice_equal(app, slice_of(wanted)))
            continue;
        if (!table_snapshot_position(&self->snapshot, *name, &position))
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
