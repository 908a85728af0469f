#include "lake/delta/schema.h"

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
                table_schema_lay_out(schema, "the log's partitionColumns", error);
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
