/* changes: what each commit after some version did to the rows. */
#include "ops/table/verbs.h"

#include "lake/table_format.h"
#include "ops/table/difference.h"
#include "trace/recorder.h"

struct changes {
    struct table_difference difference;
    struct table_source *source;
    const struct table_config *config;
    struct table_snapshot past;
    const struct data_type *readable; /* The columns that were last found to be so. */
    size_t *keys;
    struct text_list extras; /* _op, and perhaps that of --version-field. */
    struct slice extra_names[2];
    struct value values[2];
    char op;
    struct buffer text;
};

static struct constants extra_of(struct changes *self, char op)
{
    self->op = op;
    self->values[0] = value_of(VALUE_STRING, (struct slice){&self->op, 1});
    self->text.size = 0;
    buffer_add_integer(&self->text, self->past.version);
    self->values[1] = value_of(VALUE_NUMBER, buffer_slice(&self->text));
    return (struct constants){self->extras, self->values};
}

/* A file of changes has an _op for each of its rows. */
static struct constants extra_for_file(struct changes *self, const struct data_file *file)
{
    struct constants extra = extra_of(self, 'c');
    if (!file->has_ops)
        return extra;
    return (struct constants){{extra.names.items + 1, extra.names.count - 1}, extra.values + 1};
}

/* The index of the column that had this name at the version in hand; or -1. */
static int column_once_called(const struct changes *self, struct slice name)
{
    const struct table_schema *now = &self->source->snapshot.schema;
    const struct data_type *column = type_child(&self->past.schema.root, name);
    if (column)
        column = table_schema_counterpart(now, column);
    return column ? (int)(column - now->root.children) : -1;
}

/* Those of -k, or else those that a merge has recorded, if the table still has them. */
static bool find_keys(struct changes *self, struct text_list recorded, struct error *error)
{
    const struct table_schema *schema = &self->source->snapshot.schema;
    bool are_given = self->config->keys.count > 0;
    struct text_list names = are_given ? self->config->keys : recorded;
    self->keys = memory_resize(self->keys, names.count * sizeof *self->keys);
    self->difference.keys = self->keys;
    self->difference.key_count = 0;
    for (size_t i = 0; i < names.count; i++) {
        int column = are_given ? table_schema_find(schema, "-k", names.items[i], error)
                               : column_once_called(self, names.items[i]);
        if (column < 0)
            return !are_given;
        self->keys[i] = (size_t)column;
    }
    self->difference.key_count = names.count;
    return true;
}

static bool queue_row(struct table_difference *difference, struct slice row, char op,
                      struct error *error)
{
    return table_source_add_row(difference->source, row, extra_of((struct changes *)difference, op),
                                error);
}

static bool queue_commit(struct changes *self, const struct table_step *step, struct error *error)
{
    const struct data_file *file;
    if (!file_set_count(&step->removed)) {
        EACH_FILE (&step->added, file)
            if (!table_source_add_file(self->source, file, extra_for_file(self, file), error))
                return false;
        return true;
    }
    table_source_take_all(self->source);
    return find_keys(self, step->keys, error) &&
           table_difference_run(&self->difference, step, error);
}

/* Every change is given with the columns of the last version. */
static bool check_readable(struct changes *self, const struct file_set *files,
                           const struct table_schema *then, struct error *error)
{
    const struct table_snapshot *last = &self->source->snapshot;
    const struct column_operations *columns = &last->format->columns;
    if (!file_set_count(files) || !columns->can_read_past || then->root.children == self->readable)
        return true;
    self->readable = then->root.children;
    if (columns->can_read_past(last, then, error))
        return true;
    error_write_note(error, "stop before the columns were replaced with --snapshot, and start "
                            "afresh from there with etable read");
    return error_prefix(
        error, "%s: the changes of version %lld cannot be given with the columns of version %lld: ",
        last->folder, (long long)self->past.version, (long long)last->version);
}

/* Such a column's values come back in files that the commit need not touch. */
static bool check_nothing_revives(const struct changes *self, const struct table_schema *before,
                                  struct error *error)
{
    const struct data_type *after = &self->past.schema.root;
    for (size_t i = 0; after->children != before->root.children && i < after->count; i++) {
        const struct data_type *column = &after->children[i];
        if (table_schema_revives(before, column) &&
            table_schema_counterpart(&self->source->snapshot.schema, column))
            return error_data(error,
                              "%s: version %lld brought back what had been dropped of %s, which "
                              "changes cannot show; start afresh from there with etable read",
                              self->past.folder, (long long)self->past.version,
                              phrase_quoted(column->name).text);
    }
    return true;
}

