#include "ops/table/source.h"

#include "format/json/write.h"
#include "input/plan.h"
#include "lake/history.h"

enum {
    MOST_ROW_BYTES = 96 << 10
};

/* Consecutive rows of the source's spool, which are one of the input's files. */
struct row_run {
    struct generator generator;
    struct spool_reader reader;
    uint64_t end;
};

/* Whether the first commit after `version` says that it was written by `time`, so that only the
 * newer time of its file leaves it out. */
static bool is_next_retimed(const struct table_history *history, int64_t version, int64_t time)
{
    size_t next = 0;
    while (next < history->count && history->commits[next].version <= version)
        next++;
    if (next == history->count)
        return false;
    const struct table_commit *commit = &history->commits[next];
    struct commit_summary summary;
    struct arena arena = {0};
    bool is_read =
        table_history_read(history, commit->version, &summary, &arena, &(struct error){0});
    arena_release(&arena);
    return is_read && summary.written <= time / MILLISECOND &&
           table_commit_is_retimed(commit, summary.written);
}

static bool version_at(const struct table_history *history, const struct table_config *config,
                       struct context *context, int64_t time, int64_t *version, struct error *error)
{
    if (history->newest < 0)
        return true;
    *version = table_history_version_at(history, time);
    if (is_next_retimed(history, *version, time))
        context_warn(
            context,
            "%s: --as-of %s leaves out a commit that says it was written by then, because its "
            "file is newer; " TABLE_RETIMED_ADVICE,
            config->folder, config->as_of);
    if (*version >= 0)
        return true;
    error_write(
        error, ERROR_DATA,
        "%s: --as-of %s is before the oldest version that the table has; etable log lists them",
        config->folder, config->as_of);
    if (history->expiry_note)
        error_write_note(error, "%s", history->expiry_note);
    return false;
}

static bool version_as_of(struct table_snapshot *snapshot, const struct table_config *config,
                          struct context *context, int64_t *version, struct error *error)
{
    struct table_history history = {0};
    int64_t time;
    bool found = context_read_time(context, "--as-of", config->as_of, &time, error) &&
                 table_history_list(&history, snapshot, error) &&
                 version_at(&history, config, context, time, version, error);
    if (found)
        snapshot->format = history.format;
    table_history_release(&history);
    return found;
}

bool table_snapshot_choose(struct table_snapshot *snapshot, const struct table_config *config,
                           struct context *context, struct error *error)
{
    int64_t version = TABLE_NEWEST;
    if (config->snapshot && config->as_of)
        return error_usage(error, "give just one of --snapshot and --as-of");
    if (config->snapshot &&
        !table_config_number("--snapshot", config->snapshot, 0, &version, error))
        return false;
    if (config->as_of && !version_as_of(snapshot, config, context, &version, error))
        return false;
    if (!table_snapshot_load(snapshot, version, error) || !table_snapshot_exists(snapshot, error))
        return false;
    table_snapshot_warn_of_assumptions(snapshot, context->reporter);
    return true;
}

bool table_projection_write(const struct table_projection *projection, struct file_scan *scan,
                            struct buffer *out, struct error *error)
{
    for (size_t i = 0; i < projection->count; i++) {
        const struct value *value = file_scan_value(scan, projection->columns[i], error);
        if (!value)
            return false;
        char *to = buffer_reserve(out, projection->labels[i].size + value->size + 4);
        out->size =
            (size_t)(json_put_own_value(slice_copy(to, projection->labels[i]), value) - out->data);
    }
    return true;
}

bool table_source_add_file(struct table_source *source, const struct data_file *file,
                           struct constants extra, struct error *error)
{
    struct file_list *files = &source->base.files;
    struct input_file *added = file_list_add_of_table(files, &source->snapshot, file, error);
    for (size_t i = 0; added && i < extra.names.count; i++)
        file_list_set_constant(files, added, extra.names.items[i], extra.values[i]);
    return added != NULL;
}

static bool fill_from_run(struct generator *generator, struct buffer *out, struct error *error)
{
    struct row_run *run = (struct row_run *)generator;
    while (run->reader.offset < run->end && out->size < MOST_ROW_BYTES) {
        struct slice row;
        if (!spool_read(&run->reader, &row, error))
            return false;
        buffer_add(out, row);
    }
    if (!out->size) {
        spool_reader_release(&run->reader);
        run->reader = (struct spool_reader){.offset = run->end};
    }
    return true;
}

static struct row_run *last_run(struct table_source *source, struct error *error)
{
    struct file_list *files = &source->base.files;
    if (files->items[files->count - 1].generator)
        return (struct row_run *)files->items[files->count - 1].generator;
    struct row_run *run = arena_alloc(&source->arena, sizeof *run);
    *run =
        (struct row_run){.generator = {.name = source->snapshot.folder, .fill = fill_from_run},
                         .reader = {.spool = &source->rows, .offset = spool_size(&source->rows)}};
    file_list_add_of_table(files, &source->snapshot, NULL, error)->generator = &run->generator;
    return run;
}

bool table_source_add_row(struct table_source *source, struct slice row, struct constants extra,
                          struct error *error)
{
    struct row_run *run = last_run(source, error);
    struct buffer *ending = &source->text;
    ending->size = 0;
    for (size_t i = 0; i < extra.names.count; i++) {
        buffer_add_byte(ending, ',');
        json_write_text(ending, extra.names.items[i]);
        buffer_add_byte(ending, ':');
        json_write_value(ending, &extra.values[i]);
    }
    buffer_add(ending, SLICE("}\n"));
    bool is_added = spool_add_parts(&source->rows, row, buffer_slice(ending), error);
    run->end = spool_size(&source->rows);
    return is_added;
}

