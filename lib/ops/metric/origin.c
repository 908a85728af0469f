#include "ops/metric/origin.h"

#include "base/hash.h"
#include "input/files/expand.h"
#include "io/storage.h"
#include "io/url.h"
#include "lake/history.h"
#include "lake/recognise.h"
#include "lake/table_format.h"

static uint64_t bytes_of(const struct file_set *files)
{
    uint64_t bytes = 0;
    const struct data_file *file;
    EACH_FILE (files, file)
        bytes += (uint64_t)MAX(file->size, 0);
    return bytes;
}

/* A sum, since a checkpoint may list the files in any order. */
static json_t *mark_of(const struct table_snapshot *snapshot)
{
    struct buffer text = {0};
    uint64_t sum = 0;
    const struct data_file *file;
    EACH_FILE (&snapshot->files, file) {
        text.size = 0;
        buffer_add(&text, file->name);
        buffer_add(&text, file->deletes);
        sum += hash_checksum(buffer_slice(&text));
    }
    buffer_release(&text);
    struct arena arena = {0};
    json_t *id = tree_of_text(table_snapshot_facts(snapshot, &arena).id);
    arena_release(&arena);
    return json_pack("{s:o,s:I,s:o}", "table", id, "version", (json_int_t)snapshot->version,
                     "checksum", json_sprintf("%016llx", (unsigned long long)sum));
}

static bool open_table(struct origin_state *origin, const char *folder, struct context *context,
                       struct error *error)
{
    const struct model_source *source = origin->source;
    origin->table = table_source_new(context, folder, (struct time_style){0});
    struct table_snapshot *snapshot = &origin->table->snapshot;
    if (!table_snapshot_load(snapshot, TABLE_NEWEST, error) ||
        !table_snapshot_exists(snapshot, error))
        return false;
    for (size_t i = 0; i < source->fields.count; i++)
        if (row_filter_column(&snapshot->schema.root, folder, source->fields.items[i], error) < 0)
            return error_prefix(error, "%s: ", source->field_places.items[i].data);
    table_snapshot_warn_of_assumptions(snapshot, context->reporter);
    origin->mark = mark_of(snapshot);
    origin->bytes = bytes_of(&snapshot->files);
    return true;
}

static bool is_mapped_or_widened(const struct data_type *type)
{
    for (size_t i = 0; i < type->count; i++)
        if (is_mapped_or_widened(&type->children[i]))
            return true;
    return type->stored_name.data || type->id || type->widened_from;
}

/* In such a table, the same file may come to have other columns. */
static uint64_t checksum_of_rows(const struct input_file *file)
{
    const struct data_type *root = &file->table->schema.root;
    struct buffer text = {0};
    buffer_add(&text, file->data_file->deletes);
    if (is_mapped_or_widened(root))
        table_schema_name_column(root, &text);
    uint64_t checksum = hash_checksum(buffer_slice(&text));
    buffer_release(&text);
    return checksum;
}

/* The time of the last change of status cannot be set back, as that of the contents can. A table's
 * file never changes, but its deleted rows do. */
static json_t *mark_of_file(const struct input_file *file)
{
    uint64_t changed = file->data_file ? checksum_of_rows(file) : (uint64_t)file->status.changed;
    return json_pack("[III]", (json_int_t)file->status.size, (json_int_t)file->status.modified,
                     (json_int_t)changed);
}

static bool note_file(struct origin_state *origin, const struct input_file *file,
                      struct error *error)
{
    struct model *model = origin->model;
    if (file->status.kind != STORAGE_FILE && !file->table)
        return error_data(error, "%s is not a plain file", file->path);
    struct buffer name = {0};
    url_add_escaped(&name,
                    slice_from(slice_of(file->path), model_base(model, origin->source->path).size));
    arena_append(&model->arena, &origin->names, arena_copy(&model->arena, buffer_slice(&name)));
    json_object_set_new(json_object_get(origin->mark, "files"), buffer_text(&name),
                        mark_of_file(file));
    origin->bytes += file->status.size;
    buffer_release(&name);
    return true;
}

