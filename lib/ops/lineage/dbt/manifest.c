#include "ops/lineage/dbt/manifest.h"

#include <strings.h>
#include <unistd.h>

#include "base/text/path.h"
#include "ops/lineage/dbt/hooks.h"
#include "ops/lineage/dbt/tags.h"

struct project {
    struct sql_reader *reader;
    json_t *manifest, *catalog;
    bool folds_up; /* The warehouse keeps unquoted names in upper case, and the parser in lower. */
    bool lacks_dialect; /* sqlglot is missing, or does not know the adapter. */
    json_t *names;      /* In another dialect: the name in lineage of each `relation_name`. */
};

bool dbt_is_json(struct slice text)
{
    text = slice_trim(text);
    if (!slice_starts_with(text, SLICE("{")))
        return false;
    text = slice_trim(slice_from(text, 1));
    return slice_starts_with(text, SLICE("\"")) || slice_starts_with(text, SLICE("}"));
}

/* `kind` is manifest or catalog. NULL on failure. */
static json_t *parse_artifact(const char *path, struct slice text, const char *kind,
                              struct error *error)
{
    json_error_t failure;
    json_t *tree =
        json_loadb(text.data, text.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &failure);
    if (!tree) {
        error_write(error, ERROR_DATA, "%s:%d: bad JSON: %s", path, failure.line, failure.text);
        return NULL;
    }
    if (json_is_object(json_object_get(tree, "nodes")) &&
        strstr(tree_text_at(json_object_get(tree, "metadata"), "dbt_schema_version").data, kind))
        return tree;
    error_write(error, ERROR_DATA, "%s: this is not a dbt %s; dbt writes that to target/%s.json",
                path, kind, kind);
    json_decref(tree);
    return NULL;
}

static bool load_catalog(struct project *project, const char *manifest_path, const char *path,
                         struct error *error)
{
    struct buffer beside = {0}, text = {0};
    buffer_printf(&beside, "%.*scatalog.json", SLICE_ARGS(path_folder(slice_of(manifest_path))));
    if (!path && strcmp(manifest_path, "-") != 0 && access(buffer_text(&beside), F_OK) == 0)
        path = buffer_text(&beside);
    if (path && sql_reader_load(project->reader, path, NULL, &text, error))
        project->catalog = parse_artifact(path, buffer_slice(&text), "catalog", error);
    bool loaded = !path || project->catalog;
    buffer_release(&beside);
    buffer_release(&text);
    return loaded;
}

/* As compiled code refers to it. An ephemeral model is named as it would be if it were built. */
static struct sql_table *table_of(const struct project *project, const json_t *node)
{
    struct sql_catalog *catalog = project->reader->catalog;
    struct slice spelling = tree_text_at(node, "relation_name");
    struct slice name = project->reader->dialect
                            ? tree_text(json_object_get(project->names, spelling.data))
                            : sql_parse_relation_name(&catalog->arena, spelling);
    if (name.data)
        return sql_catalog_table(catalog, name);
    const char *last = "name";
    if (json_object_get(node, "alias"))
        last = "alias";
    else if (json_object_get(node, "identifier"))
        last = "identifier";
    json_t *range = json_pack("{s:O*,s:O*,s:O*}", "catalogname", json_object_get(node, "database"),
                              "schemaname", json_object_get(node, "schema"), "relname",
                              json_object_get(node, last));
    struct sql_table *table = sql_catalog_table_at(catalog, range);
    json_decref(range);
    return table;
}

static bool learn_names(struct project *project, const char *list, struct error *error)
{
    struct sql_reader *reader = project->reader;
    const json_t *node;
    if (!reader->dialect)
        return true;
    EACH_MEMBER (json_object_get(project->manifest, list), node) {
        struct slice spelling = tree_text_at(node, "relation_name"), name;
        if (!spelling.size)
            continue;
        if (!sql_dialect_relation_name(reader->dialect, &reader->catalog->arena, spelling, &name,
                                       error))
            return false;
        if (name.data)
            json_object_set_new(project->names, spelling.data, tree_of_text(name));
    }
    return true;
}

