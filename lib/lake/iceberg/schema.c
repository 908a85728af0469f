#include "lake/iceberg/schema.h"

#include <stdio.h>

#include "base/containers/map.h"
#include "lake/iceberg/parsing/defaults.h"

static const struct {
    const char *name;
    enum type_kind kind;
    bool counts_nanoseconds;
} primitives[] = {{"boolean", TYPE_BOOLEAN, false},
                  {"int", TYPE_INTEGER, false},
                  {"long", TYPE_LONG, false},
                  {"float", TYPE_FLOAT, false},
                  {"double", TYPE_DOUBLE, false},
                  {"date", TYPE_DATE, false},
                  {"time", TYPE_TIME, false},
                  {"timestamp", TYPE_LOCAL_TIMESTAMP, false},
                  {"timestamptz", TYPE_TIMESTAMP, false},
                  {"timestamp_ns", TYPE_LOCAL_TIMESTAMP, true},
                  {"timestamptz_ns", TYPE_TIMESTAMP, true},
                  {"string", TYPE_STRING, false},
                  {"uuid", TYPE_UUID, false},
                  {"binary", TYPE_BINARY, false},
                  {"unknown", TYPE_VOID, false}};

struct parser {
    struct iceberg_schema *schema;
    struct map ids;
    struct arena *arena;
    struct error *error;
};

/* The names of the members that describe a struct's field, a list's element and so on. */
struct member_names {
    const char *id, *type, *required;
};

static enum type_kind kind_of_primitive(struct slice text, struct data_type *type)
{
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (slice_equal_ignoring_case(text, slice_of(primitives[i].name))) {
            type->unit = primitives[i].counts_nanoseconds;
            return primitives[i].kind;
        }
    }
    int end = 0;
    /* NOLINTBEGIN(cert-err34-c): the numbers are too short to overflow. */
    sscanf(text.data, "decimal ( %2d , %2d )%n", &type->precision, &type->scale, &end);
    if (end && (size_t)end == text.size && type->scale >= 0 &&
        type->precision >= MAX(type->scale, 1) && type->precision <= TYPE_MOST_PRECISION)
        return TYPE_DECIMAL;
    end = 0;
    sscanf(text.data, "fixed [ %9d ]%n", &type->precision, &end);
    /* NOLINTEND(cert-err34-c) */
    return end && (size_t)end == text.size && type->precision > 0 ? TYPE_BINARY : TYPE_VARIANT;
}

static bool refuse(struct parser *parser, const struct data_type *type, const char *problem)
{
    return error_data(parser->error, "the field %s %s", phrase_quoted(type->name).text, problem);
}

static bool read_type(struct parser *parser, const json_t *json, struct data_type *type, int depth);

static bool add_child(struct parser *parser, struct data_type *parent, struct slice name,
                      const json_t *json, struct member_names members, int depth)
{
    struct data_type *child = type_add_child(parent, parser->arena);
    int64_t id = tree_integer_at(json, members.id, -1);
    child->name = name;
    child->id = (int32_t)id;
    child->is_found_by_id = true;
    child->is_required = !members.required || json_is_true(json_object_get(json, members.required));
    if (id < 0 || id > INT32_MAX)
        return refuse(parser, child, "has no id");
    struct map_key key = map_key_of((struct slice){(const char *)&id, sizeof id});
    if (map_find(&parser->ids, &key))
        return refuse(parser, child, "has the id of another");
    map_add_copy(&parser->ids, key, sizeof key);
    return read_type(parser, json_object_get(json, members.type), child, depth + 1);
}

static bool read_fields(struct parser *parser, const json_t *fields, struct data_type *type,
                        int depth)
{
    if (!json_is_array(fields))
        return error_data(parser->error, "a struct has no fields");
    struct map names = {0};
    bool is_read = true;
    type->kind = TYPE_STRUCT;
    for (size_t i = 0; is_read && i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        struct map_key name = map_key_of(tree_text_at(field, "name"));
        if (!json_is_string(json_object_get(field, "name")) || map_find(&names, &name)) {
            is_read = error_data(parser->error, "a field has no name of its own");
            break;
        }
        map_add_copy(&names, name, sizeof name);
        is_read =
            add_child(parser, type, name.bytes, field,
                      (struct member_names){"id", "type", "required"}, depth) &&
            iceberg_default_read(&type->children[i], json_object_get(field, "initial-default"),
                                 parser->arena, parser->error);
    }
    map_release_items(&names);
    return is_read;
}

static void read_primitive(struct parser *parser, struct slice text, struct data_type *type)
{
    type->kind = kind_of_primitive(text, type);
    if (type->kind == TYPE_VARIANT && !parser->schema->unread_type.data) {
        parser->schema->unread_field = type->name;
        parser->schema->unread_type = text;
    }
    /* Its default needs the width and the unit at once. */
    type_lay_out(&(struct data_type){.kind = TYPE_STRUCT, .children = type, .count = 1});
}

static bool read_type(struct parser *parser, const json_t *json, struct data_type *type, int depth)
{
    struct slice kind = tree_text_at(json, "type");
    if (depth > TYPE_MOST_DEPTH)
        return refuse(parser, type, "is nested too deeply");
    if (json_is_string(json)) {
        read_primitive(parser, tree_text(json), type);
        return true;
    }
    if (slice_equal(kind, SLICE("struct")))
        return read_fields(parser, json_object_get(json, "fields"), type, depth);
    if (slice_equal(kind, SLICE("list"))) {
        type->kind = TYPE_ARRAY;
        return add_child(parser, type, SLICE("element"), json,
                         (struct member_names){"element-id", "element", "element-required"}, depth);
    }
    if (!slice_equal(kind, SLICE("map")))
        return refuse(parser, type, "has no type");
    type->kind = TYPE_MAP;
    return add_child(parser, type, SLICE("key"), json, (struct member_names){"key-id", "key", NULL},
                     depth) &&
           add_child(parser, type, SLICE("value"), json,
                     (struct member_names){"value-id", "value", "value-required"}, depth);
}

bool iceberg_schema_read(struct iceberg_schema *schema, const json_t *json, struct arena *arena,
                         struct error *error)
{
    *schema =
        (struct iceberg_schema){.id = (int32_t)tree_integer_at(json, "schema-id", 0), .json = json};
    struct parser parser = {.schema = schema, .arena = arena, .error = error};
    bool is_read = read_fields(&parser, json_object_get(json, "fields"), &schema->root, 0);
    map_release_items(&parser.ids);
    if (!is_read)
        return error_prefix(error, "schema %d: ", schema->id);
    type_lay_out(&schema->root);
    return true;
}

void iceberg_schema_mark_json(struct iceberg_schema *schema)
{
    const json_t *fields = json_object_get(schema->json, "fields");
    for (size_t i = 0; i < schema->root.count; i++)
        if (schema->root.children[i].kind == TYPE_STRING &&
            slice_equal(tree_text_at(json_array_get(fields, i), "doc"), SLICE(ICEBERG_JSON_DOC)))
            schema->root.children[i].kind = TYPE_JSON;
}

bool iceberg_schema_is_readable(const struct iceberg_schema *schema, struct error *error)
{
    if (!schema->unread_type.data)
        return true;
    return error_data(error, "the field %s has the type %s, which cannot be read",
                      phrase_quoted(schema->unread_field).text,
                      phrase_quoted(schema->unread_type).text);
}

const struct data_type *iceberg_find_field(const struct data_type *type, int32_t id)
{
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
        const struct data_type *child = &type->children[i];
        const struct data_type *found = child->id == id ? child : iceberg_find_field(child, id);
        if (found)
            return found;
    }
    return NULL;
}
