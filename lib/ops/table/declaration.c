#include "ops/table/declaration.h"

#include "base/text/utf8.h"

static bool declare_columns(const struct table_declaration *self, struct table_schema *schema,
                            struct arena *arena, struct error *error)
{
    for (const struct data_type *column = self->columns.children;
         column < self->columns.children + self->columns.count; column++) {
        const struct data_type *stored =
            self->snapshot->version >= 0 ? type_child(&self->snapshot->schema.root, column->name)
                                         : NULL;
        if (!stored && self->snapshot->version >= 0 && !self->config->adds_columns)
            return error_data(error, "the table has no column %s; --add-columns adds it",
                              phrase_quoted(column->name).text);
        if (!stored && self->snapshot->version >= 0 && column->is_required)
            return error_data(error, "the new column %s would be null in the rows that are there",
                              phrase_quoted(column->name).text);
        if (!stored)
            *type_add_child(&schema->root, arena) = *column;
        else if (!table_schema_agrees(column, stored, error))
            return error_prefix(error,
                                "a type cannot be changed, so pipe etable read into a new table: ");
    }
    return true;
}

static bool declare_partitions(const struct table_declaration *self, struct table_schema *schema,
                               struct arena *arena, struct error *error)
{
    struct text_list wanted = self->config->partitions, *stored = &schema->partitions;
    for (size_t i = 0; self->snapshot->version < 0 && i < wanted.count; i++)
        arena_append(arena, stored, wanted.items[i]);
    bool same = wanted.count == stored->count;
    for (size_t i = 0; same && i < wanted.count; i++)
        same = utf8_equal_ignoring_case(wanted.items[i], stored->items[i]);
    return same || !wanted.items ||
           error_data(error, "--partition-by: the table has other partition columns, which cannot "
                             "be changed; etable info shows them");
}

bool table_declare(const struct table_declaration *self, struct table_schema *schema,
                   struct arena *arena, struct error *error)
{
    *schema = table_schema_copy(&self->snapshot->schema, arena);
    if (!declare_columns(self, schema, arena, error))
        error_write_prefix(error, "--schema: ");
    else if (declare_partitions(self, schema, arena, error))
        return true;
    return error_prefix(error, "%s: ", self->snapshot->folder);
}
