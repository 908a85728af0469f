/* What the SQL calls each source: a path that DuckDB reads as it stands, or a table's name. */
#include "base/text/path.h"
#include "input/files/expand.h"
#include "io/storage.h"
#include "lake/recognise.h"
#include "ops/metric/sql/statement.h"

bool statement_name_tables(struct statement *writer, struct text_list given, struct error *error)
{
    struct model *model = &writer->model;
    writer->tables = arena_zeroed(&model->arena, model->source_count * sizeof(void *));
    for (size_t i = 0; i < given.count; i++) {
        const char *name = given.items[i].data;
        const char *equals = model->source_names.count ? strchr(name, '=') : NULL;
        if (!equals && model->source_count > 1)
            return error_usage(error, "--table: the model has several sources, so say which one "
                                      "this is, as in --table SOURCE=NAME");
        int source = 0;
        if (equals)
            source = model_find(model->source_names, "source", slice_between(name, equals), error);
        if (source < 0)
            return error_prefix(error, "--table: ");
        writer->tables[source] = equals ? equals + 1 : name;
    }
    return true;
}

/* Quotes each part of a name such as shop.orders. */
static void write_dotted_name(struct buffer *out, const char *name)
{
    for (;;) {
        size_t size = strcspn(name, ".");
        sql_write_quoted(out, (struct slice){name, size}, '"');
        if (!name[size])
            return;
        buffer_add_byte(out, '.');
        name += size + 1;
    }
}

/* A folder whose files all have one ending becomes a glob of those. */
static bool write_glob(struct statement *writer, struct slice folder)
{
    struct file_list files = {0};
    struct error ignored;
    bool is_uniform = !table_is_at(folder.data) &&
                      file_list_expand(&files, (struct text_list){&folder, 1}, SLICE(""),
                                       writer->context->reporter, &ignored);
    const char *ending = is_uniform ? strrchr(files.items[0].path, '.') : NULL;
    is_uniform = ending && !strchr(ending, '/');
    for (size_t i = 0; is_uniform && i < files.count; i++)
        is_uniform = !files.items[i].table &&
                     slice_ends_with(slice_of(files.items[i].path), slice_of(ending));
    if (is_uniform) {
        struct buffer glob = {0};
        buffer_printf(&glob, "%s/**/*%s", folder.data, ending);
        sql_write_quoted(writer->out, buffer_slice(&glob), '"');
        buffer_release(&glob);
    }
    file_list_release(&files);
    return is_uniform;
}

/* A file's path is a name that DuckDB reads as it stands. */
void statement_write_relation(struct statement *writer, const struct model_source *source)
{
    const char *table = writer->tables[source->number];
    struct slice location = source->path;
    const char *given = model_path(&writer->model, location).data;
    struct buffer folder = {0};
    bool is_metadata = table_folder_of(given, &folder) != given;
    if (is_metadata)
        location = arena_copy(&writer->model.arena, buffer_slice(&folder));
    buffer_release(&folder);
    while (location.size > 1 && location.data[location.size - 1] == '/')
        location.size--;
    struct slice name = path_name(location);
    struct slice path = model_path(&writer->model, location);
    enum storage_kind kind = storage_kind_at(path.data);
    bool is_table = kind != STORAGE_ABSENT ? kind == STORAGE_FOLDER
                                           : !slice_count(name, '.') && !slice_count(location, '*');
    if (table)
        write_dotted_name(writer->out, table);
    else if (is_metadata)
        sql_write_quoted(writer->out, name, '"');
    else if (kind != STORAGE_FOLDER || !write_glob(writer, path))
        sql_write_quoted(writer->out, is_table ? name : path, '"');
}
