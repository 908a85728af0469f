#include "ops/lineage/dbt/tags.h"

#include "trace/event.h"

struct slice dbt_copy_name(struct arena *arena, struct slice name, bool lowers)
{
    char *copy = arena_alloc(arena, name.size + 1);
    for (size_t i = 0; i < name.size; i++)
        copy[i] = (char)(lowers ? ascii_lower(name.data[i]) : name.data[i]);
    return (struct slice){copy, name.size};
}

struct slice dbt_column_name(struct arena *arena, struct slice name, const json_t *column)
{
    if (name.size > 2 && *name.data == '"' && slice_ends_with(name, SLICE("\"")))
        return dbt_copy_name(arena, (struct slice){name.data + 1, name.size - 2}, false);
    return dbt_copy_name(arena, name, !json_is_true(json_object_get(column, "quote")));
}

static void add_tag(struct arena *arena, struct sql_tags *list, struct slice column,
                    struct slice tag)
{
    for (size_t i = 0; i < list->names.count; i++)
        if (slice_equal(list->columns.items[i], column) && slice_equal(list->names.items[i], tag))
            return;
    arena_append(arena, &list->columns, column);
    arena_append(arena, &list->names, arena_copy(arena, tag));
}

/* `tags` is a list, or one alone. */
static void add_tags(struct arena *arena, struct sql_tags *list, struct slice column,
                     const json_t *tags)
{
    const json_t *tag;
    EACH_NODE (tags, tag)
        add_tags(arena, list, column, tag);
    if (json_is_string(tags))
        add_tag(arena, list, column, tree_text(tags));
}

static void add_meta(struct arena *arena, struct sql_tags *list, struct slice column, json_t *meta)
{
    const json_t *value;
    EACH_MEMBER (meta, value)
        if (json_is_true(value) ||
            (json_is_string(value) && sql_word_in(tree_text(value), " true yes ")))
            add_tag(arena, list, column, MEMBER_NAME);
}

/* Depending on its version, dbt keeps these on the thing itself or under its config. */
static void add_all(struct arena *arena, struct sql_tags *tags, struct sql_tags *labels,
                    struct slice column, const json_t *described)
{
    add_tags(arena, tags, column, json_object_get(described, "tags"));
    add_tags(arena, tags, column, sql_field(described, "config", "tags"));
    add_meta(arena, labels, column, json_object_get(described, "meta"));
    add_meta(arena, labels, column, sql_field(described, "config", "meta"));
}

void dbt_read_tags(struct arena *arena, struct sql_table *table, const json_t *node)
{
    const json_t *column;
    EACH_MEMBER (json_object_get(node, "columns"), column)
        add_all(arena, &table->tags, &table->labels, dbt_column_name(arena, MEMBER_NAME, column),
                column);
    add_all(arena, &table->labels, &table->labels, SLICE(EVERY_COLUMN), node);
}
