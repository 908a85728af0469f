#include "lake/schema.h"

#include "base/containers/map.h"
#include "base/text/nearest.h"
#include "base/text/utf8.h"

int table_schema_find(const struct table_schema *schema, const char *option, struct slice name,
                      struct error *error)
{
    const struct data_type *root = &schema->root, *column = type_child(root, name);
    if (column)
        return (int)(column - root->children);
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < root->count; i++)
        nearest_offer(&nearest, root->children[i].name);
    error_write(error, ERROR_DATA, "%s: the table has no column %s%s", option,
                phrase_quoted(name).text, nearest_advice(&nearest).text);
    return -1;
}

bool table_schema_lay_out(struct table_schema *schema, const char *option, struct error *error)
{
    for (size_t i = 0; i < schema->partitions.count; i++) {
        int index = table_schema_find(schema, option, schema->partitions.items[i], error);
        if (index < 0)
            return false;
        struct data_type *column = &schema->root.children[index];
        if (type_is_nested(column) || column->kind == TYPE_JSON || column->kind == TYPE_VOID)
            return error_data(error, "%s: %s has the type %s, which cannot name a partition",
                              option, phrase_quoted(column->name).text,
                              type_kind_name(column->kind));
        column->is_omitted = true;
        schema->partitions.items[i] = column->name;
        if (text_list_find(schema->partitions, column->name) < (int)i)
            return error_data(error, "%s: %s is named twice", option,
                              phrase_quoted(column->name).text);
    }
    type_lay_out(&schema->root);
    return true;
}

struct table_schema table_schema_copy(const struct table_schema *schema, struct arena *arena)
{
    struct table_schema copy = {.root.kind = TYPE_STRUCT, .copied_count = schema->root.count};
    for (size_t i = 0; i < schema->root.count; i++)
        *type_add_child(&copy.root, arena) = schema->root.children[i];
    for (size_t i = 0; i < schema->partitions.count; i++)
        arena_append(arena, &copy.partitions, schema->partitions.items[i]);
    return copy;
}

/* Adds a column's name to the set `names`. False if it was there, in this case or another. */
static bool add_name(struct map *names, struct slice name)
{
    struct buffer folded = {0};
    utf8_add_in_case(&folded, name, CASE_FOLDED);
    struct map_key key = map_key_of(buffer_slice(&folded));
    bool is_new = !map_find(names, &key);
    if (is_new)
        map_add_copy(names, key, sizeof key);
    buffer_release(&folded);
    return is_new;
}

static bool check_name(struct map *names, struct slice name, struct error *error)
{
    if (!utf8_valid(name))
        return error_data(error, "the name %s is not UTF-8", phrase_quoted(name).text);
    if (!add_name(names, name))
        return error_data(error,
                          "more than one column is called %s, since case does not count in a table",
                          phrase_quoted(name).text);
    return true;
}

/* The children before `first_new` are in the table already, and are taken as they are. */
static bool check_children(const struct data_type *type, bool is_root, size_t first_new,
                           struct error *error)
{
    struct map names = {0};
    bool valid = true;
    for (size_t i = 0; i < first_new; i++)
        add_name(&names, type->children[i].name);
    for (size_t i = first_new; valid && i < type->count; i++) {
        const struct data_type *child = &type->children[i];
        if (child->kind == TYPE_JSON && !is_root)
            valid = error_data(error, "only a whole column can have the type json");
        else if (type->kind == TYPE_STRUCT)
            valid = check_name(&names, child->name, error);
        valid = valid && check_children(child, false, 0, error);
    }
    map_release_items(&names);
    return valid;
}

bool table_schema_settle(struct table_schema *schema, struct error *error)
{
    if (!check_children(&schema->root, true, schema->copied_count, error) ||
        !table_schema_lay_out(schema, "--partition-by", error))
        return false;
    if (!schema->root.leaf_count)
        return error_data(error, "a table needs a column that is not in --partition-by");
    return true;
}

bool table_schema_agrees(const struct data_type *ours, const struct data_type *theirs,
                         struct error *error)
{
    struct buffer our_text = {0}, their_text = {0};
    type_write(&our_text, ours);
    type_write(&their_text, theirs);
    if (theirs->is_required && !ours->is_required)
        buffer_add(&their_text, SLICE(" not null"));
    bool same = slice_equal(buffer_slice(&our_text), buffer_slice(&their_text));
    if (!same)
        error_write(error, ERROR_DATA, "the table's column %s is %.300s, not %.300s",
                    phrase_quoted(theirs->name).text, buffer_text(&their_text),
                    buffer_text(&our_text));
    buffer_release(&our_text);
    buffer_release(&their_text);
    return same;
}

