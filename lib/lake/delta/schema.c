#include "lake/delta/schema.h"

#include "lake/types/widening.h"

/* The metadata of a string column that holds JSON. */
#define JSON_MARK "etide.json"

struct reading {
    struct table_schema *schema;
    struct arena *arena;
    struct error *error;
    enum delta_mapping mapping;
    bool names_mapping; /* Its property is set, even if that does not count. */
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

/* `field` is the last of its parent's children. */
static bool read_mapping(struct reading *reading, const json_t *marks, struct data_type *field,
                         const struct data_type *parent)
{
    struct slice name = tree_text(json_object_get(marks, DELTA_NAME_MARK));
    int64_t id = tree_integer_at(marks, DELTA_ID_MARK, -1);
    if (reading->mapping == MAPPING_NONE && reading->names_mapping && name.data &&
        !slice_equal(name, field->name))
        return error_data(reading->error, "the log is damaged: this field has a physical name, "
                                          "but the protocol lacks the feature \"columnMapping\"");
    if (reading->mapping == MAPPING_NONE)
        return true;
    if (!name.data || id < 0 || id > INT32_MAX / 2)
        return error_data(reading->error, "the table uses the feature \"columnMapping\", but this "
                                          "field has no physical name or no id");
    field->stored_name = arena_copy(reading->arena, name);
    field->id = (int32_t)id;
    field->is_found_by_id = reading->mapping == MAPPING_BY_ID;
    if (!id && field->is_found_by_id) /* Our files cannot give a field the id 0. */
        reading->schema->duty = "columnMapping";
    for (const struct data_type *other = parent->children; other < field; other++)
        if (other->id == field->id || slice_equal(other->stored_name, name))
            return error_data(reading->error,
                              "the log is damaged: %s has the same id or physical name",
                              phrase_quoted(other->name).text);
    return true;
}

/* The feature's preview counted only the digits that a whole number can have. */
static bool is_known_widening(const struct data_type *from, const struct data_type *to)
{
    static const int digits[] = {
        [TYPE_BYTE] = 3, [TYPE_SHORT] = 5, [TYPE_INTEGER] = 10, [TYPE_LONG] = 19};
    if (type_is_whole_number(from) && to->kind == TYPE_DECIMAL)
        return to->precision - to->scale >= digits[from->kind];
    return from->kind == TYPE_VOID || type_widens(from, to);
}

/* A reader must know every change of type that the table has had. */
static bool read_widenings(struct reading *reading, const json_t *widenings,
                           struct data_type *field)
{
    for (size_t i = 0; i < json_array_size(widenings); i++) {
        const json_t *widening = json_array_get(widenings, i);
        struct slice from_name = tree_text_at(widening, "fromType");
        struct slice to_name = tree_text_at(widening, "toType");
        struct data_type from = {0}, to = {0};
        bool are_known =
            read_primitive(reading, from_name, &from) && read_primitive(reading, to_name, &to);
        if (!are_known || !is_known_widening(&from, &to))
            return error_data(reading->error,
                              "the table's feature \"typeWidening\" has changed %s to %s, which "
                              "etable cannot read",
                              phrase_quoted(from_name).text, phrase_quoted(to_name).text);
        field->widened_from = from.kind;
    }
    return true;
}

static bool read_field(struct reading *reading, const json_t *field, struct data_type *parent,
                       int depth)
{
    const json_t *marks = json_object_get(field, "metadata");
    struct slice name = arena_copy(reading->arena, tree_text_at(field, "name"));
    if (!read_child(reading, field, "type", "nullable", parent, depth))
        return error_prefix(reading->error, "%s: ", name.data);
    struct data_type *child = &parent->children[parent->count - 1];
    child->name = name;
    if (!depth && child->kind == TYPE_STRING && json_is_true(json_object_get(marks, JSON_MARK)))
        child->kind = TYPE_JSON;
    if (json_object_get(marks, "delta.identity.start"))
        reading->schema->duty = "identityColumns";
    if (!read_mapping(reading, marks, child, parent))
        return error_prefix(reading->error, "%s: ", name.data);
    if (!read_widenings(reading, json_object_get(marks, DELTA_WIDENINGS_MARK), child))
        return error_prefix(reading->error, "%s: ", name.data);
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

bool delta_schema_read(struct table_schema *schema, const json_t *metadata,
                       enum delta_mapping mapping, struct arena *arena, struct error *error)
{
    json_t *document = delta_schema_document(metadata);
    const json_t *partitions = json_object_get(metadata, "partitionColumns");
    *schema = (struct table_schema){0};
    if (mapping != MAPPING_NONE)
        schema->last_id = delta_property_number(metadata, DELTA_GREATEST_ID, 0);
    for (size_t i = 0; i < json_array_size(partitions); i++)
        arena_append(arena, &schema->partitions,
                     arena_copy(arena, tree_text(json_array_get(partitions, i))));
    struct reading reading = {schema, arena, error, mapping,
                              delta_property_mapping(metadata) != MAPPING_NONE};
    bool read;
    if (slice_equal(tree_text_at(document, "type"), SLICE("struct")))
        read = read_type(&reading, document, &schema->root, 0) &&
               table_schema_lay_out(schema, "the log's partitionColumns", error);
    else
        read = error_data(error, "the schema in the log is damaged");
    json_decref(document);
    return read;
}

json_t *delta_schema_type(const struct data_type *type)
{
    const struct data_type *children = type->children;
    if (type->kind == TYPE_ARRAY)
        return json_pack("{s:s,s:o,s:b}", "type", "array", "elementType",
                         delta_schema_type(children), "containsNull", !children->is_required);
    if (type->kind == TYPE_MAP)
        return json_pack("{s:s,s:o,s:o,s:b}", "type", "map", "keyType", delta_schema_type(children),
                         "valueType", delta_schema_type(children + 1), "valueContainsNull",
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
    json_t *marks = json_object();
    if (column->kind == TYPE_JSON)
        json_object_set_new(marks, JSON_MARK, json_true());
    if (column->stored_name.data) {
        json_object_set_new(marks, DELTA_ID_MARK, json_integer(column->id));
        json_object_set_new(marks, DELTA_NAME_MARK, tree_of_text(column->stored_name));
    }
    return json_pack("{s:o,s:o,s:b,s:o}", "name", tree_of_text(column->name), "type",
                     delta_schema_type(column), "nullable", !column->is_required, "metadata",
                     marks);
}

json_t *delta_schema_marks(json_t *field)
{
    if (!json_is_object(json_object_get(field, "metadata")))
        json_object_set_new(field, "metadata", json_object());
    return json_object_get(field, "metadata");
}

void delta_schema_store(json_t *metadata, const json_t *document)
{
    struct buffer text = {0};
    tree_write(&text, document);
    json_object_set_new(metadata, "schemaString", tree_of_text(buffer_slice(&text)));
    buffer_release(&text);
}