static bool has_lower_case(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if (is_letter(name.data[i]) && ascii_lower(name.data[i]) == name.data[i])
            return true;
    return false;
}

/* Whether a name in the catalog is in lower case in the trees of the queries. */
static bool is_lowered(const struct project *project, struct slice name)
{
    const struct sql_dialect *dialect = project->reader->dialect;
    if (dialect && dialect->ignores_case)
        return true;
    return (dialect ? dialect->folds_up : project->folds_up) && !has_lower_case(name);
}

static double index_of(const json_t *column)
{
    return json_number_value(json_object_get(column, "index"));
}

/* BigQuery's catalog lists the members of a struct too, as in address.city. */
static bool is_member(const json_t *columns, struct slice name)
{
    const char *dot = memchr(name.data, '.', name.size);
    return dot && json_object_getn(columns, name.data, (size_t)(dot - name.data));
}

static void declare_columns(const struct project *project, struct sql_table *table, json_t *columns)
{
    struct arena *arena = &project->reader->catalog->arena;
    struct text_list *names = &table->declared;
    double *indexes = memory_zeroed(json_object_size(columns) + 1, sizeof *indexes);
    const json_t *column;
    *names = (struct text_list){0};
    EACH_MEMBER (columns, column) {
        if (is_member(columns, MEMBER_NAME))
            continue;
        struct slice name = dbt_copy_name(arena, MEMBER_NAME, is_lowered(project, MEMBER_NAME));
        size_t at = names->count;
        arena_append(arena, names, name);
        for (; at && indexes[at - 1] > index_of(column); at--) {
            indexes[at] = indexes[at - 1];
            names->items[at] = names->items[at - 1];
        }
        indexes[at] = index_of(column);
        names->items[at] = name;
    }
    memory_free(indexes);
}

/* A column that the catalog lacks is left out wherever a star is expanded. */
static void check_catalog(const struct project *project, const struct sql_table *table,
                          const json_t *node)
{
    const json_t *column;
    EACH_MEMBER (json_object_get(node, "columns"), column) {
        struct slice name = dbt_column_name(&project->reader->catalog->arena, MEMBER_NAME, column);
        if (slice_count(name, '.') || shape_find_column(table->declared, name) != NAME_ABSENT)
            continue;
        context_warn(
            project->reader->context,
            "the catalog has no column %s in %.*s, so stars leave it out; if it is new, run "
            "`dbt docs generate`",
            phrase_quoted(name).text, SLICE_ARGS(table->name.bytes));
        return;
    }
}

static struct text_list dependencies_of(const struct project *project, const json_t *node)
{
    struct sql_catalog *catalog = project->reader->catalog;
    struct text_list tables = {0};
    const json_t *id;
    EACH_NODE (sql_field(node, "depends_on", "nodes"), id) {
        const char *key = json_is_string(id) ? json_string_value(id) : "";
        const json_t *other = sql_field(project->manifest, "nodes", key);
        if (!other)
            other = sql_field(project->manifest, "sources", key);
        if (other)
            arena_append(&catalog->arena, &tables, table_of(project, other)->name.bytes);
    }
    return tables;
}

/* dbt pastes such a model into its readers. Taking it as a dataset instead keeps its tags. */
static void note_ephemeral(struct sql_reader *reader, struct sql_table *table, const json_t *node)
{
    struct sql_catalog *catalog = reader->catalog;
    static const char *const fields[] = {"name", "alias"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct buffer cte = {0};
        buffer_printf(&cte, "__dbt__cte__%s", tree_text_at(node, fields[i]).data);
        struct slice name = reader->dialect
                                ? dbt_copy_name(&catalog->arena, buffer_slice(&cte), true)
                                : sql_parse_relation_name(&catalog->arena, buffer_slice(&cte));
        if (reader->dialect) /* It may be one that keeps the case of names. */
            sql_catalog_table(catalog, buffer_slice(&cte))->stands_for = table;
        if (name.data)
            sql_catalog_table(catalog, name)->stands_for = table;
        buffer_release(&cte);
    }
}