bool table_schema_is_same(const struct table_schema *a, const struct table_schema *b)
{
    struct buffer a_text = {0}, b_text = {0};
    type_write_children(&a_text, &a->root);
    type_write_children(&b_text, &b->root);
    bool is_same = slice_equal(buffer_slice(&a_text), buffer_slice(&b_text));
    buffer_release(&a_text);
    buffer_release(&b_text);
    return is_same && text_list_equal(a->partitions, b->partitions);
}

const struct data_type *table_schema_counterpart(const struct table_schema *schema,
                                                 const struct data_type *column)
{
    const struct data_type *in_other_case = NULL;
    for (size_t i = 0; i < schema->root.count; i++) {
        const struct data_type *other = &schema->root.children[i];
        struct slice name = type_stored_name(other);
        if (column->is_found_by_id && other->is_found_by_id) {
            if (other->id == column->id)
                return other;
        } else if (slice_equal(name, type_stored_name(column))) {
            return other;
        } else if (utf8_equal_ignoring_case(name, type_stored_name(column))) {
            in_other_case = other;
        }
    }
    return in_other_case;
}

/* A field that is really new has an id that none has had. */
static bool revives(const struct table_schema *before, const struct data_type *parent,
                    const struct data_type *field, size_t index)
{
    const struct data_type *former =
        parent->kind == TYPE_STRUCT
            ? table_schema_counterpart(&(struct table_schema){.root = *parent}, field)
            : &parent->children[index];
    if (!former)
        return field->id <= before->last_id;
    for (size_t i = 0; former->kind == field->kind && i < field->count; i++)
        if (revives(before, former, &field->children[i], i))
            return true;
    return false;
}

bool table_schema_revives(const struct table_schema *before, const struct data_type *column)
{
    return before->last_id && revives(before, &before->root, column, 0);
}

static void name_storage(const struct data_type *type, struct buffer *out)
{
    if (type->is_found_by_id)
        buffer_printf(out, " #%d", type->id);
    else
        buffer_printf(out, " %zu:%.*s", type_stored_name(type).size,
                      SLICE_ARGS(type_stored_name(type)));
    for (size_t i = 0; i < type->count; i++)
        name_storage(&type->children[i], out);
}

void table_schema_name_column(const struct data_type *column, struct buffer *out)
{
    type_write(out, column);
    name_storage(column, out);
}

void table_schema_map_kinds(struct data_type *type, enum type_kind (*map)(enum type_kind kind))
{
    type->kind = map(type->kind);
    for (size_t i = 0; i < type->count; i++)
        table_schema_map_kinds(&type->children[i], map);
}

bool table_schema_has_kind(const struct data_type *type, enum type_kind kind)
{
    for (size_t i = 0; i < type->count; i++)
        if (table_schema_has_kind(&type->children[i], kind))
            return true;
    return type->kind == kind;
}

bool table_schema_fits(const struct table_schema *ours, const struct table_schema *theirs,
                       bool adds_columns, struct error *error)
{
    if (!text_list_equal(ours->partitions, theirs->partitions))
        return error_data(error, "the table now has other partition columns");
    for (size_t i = 0; i < theirs->root.count; i++) {
        const struct data_type *column = &theirs->root.children[i];
        const struct data_type *our = type_child(&ours->root, column->name);
        if (our && !table_schema_agrees(our, column, error))
            return false;
        if (!our && column->is_required)
            return error_data(error, "the table's column %s may not be null",
                              phrase_quoted(column->name).text);
    }
    for (size_t i = 0; !adds_columns && i < ours->root.count; i++)
        if (!type_child(&theirs->root, ours->root.children[i].name))
            return error_data(error, "the table has no column %s",
                              phrase_quoted(ours->root.children[i].name).text);
    return true;
}

bool table_schema_holds_all(const struct table_schema *ours, const struct table_schema *theirs,
                            struct error *error)
{
    for (size_t i = 0; i < theirs->root.count; i++)
        if (!type_child(&ours->root, theirs->root.children[i].name))
            return error_data(error,
                              "nothing was written, because another writer added the column %s "
                              "meanwhile; run this again",
                              phrase_quoted(theirs->root.children[i].name).text);
    return true;
}