static bool queue_next_commit(struct changes *self, struct error *error)
{
    struct table_schema before = self->past.schema;
    struct table_step step;
    bool is_queued =
        table_snapshot_step_changes(&self->past, &self->source->snapshot, &step, error) &&
        check_nothing_revives(self, &before, error) &&
        check_readable(self, &step.removed, &before, error) &&
        check_readable(self, &step.added, &self->past.schema, error) &&
        queue_commit(self, &step, error);
    if (is_queued && step.spans_expired)
        context_warn(self->source->context,
                     "%s: the versions before %lld have expired, so it stands for all that they "
                     "changed; etable info shows the table's retention",
                     self->past.folder, (long long)self->past.version);
    table_step_release(&step);
    return is_queued;
}

static bool queue_rollback(struct changes *self, struct error *error)
{
    const struct table_snapshot *last = &self->source->snapshot;
    struct table_step step = {0};
    file_set_add_differing(&step.added, &last->files, &self->past.files);
    file_set_add_differing(&step.removed, &self->past.files, &last->files);
    bool is_queued = check_readable(self, &step.removed, &self->past.schema, error) &&
                     queue_commit(self, &step, error);
    table_step_release(&step);
    return is_queued;
}

static bool queue_all_rows(struct changes *self, struct error *error)
{
    return queue_commit(self, &(struct table_step){.added = self->source->snapshot.files}, error);
}

static bool plan_changes(struct changes *self, struct error *error)
{
    const struct table_config *config = self->config;
    struct table_source *source = self->source;
    struct slice *extra = self->extra_names;
    extra[0] = SLICE("_op");
    extra[1] = slice_of(config->version_field ? config->version_field : "");
    struct text_list extras = {extra, config->version_field ? 2 : 1};
    self->extras = extras;
    int64_t since = -1;
    if (config->version_field && (!extra[1].size || slice_equal(extra[0], extra[1])))
        return error_usage(error, "--version-field needs a name of its own");
    if (config->since && !table_config_number("--since", config->since, -1, &since, error))
        return false;
    if (!table_snapshot_choose(&source->snapshot, config, source->context, error))
        return false;
    self->past.format = source->snapshot.format;
    if ((config->since && !table_snapshot_load(&self->past, since, error)) ||
        !table_source_plan(source, source->context->settings->fields, extras, error) ||
        !find_keys(self, (struct text_list){0}, error))
        return false;
    for (size_t i = 0; i < extras.count; i++)
        if (type_child(source->scan.columns, extra[i]))
            return error_data(error, "%s has a column %s, which would be written twice",
                              config->folder, phrase_quoted(extra[i]).text);
    for (size_t i = 0; i < extras.count; i++)
        trace_generated(source->context->recorder, extra[i]);
    return true;
}

static bool queue_commits(struct changes *self, struct error *error)
{
    int64_t last = self->source->snapshot.version;
    while (self->past.version < last)
        if (!queue_next_commit(self, error))
            return false;
    if (self->past.version != last)
        return error_data(error,
                          "%s: version %lld has been rolled back, or is on another branch; changes "
                          "follows only those that etable log lists",
                          self->config->folder, (long long)last);
    return true;
}

static bool queue_changes(struct changes *self, struct error *error)
{
    if (!self->config->since)
        return error_usage(
            error,
            "give the last version that you have seen with --since N, or --since -1 for all");
    if (!plan_changes(self, error))
        return false;
    if (self->past.version > self->source->snapshot.version)
        return error_usage(error, "--since is after the last version that is asked for");
    return queue_commits(self, error);
}

static bool queue_for_follower(struct changes *self, struct error *error)
{
    if (!plan_changes(self, error))
        return false;
    const struct table_following *following = (const struct table_following *)self->config;
    type_write_children(following->columns, self->source->scan.columns);
    if (!self->config->since)
        return queue_all_rows(self, error);
    if (self->past.version > self->source->snapshot.version)
        return queue_rollback(self, error);
    return queue_commits(self, error);
}

static struct stream_operator *open_changes(struct context *context,
                                            const struct table_config *config,
                                            bool (*queue)(struct changes *, struct error *),
                                            struct error *error)
{
    const char *folder = config->folder;
    struct table_source *source = table_source_new(context, folder, context->time_style);
    struct changes self = {{source, .take = queue_row}, source, config, .past.folder = folder};
    bool queued = queue(&self, error);
    table_snapshot_release(&self.past);
    memory_free(self.keys);
    buffer_release(&self.text);

    if (queued)
        return table_source_relay(source, config->as_of, error);
    source->base.close(&source->base);
    return NULL;
}

struct stream_operator *table_changes_open(struct context *context, const void *config,
                                           struct error *error)
{
    return open_changes(context, config, queue_changes, error);
}

struct stream_operator *table_following_open(struct context *context, const void *options,
                                             struct error *error)
{
    const struct table_following *following = options;
    return open_changes(context, &following->config, queue_for_follower, error);
}