/* The query with the columns that dbt adds to a snapshot. Its lines keep their numbers. */
static void write_snapshot(struct buffer *out, const json_t *config, struct slice code)
{
    static const char *const times[] = {"dbt_updated_at", "dbt_valid_from", "dbt_valid_to"};
    const json_t *keys = json_object_get(config, "unique_key"),
                 *names = json_object_get(config, "snapshot_meta_column_names"), *key;
    const char *time = json_string_value(json_object_get(config, "updated_at"));
    const char *name = json_string_value(json_object_get(names, "dbt_scd_id"));
    buffer_printf(out, "select *, md5(concat(%s", time ? time : "now()");
    if (json_is_string(keys))
        buffer_printf(out, ", %s", json_string_value(keys));
    EACH_NODE (keys, key)
        buffer_printf(out, ", %s", json_is_string(key) ? json_string_value(key) : "null");
    buffer_printf(out, ")) as %s", name ? name : "dbt_scd_id");
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        name = json_string_value(json_object_get(names, times[i]));
        buffer_printf(out, ", %s as %s", time ? time : "now()", name ? name : times[i]);
    }
    buffer_add(out, SLICE(" from ("));
    buffer_add(out, code);
    buffer_add(out, SLICE("\n) as snapshot"));
}

/* Its data is NULL if there is none. Before dbt 1.3 it had another name. */
static struct slice code_of(const json_t *node)
{
    struct slice code = tree_text(json_object_get(node, "compiled_code"));
    return code.data ? code : tree_text(json_object_get(node, "compiled_sql"));
}

static bool read_code(struct sql_reader *reader, const json_t *node, struct sql_statement statement,
                      struct error *error)
{
    struct slice code = code_of(node);
    if (!code.data) {
        error_write(error, ERROR_DATA,
                    "the manifest has no compiled code for it; run `dbt compile`");
        return sql_reader_refuse(reader, statement, error);
    }
    const json_t *config = json_object_get(node, "config");
    struct buffer query = {0};
    /* dbt runs the header first, and it may put what it selects into a variable or a function. */
    struct slice header = tree_text_at(config, "sql_header");
    if (reader->dialect && strcasestr(header.data, "select"))
        buffer_printf(&query, "%s\n;", header.data);
    if (sql_field_is(node, "resource_type", "snapshot"))
        write_snapshot(&query, config, code);
    else
        buffer_add(&query, code);
    bool taken = sql_reader_take(reader, statement.source, buffer_slice(&query), error);
    buffer_release(&query);
    return taken;
}

static bool has_query(const json_t *node)
{
    return sql_word_in(tree_text_at(node, "resource_type"), " model snapshot ");
}

/* dbt inserts or merges such a node's rows, so they take the types that the table has already. */
static bool adds_to_its_table(const json_t *node)
{
    return sql_field_is(node, "resource_type", "snapshot") ||
           sql_field_is(json_object_get(node, "config"), "materialized", "incremental");
}

static struct sql_statement statement_of(const struct project *project, struct slice id,
                                         const json_t *node, struct sql_table *table)
{
    struct slice file = tree_text_at(node, "original_file_path");
    struct sql_source *source = sql_catalog_source(project->reader->catalog, file.size ? file : id,
                                                   id, table ? table->name.bytes : id);
    source->is_model = table != NULL;
    source->may_rename_members =
        project->lacks_dialect || (project->reader->dialect && adds_to_its_table(node));
    source->depends_on = dependencies_of(project, node);
    return (struct sql_statement){.source = source, .text = SLICE(""), .line = 1, .target = table};
}