static bool open_files(struct origin_state *origin, struct context *context, struct error *error)
{
    struct model *model = origin->model;
    struct slice source = origin->source->path;
    if (slice_equal(source, SLICE("-")))
        source = SLICE("./-");
    origin->mark = json_pack("{s:{}}", "files");
    if (!file_list_expand(&origin->files, (struct text_list){&source, 1}, model->folder,
                          context->reporter, error)) {
        if (!origin->files.count && model_base(model, source).data)
            error_write_note(error, "paths start from the model's folder");
        return false;
    }
    for (size_t i = 0; i < origin->files.count; i++)
        if (!note_file(origin, &origin->files.items[i], error))
            return false;
    return true;
}

bool origin_open(struct origin_state *origin, struct model *model,
                 const struct model_source *source, struct context *context, struct error *error)
{
    if (!url_check_is_path(source->path, error))
        return error_prefix(error, "%s:%zu: source: ", model->path, source->line);
    const char *path = model_path(model, source->path).data;
    origin->model = model;
    origin->source = source;
    if (table_is_at(path))
        return open_table(origin, path, context, error);
    if (!open_files(origin, context, error))
        return error_prefix(error, "%s:%zu: source: ", model->path, source->line);
    return true;
}

void origin_release(struct origin_state *origin)
{
    if (origin->table)
        origin->table->base.close(&origin->table->base);
    file_list_release(&origin->files);
    json_decref(origin->mark);
}

bool origin_has_file(const struct origin_state *origin, const json_t *earlier, struct slice name)
{
    return json_equal(
        json_object_getn(json_object_get(origin->mark, "files"), name.data, name.size),
        json_object_getn(json_object_get(earlier, "files"), name.data, name.size));
}

static enum origin_change compare_files(const struct origin_state *origin, const json_t *earlier,
                                        struct error *reason)
{
    json_t *files = json_object_get(earlier, "files");
    for (size_t i = 0; i < origin->names.count; i++) {
        if (origin_has_file(origin, earlier, origin->names.items[i]))
            continue;
        error_write(reason, ERROR_DATA, "%s %s", origin->files.items[i].path,
                    json_object_get(files, origin->names.items[i].data) ? "has changed" : "is new");
        return ORIGIN_CHANGED;
    }
    error_write(reason, ERROR_DATA, "a file has gone");
    return json_object_size(files) == origin->names.count ? ORIGIN_SAME : ORIGIN_CHANGED;
}

static bool are_there(const char *folder, const struct file_set *files)
{
    struct buffer path = {0};
    const struct data_file *file;
    bool there = true;
    EACH_FILE (files, file)
        there = there && file->format->files.locate(file, folder, &path, &(struct error){0}) &&
                storage_kind_at(buffer_text(&path)) != STORAGE_ABSENT;
    buffer_release(&path);
    return there;
}

static bool has_merged_file(const struct file_set *files)
{
    const struct data_file *file;
    EACH_FILE (files, file)
        if (file->merged_columns)
            return true;
    return false;
}

static void describe_columns(const struct table_snapshot *version, struct text_list fields,
                             struct buffer *out)
{
    const struct data_type *root = &version->schema.root;
    for (size_t i = 0; i < fields.count; i++) {
        int index = row_filter_column(root, version->folder, fields.items[i], &(struct error){0});
        if (index < 0)
            continue;
        table_schema_name_column(&root->children[index], out);
        buffer_add_byte(out, root->children[index].is_omitted ? 'p' : 's');
    }
}

/* Whether each column that the model reads is what it was, by a name that may have been another's,
 * or in a type that is spelled otherwise. A join also reads some that the model need not name. */
static bool has_same_columns(const struct model_source *source, const struct table_snapshot *past,
                             const struct table_snapshot *now)
{
    const struct table_snapshot *versions[] = {past, now};
    struct buffer columns[2] = {{0}};
    for (size_t side = 0; side < 2; side++) {
        describe_columns(versions[side], source->fields, &columns[side]);
        describe_columns(versions[side], source_unnamed_fields(source), &columns[side]);
    }
    bool is_same = slice_equal(buffer_slice(&columns[0]), buffer_slice(&columns[1]));
    buffer_release(&columns[0]);
    buffer_release(&columns[1]);
    return is_same;
}

