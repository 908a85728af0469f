#include "ops/table/source.h"

#include "base/bytes.h"
#include "base/machine.h"
#include "format/json/write.h"
#include "input/plan.h"
#include "lake/history.h"

enum {
    MOST_ROW_BYTES = 96 << 10,
    MOST_AHEAD = 16 << 20,
    MOST_FILE_READERS = 8
};

struct queued_file {
    const struct data_file *file; /* Shared; or NULL, for a bare Parquet file. */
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
    return *version >= 0 ||
           error_data(error,
                      "%s: --as-of %s is before the oldest version that the table has; etable log "
                      "lists them",
                      config->folder, config->as_of);
}

static bool version_as_of(const struct table_snapshot *snapshot, const struct table_config *config,
                          struct context *context, int64_t *version, struct error *error)
{
    struct table_history history = {0};
    int64_t time;
    bool found = context_read_time(context, "--as-of", config->as_of, &time, error) &&
                 table_history_list(&history, snapshot, error) &&
                 version_at(&history, config, context, time, version, error);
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

static void end_row(struct buffer *out, struct slice ending)
{
    buffer_add(out, ending);
    buffer_add(out, SLICE("}\n"));
}

/* Takes from the queue either some rows, into `out`, or a file for each file reader. An item is a
 * number and then text: 0 and a whole row, or a file's place from 1 and its rows' ending. */
static bool take_items(struct table_source *source, struct buffer *out, struct error *error)
{
    size_t most_ahead =
        MIN(budget_share(&source->context->budget, 8 * source->file_reader_count), MOST_AHEAD);
    source->turn = source->busy = 0;
    while (spool_has_more(&source->reader) && source->busy < source->file_reader_count &&
           out->size < MOST_ROW_BYTES) {
        struct byte_reader item = {0};
        uint64_t offset = source->reader.offset;
        if (!spool_read(&source->reader, &item.rest, error))
            return false;
        uint64_t file = bytes_take_varint(&item);
        bool is_other_kind = file ? out->size > 0 : source->busy > 0;
        if (is_other_kind) {
            source->reader.offset = offset;
            break;
        }
        if (!file) {
            buffer_add(out, item.rest);
            continue;
        }
        /* The first file is wanted at once, so only the others are read ahead. */
        file_reader_begin(&source->file_readers[source->busy], source->files[file - 1].file,
                          item.rest, source->busy ? most_ahead : 0);
        source->busy++;
    }
    return true;
}

static bool fill(struct generator *generator, struct buffer *out, struct error *error)
{
    struct table_source *source = (struct table_source *)generator;
    while (!out->size && (source->turn < source->busy || spool_has_more(&source->reader))) {
        if (source->turn == source->busy) {
            if (!take_items(source, out, error))
                return false;
            continue;
        }
        struct file_reader *reader = &source->file_readers[source->turn];
        if (!file_reader_fill(reader, out, error))
            return false;
        source->base.filtered += reader->filtered;
        reader->filtered = 0;
        source->turn += !out->size;
    }
    return true;
}

bool table_source_add_file(struct table_source *source, const struct data_file *file,
                           struct slice ending, struct error *error)
{
    if (file && !row_filter_may_match(&source->filter, file))
        return true;
    ARRAY_RESERVE(source->files, source->file_capacity, source->file_count + 1);
    source->files[source->file_count++].file = file ? data_file_share(file) : NULL;
    source->item.size = 0;
    bytes_put_varint(&source->item, source->file_count);
    end_row(&source->item, ending);
    return spool_add(&source->queue, buffer_slice(&source->item), error);
}

bool table_source_add_row(struct table_source *source, struct slice row, struct slice ending,
                          struct error *error)
{
    source->item.size = 0;
    bytes_put_varint(&source->item, 0);
    buffer_add(&source->item, row);
    end_row(&source->item, ending);
    return spool_add(&source->queue, buffer_slice(&source->item), error);
}

static void add_column(struct table_source *source, size_t column)
{
    source->item.size = 0;
    buffer_add_byte(&source->item, source->projection.count ? ',' : '{');
    json_write_text(&source->item, source->scan.columns->children[column].name);
    buffer_add_byte(&source->item, ':');
    source->projection.labels[source->projection.count] =
        arena_copy(&source->arena, buffer_slice(&source->item));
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
    struct text_list assignments = source->context->inputs[0].settings->assignments;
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

/* Each has a filter of its own, since testing a row changes one. */
static bool open_file_readers(struct table_source *source, struct error *error)
{
    const struct context *context = source->context;
    size_t count =
        MIN(context->settings->jobs ? context->settings->jobs : machine_cores(), MOST_FILE_READERS);
    source->file_readers = arena_zeroed(&source->arena, count * sizeof *source->file_readers);
    while (source->file_reader_count < count) {
        struct file_reader *reader = &source->file_readers[source->file_reader_count++];
        *reader = (struct file_reader){.projection = &source->projection,
                                       .scan = {.folder = source->scan.folder,
                                                .columns = source->scan.columns,
                                                .style = source->scan.style},
                                       .filter.overridden = source->filter.overridden};
        if (!row_filter_init(&reader->filter, "--where", context->inputs[0].settings->conditions,
                             source->scan.columns, &source->scan.style, context, error))
            return false;
    }
    return true;
}

bool table_source_plan(struct table_source *source, struct text_list fields, struct text_list extra,
                       struct error *error)
{
    if (!source->scan.reader) /* A bare file is open already, and has its own columns. */
        source->scan.columns = &source->snapshot.schema.root;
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
                         source->context->inputs[0].settings->conditions, root, &source->scan.style,
                         source->context, error))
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
    return open_file_readers(source, error);
}

static void close_source(struct relay_source *base)
{
    struct table_source *source = (struct table_source *)base;
    for (size_t i = 0; i < source->file_reader_count; i++)
        file_reader_release(&source->file_readers[i]);
    row_filter_release(&source->filter);
    file_scan_release(&source->scan);
    table_snapshot_release(&source->snapshot);
    for (size_t i = 0; i < source->file_count; i++)
        data_file_release(source->files[i].file);
    memory_free(source->files);
    spool_reader_release(&source->reader);
    spool_release(&source->queue);

    buffer_release(&source->item);
    arena_release(&source->arena);
    memory_free(source);
}

struct table_source *table_source_new(struct context *context, const char *folder)
{
    struct table_source *source = memory_alloc(sizeof *source);
    *source = (struct table_source){
        .base = {.generator = {.name = folder, .fill = fill}, .close = close_source},
        .context = context,
        .snapshot.folder = folder,
        .scan = {.folder = folder, .style = context->time_style},
        .queue.patience = 1 << 20,
        .reader.spool = &source->queue};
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