static void add_column(struct table_source *source, size_t column)
{
    source->text.size = 0;
    buffer_add_byte(&source->text, source->projection.count ? ',' : '{');
    json_write_text(&source->text, source->scan.columns->children[column].name);
    buffer_add_byte(&source->text, ':');
    source->projection.labels[source->projection.count] =
        arena_copy(&source->arena, buffer_slice(&source->text));
    source->projection.columns[source->projection.count++] = column;
}

void table_source_take_all(struct table_source *source)
{
    source->projection.count = 0;
    for (size_t i = 0; i < source->scan.columns->count; i++)
        add_column(source, i);
}

/* Notes the fields that --set makes, and those that it reads. The job reports what is malformed. */
static void list_assignments(struct table_source *source, struct text_list *needed)
{
    struct text_list assignments = source->context->inputs[source->input].settings->assignments;
    for (const struct slice *text = assignments.items; text < assignments.items + assignments.count;
         text++) {
        size_t size = strcspn(text->data, "=");
        arena_append(&source->arena, &source->filter.overridden, plan_assigned_name(*text));
        expr_parse(slice_from(*text, MIN(size + 1, text->size)), needed, &source->arena,
                   &(struct error){0});
    }
}

static bool is_needed(struct slice column, struct text_list needed)
{
    for (size_t i = 0; i < needed.count; i++)
        if (plan_set_reaches(column, needed.items[i], false))
            return true;
    return false;
}

static bool plan_columns(struct table_source *source, struct text_list fields,
                         struct text_list extra, struct error *error)
{
    const struct data_type *root = source->scan.columns;
    struct text_list computed_from = {0};
    if (!root->count)
        return error_data(error, "%s has no columns", source->scan.folder);
    list_assignments(source, &computed_from);
    for (size_t i = 0; i < root->count; i++)
        arena_append(&source->arena, &source->base.names, root->children[i].name);
    for (size_t i = 0; i < extra.count; i++) {
        arena_append(&source->arena, &source->base.names, extra.items[i]);
        arena_append(&source->arena, &source->filter.overridden, extra.items[i]);
    }
    if (!row_filter_init(&source->filter, "--where",
                         source->context->inputs[source->input].settings->conditions, root,
                         &source->scan.style, source->context, error))
        return false;
    source->projection.columns =
        arena_alloc(&source->arena, root->count * sizeof *source->projection.columns);
    source->projection.labels =
        arena_alloc(&source->arena, root->count * sizeof *source->projection.labels);
    for (size_t i = 0; i < root->count; i++) {
        struct slice name = root->children[i].name;
        if (!fields.count || is_needed(name, fields) || is_needed(name, computed_from) ||
            is_needed(name, source->filter.fields))
            add_column(source, i);
    }
    if (!source->projection.count)
        add_column(source, 0);
    return true;
}

/* The table itself comes first, so that its columns are known even if it has no file. */
bool table_source_plan(struct table_source *source, struct text_list fields, struct text_list extra,
                       struct error *error)
{
    source->scan.columns = &source->snapshot.schema.root;
    if (!plan_columns(source, fields, extra, error))
        return false;
    struct file_list *files = &source->base.files;
    struct input_file *table = file_list_add_of_table(files, &source->snapshot, NULL, error);
    for (size_t i = 0; i < extra.count; i++)
        file_list_set_constant(files, table, extra.items[i], value_null());
    return true;
}

bool table_source_plan_file(struct table_source *source, struct error *error)
{
    struct slice path = slice_of(source->scan.folder);
    if (!parquet_file_open(&source->scan.file, path.data, error))
        return error_prefix(error, "%s: ", path.data);
    source->scan.columns = &source->scan.file.root;
    file_list_add(&source->base.files, path)->status = source->scan.file.stored->status;
    return plan_columns(source, (struct text_list){0}, (struct text_list){0}, error);
}

static void close_source(struct relay_source *base)
{
    struct table_source *source = (struct table_source *)base;
    for (size_t i = 0; i < base->files.count; i++)
        if (base->files.items[i].generator)
            spool_reader_release(&((struct row_run *)base->files.items[i].generator)->reader);
    file_list_release(&base->files);
    row_filter_release(&source->filter);
    file_scan_release(&source->scan);
    table_snapshot_release(&source->snapshot);
    spool_release(&source->rows);
    buffer_release(&source->text);
    arena_release(&source->arena);
    memory_free(source);
}

struct table_source *table_source_new(struct context *context, const char *folder,
                                      struct time_style style)
{
    struct table_source *source = memory_alloc(sizeof *source);
    *source = (struct table_source){
        .base = {.files = {.dataset_count = 1, .style = style}, .close = close_source},
        .context = context,
        .snapshot.folder = folder,
        .scan = {.folder = folder, .style = style},
        .rows.patience = 1 << 20};
    return source;
}

struct stream_operator *table_source_relay(struct table_source *source, bool reads_times,
                                           struct error *error)
{
    context_describe(source->context)->times =
        (struct time_use){.is_known = true,
                          .reads = reads_times,
                          .writes = table_schema_has_kind(source->scan.columns, TYPE_TIMESTAMP)};
    return relay_open(source->context, &source->base, error);
}