static enum origin_change trace(const struct origin_state *origin, struct table_snapshot *past,
                                const json_t *earlier, const char **obstacle)
{
    const struct table_snapshot *now = &origin->table->snapshot;
    struct error ignored;
    int64_t version = tree_integer_at(earlier, "version", -1);
    json_t *mark =
        version >= 0 && version <= now->version && table_snapshot_load(past, version, &ignored)
            ? mark_of(past)
            : NULL;
    enum origin_change change =
        mark && json_equal(mark, earlier) ? ORIGIN_SAME : ORIGIN_UNTRACEABLE;
    while (change != ORIGIN_UNTRACEABLE && past->version < now->version) {
        if (!has_same_columns(origin->source, past, now))
            *obstacle = "the table's columns have been altered since it was built";
        struct table_step step = {0};
        if (*obstacle || !table_snapshot_step(past, &step, &ignored) ||
            !are_there(past->folder, &step.added) || !are_there(past->folder, &step.removed))
            change = ORIGIN_UNTRACEABLE;
        else if (file_set_count(&step.added) || file_set_count(&step.removed))
            change = ORIGIN_CHANGED;
        if (has_merged_file(&step.added) || has_merged_file(&step.removed)) {
            *obstacle = "files that are merged as they are read have changed since it was built";
            change = ORIGIN_UNTRACEABLE;
        }
        table_step_release(&step);
    }
    json_decref(mark);
    return change;
}

enum origin_change origin_compare(const struct origin_state *origin, const json_t *earlier,
                                  struct error *reason)
{
    if (!origin->table && json_object_get(earlier, "files"))
        return compare_files(origin, earlier, reason);
    if (!origin->table ||
        !json_equal(json_object_get(origin->mark, "table"), json_object_get(earlier, "table"))) {
        error_write(reason, ERROR_DATA, "it was built from another table");
        return ORIGIN_UNTRACEABLE;
    }
    const struct table_snapshot *now = &origin->table->snapshot;
    struct table_snapshot past = {.folder = now->folder, .format = now->format};
    const char *obstacle = NULL;
    enum origin_change change =
        json_equal(origin->mark, earlier) ? ORIGIN_SAME : trace(origin, &past, earlier, &obstacle);
    table_snapshot_release(&past);
    if (obstacle) {
        error_write(reason, ERROR_DATA, "%s", obstacle);
        return change;
    }
    error_write(reason, ERROR_DATA, "it was built from version %lld%s, and the table is at %lld",
                (long long)tree_integer_at(earlier, "version", -1),
                change == ORIGIN_UNTRACEABLE ? ", which is gone" : "", (long long)now->version);
    return change;
}

/* The oldest version is the first load, or stands for all before it, so it does not count. */
static bool daily_table_bytes(const struct table_snapshot *now, uint64_t *bytes,
                              struct error *error)
{
    struct table_history history = {0};
    struct table_snapshot past = {.folder = now->folder, .format = now->format};
    bool counted = table_history_list(&history, now, error);
    int64_t newest = 0;
    for (size_t i = 0; i < history.count; i++)
        newest = MAX(newest, history.commits[i].time * MILLISECOND);
    int64_t start = table_history_version_at(&history, newest - DAY);
    counted = counted && table_snapshot_load(&past, MAX(start, history.oldest), error);
    while (counted && past.version < now->version) {
        struct table_step step;
        counted = table_snapshot_step(&past, &step, error);
        *bytes += bytes_of(&step.added) + bytes_of(&step.removed);
        table_step_release(&step);
    }
    table_snapshot_release(&past);
    table_history_release(&history);
    return counted;
}

bool origin_daily_bytes(const struct origin_state *origin, uint64_t *bytes, struct error *error)
{
    json_t *files = json_object_get(origin->mark, "files");
    const json_t *file;
    int64_t newest = TIME_MIN;
    *bytes = 0;
    EACH_MEMBER (files, file)
        newest = MAX(newest, json_integer_value(json_array_get(file, 1)));
    EACH_MEMBER (files, file)
        if (json_integer_value(json_array_get(file, 1)) > time_subtract(newest, DAY))
            *bytes += (uint64_t)json_integer_value(json_array_get(file, 0));
    return !origin->table || daily_table_bytes(&origin->table->snapshot, bytes, error);
}
