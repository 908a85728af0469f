/* changes: what each commit after some version did to the rows. */
#include "ops/table/verbs.h"

#include "format/json/write.h"
#include "ops/table/difference.h"
#include "trace/recorder.h"

struct changes {
    struct table_difference difference;
    struct table_source *source;
    const struct table_config *config;
    struct table_snapshot past;
    size_t *keys;
    struct buffer text;
};

static struct slice ending_of(struct changes *self, char op)
{
    struct buffer *out = &self->text;
    out->size = 0;
    buffer_printf(out, ",\"_op\":\"%c\"", op);
    if (self->config->version_field) {
        buffer_add_byte(out, ',');
        json_write_text(out, slice_of(self->config->version_field));
        buffer_printf(out, ":%lld", (long long)self->past.version);
    }
    return buffer_slice(out);
}

/* Those of -k, or else those that a merge has recorded, if the table still has them. */
static bool find_keys(struct changes *self, const json_t *info, struct error *error)
{
    const struct table_schema *schema = &self->source->snapshot.schema;
    struct slice recorded = tree_text_at(json_object_get(info, "operationParameters"), "keys");
    json_t *names = self->config->keys.count ? tree_of_texts(self->config->keys)
                                             : json_loadb(recorded.data, recorded.size, 0, NULL);
    size_t count = json_array_size(names);
    self->keys = memory_resize(self->keys, count * sizeof *self->keys);
    int column = 0;
    for (size_t i = 0; column >= 0 && i < count; i++)
        self->keys[i] = (size_t)(column = table_schema_find(
                                     schema, "-k", tree_text(json_array_get(names, i)), error));
    self->difference.keys = self->keys;
    self->difference.key_count = column < 0 ? 0 : count;
    json_decref(names);
    return column >= 0 || !self->config->keys.count;
}

static bool queue_row(struct table_difference *difference, struct slice row, char op,
                      struct error *error)
{
    return table_source_add_row(difference->source, row,
                                ending_of((struct changes *)difference, op), error);
}

static bool queue_commit(struct changes *self, const struct table_step *step, struct error *error)
{
    json_t *add;
    if (!json_object_size(step->removed)) {
        EACH_MEMBER (step->added, add)
            if (!table_source_add_file(self->source, add, ending_of(self, 'c'), error))
                return false;
        return true;
    }
    table_source_take_all(self->source);
    return find_keys(self, step->info, error) &&
           table_difference_run(&self->difference, step, error);
}

static bool queue_changes(struct changes *self, struct error *error)
{
    const struct table_config *config = self->config;
    struct table_source *source = self->source;
    struct slice extra[] = {SLICE("_op"),
                            slice_of(config->version_field ? config->version_field : "")};
    struct text_list extras = {extra, config->version_field ? 2 : 1};
    int64_t since;
    if (!config->since)
        return error_usage(
            error,
            "give the last version that you have seen with --since N, or --since -1 for all");
    if (config->version_field && (!extra[1].size || slice_equal(extra[0], extra[1])))
        return error_usage(error, "--version-field needs a name of its own");
    if (!table_config_number("--since", config->since, -1, &since, error) ||
        !table_snapshot_choose(&source->snapshot, config, source->context, error) ||
        !table_snapshot_load(&self->past, since, error) ||
        !table_source_plan(source, source->context->settings->fields, extras, error) ||
        !find_keys(self, NULL, error))
        return false;
    for (size_t i = 0; i < extras.count; i++)
        if (type_child(source->scan.columns, extra[i]))
            return error_data(error, "%s has a column %s, which would be written twice",
                              config->folder, phrase_quoted(extra[i]).text);
    for (size_t i = 0; i < extras.count; i++)
        trace_generated(source->context->recorder, extra[i]);
    bool queued = since <= source->snapshot.version ||
                  error_usage(error, "--since is after the last version that is asked for");
    while (queued && self->past.version < source->snapshot.version) {
        struct table_step step;
        queued = table_snapshot_step(&self->past, &step, error) && queue_commit(self, &step, error);
        table_step_release(&step);
    }
    return queued;
}

struct stream_operator *table_changes_open(struct context *context, const void *options,
                                           struct error *error)
{
    const struct table_config *config = options;
    const char *folder = config->folder;
    struct table_source *source = table_source_new(context, folder);
    struct changes self = {{source, .take = queue_row}, source, config, .past.folder = folder};
    bool queued = queue_changes(&self, error);
    table_snapshot_release(&self.past);
    memory_free(self.keys);
    buffer_release(&self.text);

    if (queued)
        return table_source_relay(source, config->as_of, error);
    source->base.close(&source->base);
    return NULL;
}
