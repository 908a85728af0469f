#include "lake/delta/schema.h"

#include "base/containers/map.h"
#include "base/nearest.h"
#include "base/utf8.h"

/* The metadata of a string column that holds JSON. */
#define JSON_MARK "etide.json"

struct reading {
    struct table_schema *schema;
    struct arena *arena;
    struct error *error;
};

static bool read_primitive(struct reading *reading, struct slice name, struct data_type *type)
{
    for (type->kind = 0; type->kind <= TYPE_VOID; type->kind++)
        if (type->kind != TYPE_DECIMAL && type->kind != TYPE_JSON &&
            slice_equal(name, slice_of(type_kind_name(type->kind))))
            return true;
    struct buffer text = {0};
    struct data_type parsed;
    buffer_printf(&text, "x %.*s", SLICE_ARGS(name));
    bool is_decimal =
        type_parse_children(buffer_slice(&text), &parsed, reading->arena, reading->error) &&
        parsed.children->kind == TYPE_DECIMAL;
    buffer_release(&text);
    if (!is_decimal)
        return error_data(reading->error, "the type %s is not supported", phrase_quoted(name).text);
    type->kind = TYPE_DECIMAL;
    type->precision = parsed.children->precision;
    type->scale = parsed.children->scale;
    return true;
}

static bool read_type(struct reading *reading, const json_t *tree, struct data_type *type,
                      int depth);

static bool read_child(struct reading *reading, const json_t *tree, const char *member,
                       const char *nullable, struct data_type *parent, int depth)
{
    struct data_type *child = type_add_child(parent, reading->arena);
    child->is_required = !nullable || json_is_false(json_object_get(tree, nullable));
    return read_type(reading, json_object_get(tree, member), child, depth + 1);
}

static bool read_field(struct reading *reading, const json_t *field, struct data_type *parent,
                       int depth)
{
    static const char *const duties[][2] = {{"delta.invariants", "invariants"},
                                            {"delta.generationExpression", "generatedColumns"},
                                            {"delta.identity.start", "identityColumns"}};
    const json_t *marks = json_object_get(field, "metadata");
    struct slice name = arena_copy(reading->arena, tree_text_at(field, "name"));
    if (!read_child(reading, field, "type", "nullable", parent, depth))
        return error_prefix(reading->error, "%s: ", name.data);
    struct data_type *child = &parent->children[parent->count - 1];
    child->name = name;
    if (!depth && child->kind == TYPE_STRING && json_is_true(json_object_get(marks, JSON_MARK)))
        child->kind = TYPE_JSON;
    for (size_t i = 0; i < COUNT_OF(duties); i++)
        if (json_object_get(marks, duties[i][0]))
            reading->schema->duty = duties[i][1];
    return true;
}

static bool read_type(struct reading *reading, const json_t *tree, struct data_type *type,
                      int depth)
{
    struct slice name = json_is_string(tree) ? tree_text(tree) : tree_text_at(tree, "type");
    const json_t *fields = json_object_get(tree, "fields");
    if (depth > TYPE_MOST_DEPTH / 2)
        return error_data(reading->error, "it is nested more than %d deep", TYPE_MOST_DEPTH / 2);
    if (slice_equal(name, SLICE("array"))) {
        type->kind = TYPE_ARRAY;
        return read_child(reading, tree, "elementType", "containsNull", type, depth);
    }
    if (slice_equal(name, SLICE("map"))) {
        type->kind = TYPE_MAP;
        return read_child(reading, tree, "keyType", NULL, type, depth) &&
               read_child(reading, tree, "valueType", "valueContainsNull", type, depth);
    }
    if (!slice_equal(name, SLICE("struct")))
        return read_primitive(reading, name, type);
    type->kind = TYPE_STRUCT;
    for (size_t i = 0; i < json_array_size(fields); i++)
        if (!read_field(reading, json_array_get(fields, i), type, depth))
            return false;
    return true;
}

json_t *delta_schema_document(const json_t *metadata)
{
    struct slice text = tree_text_at(metadata, "schemaString");
    return json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
}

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

static bool lay_out(struct table_schema *schema, const char *option, struct error *error)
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

bool delta_schema_read(struct table_schema *schema, const json_t *metadata, struct arena *arena,
                       struct error *error)
{
    json_t *document = delta_schema_document(metadata);
    const json_t *partitions = json_object_get(metadata, "partitionColumns");
    *schema = (struct table_schema){0};
    for (size_t i = 0; i < json_array_size(partitions); i++)
        arena_append(arena, &schema->partitions,
                     arena_copy(arena, tree_text(json_array_get(partitions, i))));
    bool read = (slice_equal(tree_text_at(document, "type"), SLICE("struct")) ||
                 error_data(error, "the schema in the log is damaged")) &&
                read_type(&(struct reading){schema, arena, error}, document, &schema->root, 0) &&
                lay_out(schema, "the log's partitionColumns", error);
    json_decref(document);
    return read;
}

static json_t *tree_of_type(const struct data_type *type)
{
    const struct data_type *children = type->children;
    if (type->kind == TYPE_ARRAY)
        return json_pack("{s:s,s:o,s:b}", "type", "array", "elementType", tree_of_type(children),
                         "containsNull", !children->is_required);
    if (type->kind == TYPE_MAP)
        return json_pack("{s:s,s:o,s:o,s:b}", "type", "map", "keyType", tree_of_type(children),
                         "valueType", tree_of_type(children + 1), "valueContainsNull",
                         !children[1].is_required);
    if (type->kind == TYPE_DECIMAL)
        return json_sprintf("decimal(%d,%d)", type->precision, type->scale);
    if (type->kind != TYPE_STRUCT)
        return json_string(type_kind_name(type->kind == TYPE_JSON ? TYPE_STRING : type->kind));
    json_t *fields = json_array();
    for (size_t i = 0; i < type->count; i++)
        json_array_append_new(fields, delta_schema_field(&children[i]));
    return json_pack("{s:s,s:o}", "type", "struct", "fields", fields);
}

json_t *delta_schema_field(const struct data_type *column)
{
    return json_pack("{s:o,s:o,s:b,s:{s:o*}}", "name", tree_of_text(column->name), "type",
                     tree_of_type(column), "nullable", !column->is_required, "metadata", JSON_MARK,
                     column->kind == TYPE_JSON ? json_true() : NULL);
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
        !lay_out(schema, "--partition-by", error))
        return false;
    return schema->root.leaf_count ||
           error_data(error, "a table needs a column that is not in --partition-by");
}

bool table_schema_agrees(const struct data_type *ours, const struct data_type *theirs,
                         struct error *error)
{
    struct buffer our_text = {0}, their_text = {0};
    type_write(&our_text, ours);
    type_write(&their_text, theirs);
    if (theirs->is_required && !ours->is_required)
        buffer_add(&their_text, SLICE(" not null"));
    bool same = slice_equal(buffer_slice(&our_text), buffer_slice(&their_text)) ||
                error_data(error, "the table's column %s is %.300s, not %.300s",
                           phrase_quoted(theirs->name).text, buffer_text(&their_text),
                           buffer_text(&our_text));
    buffer_release(&our_text);
    buffer_release(&their_text);
    return same;
}

bool table_schema_has_kind(const struct data_type *type, enum type_kind kind)
{
    for (size_t i = 0; i < type->count; i++)
        if (table_schema_has_kind(&type->children[i], kind))
            return true;
    return type->kind == kind;
}
