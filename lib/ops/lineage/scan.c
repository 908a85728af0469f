#include "ops/lineage/scan.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text/path.h"
#include "operator/command.h"
#include "ops/lineage/dbt/manifest.h"
#include "ops/lineage/sql/events.h"
#include "trace/event.h"

struct scan {
    struct command command;
    struct sql_catalog catalog;
    struct sql_reader reader;
    struct sql_dialect dialect;
    struct buffer *events;
    struct map files; /* Those that have been read. */
    bool has_manifest;
};

/* Adds the events to a file of them when the job commits. */
struct addition {
    struct staged staged;
    int descriptor;
    const char *path;
    const struct buffer *events;
};

static bool publish_addition(struct staged *staged, struct error *error)
{
    const struct addition *self = (const struct addition *)staged;
    return events_append(self->descriptor, buffer_slice(self->events), self->path, error);
}

static void close_addition(struct staged *staged)
{
    close(((struct addition *)staged)->descriptor);
    memory_free(staged);
}

static bool stage_addition(struct scan *self, struct error *error)
{
    const char *path = getenv("ETIDE_LINEAGE");
    if (!path || !*path)
        return true;
    int descriptor = events_open(path, error);
    if (descriptor < 0)
        return false;
    struct addition *addition = memory_alloc(sizeof *addition);
    *addition =
        (struct addition){{NULL, publish_addition, close_addition}, descriptor, path, self->events};
    context_add_output(self->command.context, &addition->staged, ROLE_STATE);
    return true;
}

static struct slice stem_of(const char *path)
{
    struct slice name = path_without_compression(path_name(slice_of(path)));
    const char *dot = memrchr(name.data, '.', name.size);
    return dot && dot > name.data ? slice_between(name.data, dot) : name;
}

/* NULL if the file has been read already, perhaps by another name. */
static const struct sql_source *new_source(struct scan *self, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "stdin" : path;
    char *absolute = is_stdin ? NULL : realpath(path, NULL);
    const struct sql_source *source = sql_catalog_source(
        &self->catalog, slice_of(name), slice_of(absolute ? absolute : name), stem_of(name));
    free(absolute);
    struct buffer both = {0}; /* A link with another stem is another model. */
    buffer_printf(&both, "%s/%s", source->identity, source->model.data);
    struct map_key key = map_key_of(buffer_slice(&both));
    bool is_new = !map_find(&self->files, &key);
    if (is_new)
        map_add_copy(&self->files, key, sizeof key);
    buffer_release(&both);
    return is_new ? source : NULL;
}

static bool read_file(struct scan *self, const char *path, struct error *error)
{
    const struct scan_config *config = self->command.config;
    const struct sql_source *source = new_source(self, path);
    if (!source)
        return true;
    struct buffer bytes = {0};
    bool taken = sql_reader_load(&self->reader, path, self->command.context->settings->encoding,
                                 &bytes, error);
    struct slice text = buffer_slice(&bytes);
    if (taken && dbt_is_json(text)) {
        self->has_manifest = true;
        taken =
            dbt_read(&self->reader, path, text, config->catalog, config->dialect != NULL, error);
    } else if (taken) {
        taken = sql_reader_take(&self->reader, source, text, error);
    }
    buffer_release(&bytes);
    return taken;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_sql_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && slice_equal_ignoring_case(slice_of(dot), SLICE(".sql"));
}

static bool read_folder(struct scan *self, const char *path, struct error *error)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (!walk)
        return error_system(error, path, "open");
    bool taken = true, has_sql = false;
    for (const FTSENT *item; taken && (item = fts_read(walk));) {
        if (item->fts_info == FTS_DNR || item->fts_info == FTS_ERR || item->fts_info == FTS_NS) {
            errno = item->fts_errno;
            taken = error_system(error, item->fts_path, "open");
        } else if ((item->fts_info == FTS_F || item->fts_info == FTS_SLNONE) &&
                   is_sql_name(item->fts_name)) {
            has_sql = true;
            taken = read_file(self, item->fts_path, error);
        }
    }
    fts_close(walk);
    if (taken && !has_sql)
        return error_data(error,
                          "%s: the folder has no .sql files; for a dbt project, name its "
                          "target/manifest.json",
                          path);
    return taken;
}

static bool run(struct command *command, struct error *error)
{
    struct scan *self = (struct scan *)command;
    const struct scan_config *config = command->config;
    struct text_list files = command->context->settings->input.files;
    if (config->dialect && !sql_dialect_is_native(config->dialect)) {
        if (!sql_dialect_open(&self->dialect, config->dialect, error))
            return false;
        self->reader.dialect = &self->dialect;
    }
    for (size_t i = 0; i < MAX(files.count, 1); i++) {
        const char *path = files.count ? files.items[i].data : "-";
        struct stat status;
        bool is_folder =
            strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        if (!(is_folder ? read_folder(self, path, error) : read_file(self, path, error)))
            return false;
    }
    if (config->catalog && !self->has_manifest)
        return error_usage(error, "--catalog goes with a dbt manifest, and no file is one");
    if (!sql_reader_finish(&self->reader, error))
        return false;
    sql_events_write(&self->catalog, config->space ? config->space : "sql", command->context,
                     self->events);
    return stage_addition(self, error);
}

static void release(struct command *command)
{
    struct scan *self = (struct scan *)command;
    sql_dialect_close(&self->dialect);
    sql_catalog_release(&self->catalog);
    map_release_items(&self->files);
}

struct stream_operator *lineage_scan_open(struct context *context, const void *config,
                                          struct error *error)
{
    const char *space = ((const struct scan_config *)config)->space;
    if (space && !*space) {
        error_write(error, ERROR_USAGE, "--namespace needs a name");
        return NULL;
    }
    struct buffer *events = context_open_document(context, context_output_path(context), error);
    if (!events)
        return NULL;
    struct scan *self = (struct scan *)command_open(context, config, sizeof *self, run, release);
    self->events = events;
    self->reader =
        (struct sql_reader){.context = context,
                            .catalog = &self->catalog,
                            .ignored = stats_counter(&context->stats, "ignored", COUNTER_REASON)};
    return &self->command.base;
}
