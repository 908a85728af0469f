#include "ops/table/columns/declaration.h"

#include "base/text/utf8.h"
#include "lake/table_format.h"
#include "lake/types/widening.h"

bool table_declaration_parse(struct table_declaration *self, const struct table_config *config,
                             struct arena *arena, struct error *error)
{
    *self = (struct table_declaration){.config = config};
    if (config->overwrites_schema && config->replace_where)
        return error_usage(error, "--overwrite-schema replaces every row, so it cannot go with "
                                  "--replace-where; etable alter changes columns and keeps rows");
    if (!config->schema)
        return true;
    struct slice text = slice_of(config->schema);
    self->types_text = slice_equal_ignoring_case(slice_trim(text), SLICE("auto"));
    if (!self->types_text && !type_parse_children(text, &self->columns, arena, error))
        return error_prefix(error, "--schema: ");
    return true;
}

bool table_declaration_check(const struct table_declaration *self, struct reporter *reporter,
                             struct error *error)
{
    const struct table_snapshot *snapshot = self->snapshot;
    if (!self->config->overwrites_schema || snapshot->version < 0)
        return true;
    if (!snapshot->format->columns.can_replace_schema)
        return error_data(error,
                          "%s: etable cannot overwrite the schema of a table of the format %s",
                          snapshot->folder, snapshot->format->name);
    struct arena arena = {0};
    bool is_partitioned = table_snapshot_facts(snapshot, &arena).partitions.count > 0;
    arena_release(&arena);
    if (is_partitioned && !self->config->partitions.count)
        reporter_warn(reporter,
                      "%s: the table will no longer be partitioned, since --overwrite-schema has "
                      "no --partition-by",
                      snapshot->folder);
    return true;
}

static bool keeps_columns(const struct table_declaration *self)
{
    return self->snapshot->version >= 0 && !self->config->overwrites_schema;
}

bool table_declaration_takes_all(const struct table_declaration *self)
{
    return !keeps_columns(self) && !self->columns.count;
}

static bool declare_columns(const struct table_declaration *self, struct table_schema *schema,
                            struct arena *arena, struct error *error)
{
    struct data_type declared = type_copy(&self->columns, arena);
    if (self->snapshot->format->columns.stored_kind)
        table_schema_map_kinds(&declared, self->snapshot->format->columns.stored_kind);
    for (const struct data_type *column = declared.children;
         column < declared.children + declared.count; column++) {
        const struct data_type *stored =
            keeps_columns(self) ? type_child(&self->snapshot->schema.root, column->name) : NULL;
        if (!stored && keeps_columns(self) && !self->config->adds_columns)
            return error_data(error, "the table has no column %s; --add-columns adds it",
                              phrase_quoted(column->name).text);
        if (!stored && keeps_columns(self) && column->is_required)
            return error_data(error, "the new column %s would be null in the rows that are there",
                              phrase_quoted(column->name).text);
        if (!stored)
            *type_add_child(&schema->root, arena) = *column;
        else if (!table_schema_agrees(column, stored, error))
            return error_prefix(error, "a type is changed only by etable alter --type, or by "
                                       "replace --overwrite-schema: ");
    }
    return true;
}

static bool declare_partitions(const struct table_declaration *self, struct table_schema *schema,
                               struct arena *arena, struct error *error)
{
    struct text_list wanted = self->config->partitions, *stored = &schema->partitions;
    if (self->snapshot->format->files.open_partitioner) /* The format reads the option. */
        return true;
    for (size_t i = 0; !keeps_columns(self) && i < wanted.count; i++)
        arena_append(arena, stored, wanted.items[i]);
    bool same = wanted.count == stored->count;
    for (size_t i = 0; same && i < wanted.count; i++)
        same = utf8_equal_ignoring_case(wanted.items[i], stored->items[i]);
    if (!same && wanted.items)
        return error_data(
            error, "--partition-by: the table has other partition columns, which etable info "
                   "shows; only replace --overwrite-schema changes them");
    return true;
}

bool table_declare(const struct table_declaration *self, struct table_schema *schema,
                   struct arena *arena, struct error *error)
{
    *schema = (struct table_schema){.root.kind = TYPE_STRUCT};
    if (keeps_columns(self))
        *schema = table_schema_copy(&self->snapshot->schema, arena);
    if (!declare_columns(self, schema, arena, error))
        return error_prefix(error, "%s: --schema: ", self->snapshot->folder);
    if (!declare_partitions(self, schema, arena, error))
        return error_prefix(error, "%s: ", self->snapshot->folder);
    return true;
}

/* Appends it so that a shell takes it as one word. */
static void add_word(struct buffer *out, struct slice word)
{
    bool is_plain = word.size;
    for (size_t i = 0; i < word.size; i++)
        is_plain &= is_letter(word.data[i]) || is_digit(word.data[i]) ||
                    slice_count(SLICE("_-./:"), word.data[i]);
    buffer_repeat(out, '\'', !is_plain);
    for (size_t i = 0; i < word.size; i++)
        buffer_add(out, word.data[i] == '\'' ? SLICE("'\\''") : (struct slice){word.data + i, 1});
    buffer_repeat(out, '\'', !is_plain);
}

/* Without --rewrite, a narrower type than long would cost the table some of its readers. */
static void advise_type(const char *folder, const struct data_type *column, struct data_type wider,
                        struct error *error)
{
    struct buffer declared = {0}, command = {0};
    wider.name = column->name;
    type_write_children(&declared,
                        &(struct data_type){.kind = TYPE_STRUCT, .children = &wider, .count = 1});
    buffer_add(&command, SLICE("etable alter "));
    add_word(&command, slice_of(folder));
    buffer_add(&command, SLICE(" --type "));
    add_word(&command, buffer_slice(&declared));
    if (column->kind != TYPE_LONG)
        buffer_add(&command, SLICE(" --rewrite"));
    error_write_note(error, "to make room for it: %.600s", buffer_text(&command));
    buffer_release(&declared);
    buffer_release(&command);
}

void table_declaration_advise(const struct table_declaration *self,
                              const struct table_schema *schema, const struct value *row,
                              struct error *error)
{
    if (!self->snapshot->format->columns.altered_schema)
        return;
    for (size_t i = 0; i < schema->copied_count; i++) {
        struct data_type wider;
        if (type_to_make_room(&schema->root.children[i], &row[i], &wider)) {
            advise_type(self->snapshot->folder, &schema->root.children[i], wider, error);
            return;
        }
    }
}