static bool read_node(struct project *project, struct slice id, const json_t *node,
                      const json_t *described, struct error *error)
{
    struct sql_reader *reader = project->reader;
    struct sql_catalog *catalog = reader->catalog;
    struct sql_table *table = table_of(project, node);
    if (described)
        declare_columns(project, table, json_object_get(described, "columns"));
    if (table->declared.count && !has_query(node))
        check_catalog(project, table, node);
    dbt_read_tags(&catalog->arena, table, node);
    if (sql_field_is(json_object_get(node, "config"), "materialized", "ephemeral"))
        note_ephemeral(reader, table, node);
    struct sql_statement statement = statement_of(project, id, node, table);
    if (!dbt_read_hooks(reader, project->manifest, node, statement, error))
        return false;
    if (sql_field_is(node, "language", "python")) {
        statement.failure = "it is a Python model";
        context_warn(reader->context, "%s: lineage is broken: %s", statement.source->file,
                     statement.failure);
    } else if (has_query(node)) {
        return read_code(reader, node, statement, error);
    }
    reader->context->stats.records++;
    sql_catalog_add(catalog, statement, true);
    return true;
}

static bool read_nodes(struct project *project, const char *list, struct error *error)
{
    const json_t *node;
    EACH_MEMBER (json_object_get(project->manifest, list), node) {
        struct slice type = tree_text_at(node, "resource_type");
        if (sql_word_in(type, " operation ") &&
            !dbt_read_operation(project->reader, project->manifest, node,
                                statement_of(project, MEMBER_NAME, node, NULL), error))
            return false;
        if (!has_query(node) && !sql_word_in(type, " seed source "))
            continue;
        const json_t *described = SAME_MEMBER_OF(json_object_get(project->catalog, list));
        if (!read_node(project, MEMBER_NAME, node, described, error))
            return false;
    }
    return true;
}

/* Says it once, instead of for every model. */
static bool check_compiled(const struct project *project, const char *path, struct error *error)
{
    const json_t *node;
    bool has_models = false;
    EACH_MEMBER (json_object_get(project->manifest, "nodes"), node) {
        if (code_of(node).data)
            return true;
        has_models |= has_query(node);
    }
    if (has_models)
        return error_data(error, "%s: the manifest has no compiled code; run `dbt compile`", path);
    return true;
}

static bool read_project(struct project *project, struct error *error)
{
    return learn_names(project, "sources", error) && learn_names(project, "nodes", error) &&
           read_nodes(project, "sources", error) && read_nodes(project, "nodes", error);
}

/* Without sqlglot, PostgreSQL's parser still reads many of another engine's models, and refuses
 * the rest. */
static bool read_in_dialect(struct project *project, const char *path, const char *adapter,
                            struct error *error)
{
    struct sql_reader *reader = project->reader;
    struct sql_dialect dialect = {0};
    struct error failure = {0};
    if (sql_dialect_open(&dialect, adapter, &failure))
        reader->dialect = &dialect;
    else
        context_warn(reader->context, "%s is read as PostgreSQL's SQL, since %s", path,
                     failure.message);
    project->lacks_dialect = !reader->dialect;
    bool taken = read_project(project, error);
    reader->dialect = NULL;
    sql_dialect_close(&dialect);
    return taken;
}

bool dbt_read(struct sql_reader *reader, const char *path, struct slice text,
              const char *catalog_path, bool has_dialect, struct error *error)
{
    struct project project = {.reader = reader,
                              .manifest = parse_artifact(path, text, "manifest", error),
                              .names = json_object()};
    const char *adapter =
        tree_text_at(json_object_get(project.manifest, "metadata"), "adapter_type").data;
    project.folds_up = strcmp(adapter, "snowflake") == 0;
    bool taken = project.manifest && check_compiled(&project, path, error) &&
                 load_catalog(&project, path, catalog_path, error);
    if (taken && !has_dialect && *adapter && !sql_dialect_is_native(adapter))
        taken = read_in_dialect(&project, path, adapter, error);
    else if (taken)
        taken = read_project(&project, error);
    json_decref(project.manifest);
    json_decref(project.catalog);
    json_decref(project.names);
    return taken;
}
