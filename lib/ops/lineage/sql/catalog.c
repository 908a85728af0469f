#include "ops/lineage/sql/catalog.h"

#include "trace/event.h"

struct sql_table *sql_catalog_table(struct sql_catalog *catalog, struct slice name)
{
    struct map_key key = map_key_of(name);
    struct sql_table *table = map_find(&catalog->tables, &key);
    return table ? table : map_add_copy(&catalog->tables, key, sizeof *table);
}

struct sql_table *sql_catalog_table_at(struct sql_catalog *catalog, const json_t *range)
{
    return sql_catalog_table(catalog, sql_relation_name(&catalog->arena, range));
}

struct sql_source *sql_catalog_source(struct sql_catalog *catalog, struct slice file,
                                      struct slice identity, struct slice model)
{
    struct arena *arena = &catalog->arena;
    struct sql_source *source = arena_alloc(arena, sizeof *source);
    *source = (struct sql_source){.file = arena_copy(arena, file).data,
                                  .identity = arena_copy(arena, identity).data,
                                  .model = arena_copy(arena, model)};
    return source;
}

void sql_statements_add(struct sql_statements *list, struct sql_statement *statement)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = statement;
}

/* What the tree can be made from again. */
static struct slice text_to_keep(struct arena *arena, const struct sql_statement *draft)
{
    if (!draft->tree)
        return SLICE("");
    if (!draft->is_translated)
        return arena_copy(arena, draft->text);
    struct buffer json = {0};
    tree_write(&json, draft->tree);
    struct slice text = arena_copy(arena, buffer_slice(&json));
    buffer_release(&json);
    return text;
}

void sql_catalog_add(struct sql_catalog *catalog, struct sql_statement draft, bool defines)
{
    struct sql_statement *statement = arena_alloc(&catalog->arena, sizeof *statement);
    *statement = draft;
    statement->index = catalog->statements.count;
    statement->text = text_to_keep(&catalog->arena, &draft);
    statement->tree = NULL;
    json_decref(draft.tree);
    if (draft.failure)
        statement->failure = arena_copy(&catalog->arena, slice_of(draft.failure)).data;
    if (defines) {
        statement->earlier = draft.target->definition;
        draft.target->definition = statement;
    }
    sql_statements_add(&catalog->statements, statement);
}

/* The nearest definition above the reader in its own file, or else what all of them agree on. */
static struct text_list defined_columns(struct sql_catalog *catalog, const struct sql_table *table,
                                        const struct sql_statement *reader)
{
    struct sql_statement *own = table->definition;
    while (own && (own->source != reader->source || own->index >= reader->index))
        own = own->earlier;
    struct sql_statement *first = own ? own : table->definition;
    bool agreed = first;
    for (struct sql_statement *each = first; each; each = own ? NULL : each->earlier) {
        if (each->progress == SQL_WAITING)
            sql_statements_add(&catalog->agenda, each);
        agreed &= each->progress == SQL_DONE && text_list_equal(each->columns, first->columns);
    }
    return agreed ? first->columns : (struct text_list){0};
}

struct text_list sql_catalog_columns(struct sql_catalog *catalog, const struct sql_table *table,
                                     const struct sql_statement *reader)
{
    static struct slice unknown = {EVERY_COLUMN, sizeof EVERY_COLUMN - 1};
    struct text_list columns =
        table->is_altered ? (struct text_list){0} : defined_columns(catalog, table, reader);
    if (table->declared.count && (!columns.count || text_list_find(columns, unknown) >= 0))
        return table->declared;
    return columns.count ? columns : (struct text_list){&unknown, 1};
}

void sql_catalog_release(struct sql_catalog *catalog)
{
    memory_free(catalog->statements.items);
    memory_free(catalog->agenda.items);
    map_release_items(&catalog->tables);
    arena_release(&catalog->arena);
}
