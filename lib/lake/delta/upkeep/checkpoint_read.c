/* Reading a checkpoint of either version, in any of its forms. */
#include "lake/delta/upkeep/checkpoint.h"

#include <stdlib.h>

#include "base/text/path.h"
#include "format/json/members.h"
#include "format/json/write.h"
#include "format/parquet/reader.h"
#include "io/url.h"
#include "lake/delta/upkeep/checkpoint_layout.h"
#include "lake/delta/upkeep/typed_statistics.h"

/* A commit leaves out what a checkpoint has as null. In a map, null is a value. */
static void drop_nulls(json_t *object, const struct data_type *type)
{
    for (const struct data_type *child = type->children;
         type->kind == TYPE_STRUCT && child < type->children + type->count; child++) {
        json_t *member = json_object_get(object, child->name.data);
        if (json_is_null(member))
            json_object_del(object, child->name.data);
        else
            drop_nulls(member, child);
    }
}

/* The reader is to give a file's typed statistics too, as the checkpoint has them. */
static void ask_for_typed_statistics(struct data_type *root, const struct parquet_file *file,
                                     struct arena *arena)
{
    const struct data_type *add = type_child(&file->root, SLICE("add"));
    const struct data_type *typed = add ? type_child(add, SLICE(DELTA_TYPED_STATISTICS)) : NULL;
    if (typed && typed->kind == TYPE_STRUCT)
        *type_add_child(&root->children[CHECKPOINT_ADD], arena) = type_copy(typed, arena);
}

/* Typed statistics become the action's text, unless it has one. The rest of the action is parsed
 * without them, since they may have numbers that jansson refuses. */
static json_t *parse_action(const struct value *value, const struct data_type *column)
{
    if (!type_child(column, SLICE(DELTA_TYPED_STATISTICS)) || !value_is_object(value))
        return json_loadb(value->data, value->size, JSON_ALLOW_NUL, NULL);
    struct field_list members = {0};
    struct buffer rest = {0};
    json_add_members(&members, value_spelling(value));
    struct value typed = fields_at_path(&members, SLICE(DELTA_TYPED_STATISTICS));
    fields_remove(&members, SLICE(DELTA_TYPED_STATISTICS));
    json_write_object(&rest, members.items, members.count);
    json_t *action = json_loadb(rest.data, rest.size, JSON_ALLOW_NUL, NULL);
    if (value_is_object(&typed) && !tree_text_at(action, "stats").size)
        json_object_set_new(action, "stats", tree_of_text(value_spelling(&typed)));
    buffer_release(&rest);
    fields_release(&members);
    return action;
}

static bool read_action(struct parquet_reader *reader, uint64_t row, const struct data_type *root,
                        size_t index, json_t *actions, struct error *error)
{
    const struct data_type *column = &root->children[index];
    const struct value *value = parquet_reader_value(reader, row, index, error);
    if (!value)
        return false;
    if (value_is_null(value))
        return true;
    json_t *action = parse_action(value, column);
    drop_nulls(action, column);
    if (json_array_append_new(actions, json_pack("{s:o}", column->name.data, action)) != 0)
        return error_data(error, "an action %s is damaged", column->name.data);
    return true;
}

static bool read_rows(const struct parquet_file *file, enum checkpoint_column first, bool is_typed,
                      json_t *actions, struct error *error)
{
    if (file->rows > file->size * 8)
        return error_data(error, "the checkpoint claims more rows than it can hold");
    struct arena arena = {0};
    struct time_style style = {0};
    struct data_type root = delta_checkpoint_layout(CHECKPOINT_SIDECAR, &arena);
    if (is_typed)
        ask_for_typed_statistics(&root, file, &arena);
    struct parquet_reader *reader = parquet_reader_open(file, &root, &style);
    bool read = true;
    for (uint64_t row = 0; read && row < file->rows; row++)
        for (size_t i = first; read && i < root.count; i++)
            read = read_action(reader, row, &root, i, actions, error);
    parquet_reader_close(reader);
    arena_release(&arena);
    return read;
}

/* A typed bound may be one that we refuse, such as a very old time. No row depends on it, so the
 * checkpoint is then read without any. */
static bool read_parquet(const struct parquet_file *file, enum checkpoint_column first,
                         json_t *actions, struct error *error)
{
    json_t *found = json_array();
    bool is_read = read_rows(file, first, true, found, error);
    if (!is_read) {
        json_array_clear(found);
        is_read = read_rows(file, first, false, found, error);
    }
    json_array_extend(actions, found);
    json_decref(found);
    return is_read;
}

/* Of a Parquet file, only the columns from `first` on are read. */
static bool read_file(const char *path, enum checkpoint_column first, json_t *actions,
                      struct error *error)
{
    if (slice_ends_with(slice_of(path), SLICE(".json"))) {
        struct buffer text = {0};
        bool read = storage_read_all(path, &text, NULL, error) &&
                    delta_log_parse(buffer_slice(&text), path, "checkpoint", actions, error);
        buffer_release(&text);
        return read;
    }
    struct parquet_file file;
    bool read = parquet_file_open(&file, path, error) && read_parquet(&file, first, actions, error);
    parquet_file_close(&file);
    if (!read)
        return error_prefix(error, "%s: ", path);
    return true;
}

/* A sidecar is always in the table's own folder of them, so only the end of its path counts. */
static bool list_sidecars(const json_t *actions, struct text_list *names, struct arena *arena,
                          struct error *error)
{
    struct buffer path = {0};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < json_array_size(actions); i++) {
        const json_t *sidecar = json_object_get(json_array_get(actions, i), "sidecar");
        if (!sidecar || json_is_null(sidecar))
            continue;
        path.size = 0;
        url_add_unescaped(&path, tree_text_at(sidecar, "path"));
        const char *text = buffer_text(&path);
        struct slice name = path_name(slice_of(text));
        is_valid = name.size && strlen(text) == path.size;
        arena_append(arena, names, arena_copy(arena, name));
    }
    buffer_release(&path);
    if (!is_valid)
        return error_data(error, "the checkpoint is damaged: a sidecar has no valid path");
    return true;
}

static bool read_sidecars(const char *folder, json_t *actions, struct error *error)
{
    struct arena arena = {0};
    struct text_list names = {0};
    struct buffer path = {0};
    bool read = list_sidecars(actions, &names, &arena, error);
    for (size_t i = 0; read && i < names.count; i++) {
        delta_log_path(&path, folder, DELTA_SIDECARS);
        buffer_add(&path, names.items[i]);
        read = read_file(buffer_text(&path), CHECKPOINT_ADD, actions, error);
        if (!read)
            error_write_prefix(error, "the checkpoint needs a sidecar that cannot be read: ");
    }
    buffer_release(&path);
    arena_release(&arena);
    return read;
}

static bool check_description(const struct delta_entry *entry, const json_t *actions,
                              struct error *error)
{
    const json_t *description = delta_log_action(actions, "checkpointMetadata");
    if (!description && (entry->has_uuid || delta_log_action(actions, "sidecar")))
        return error_data(error, "the checkpoint is damaged: it has no checkpointMetadata");
    if (description && tree_integer_at(description, "version", -1) != entry->version)
        return error_data(error, "the checkpoint is damaged: it is of another version");
    struct slice stated = tree_text_at(json_object_get(description, "tags"), "numOfAddFiles");
    long long files = 0;
    for (size_t i = 0; stated.size && i < json_array_size(actions); i++)
        files += json_is_object(json_object_get(json_array_get(actions, i), "add"));
    if (stated.size && files != strtoll(stated.data, NULL, 10))
        return error_data(error, "the checkpoint is damaged: it has %lld files, and says %s", files,
                          phrase_quoted(stated).text);
    return true;
}

bool delta_checkpoint_read(const char *folder, const struct delta_entry *first, json_t *actions,
                           struct error *error)
{
    struct buffer path = {0};
    bool read = true;
    for (size_t i = 0; read && i < first->parts; i++)
        read = read_file(delta_log_path(&path, folder, first[i].name), CHECKPOINT_PROTOCOL, actions,
                         error);
    if (read &&
        !(read_sidecars(folder, actions, error) && check_description(first, actions, error)))
        read = error_prefix(error, "%s: ", path.data);
    buffer_release(&path);
    return read;
}

bool delta_checkpoint_list_sidecars(const char *folder, const struct delta_entry *entry,
                                    struct text_list *names, struct arena *arena,
                                    struct error *error)
{
    struct buffer path = {0};
    json_t *actions = json_array();
    delta_log_path(&path, folder, entry->name);
    bool listed = read_file(path.data, CHECKPOINT_SIDECAR, actions, error);
    if (listed && !list_sidecars(actions, names, arena, error))
        listed = error_prefix(error, "%s: ", path.data);
    json_decref(actions);
    buffer_release(&path);
    return listed;
}
