/* Only what decoding depends on is checked. Defaults, aliases and orders serve other purposes, and
 * writers do not all keep to the rules for names. */
#include "format/avro/schema.h"

#include "base/containers/map.h"
#include "format/avro/logical.h"
#include "format/json/write.h"
#include "value/record.h"

enum {
    LONGEST_FULL_NAME = 4096
};

static const char *const kind_names[] = {
    [AVRO_NULL] = "null",   [AVRO_BOOLEAN] = "boolean", [AVRO_INT] = "int",
    [AVRO_LONG] = "long",   [AVRO_FLOAT] = "float",     [AVRO_DOUBLE] = "double",
    [AVRO_BYTES] = "bytes", [AVRO_STRING] = "string",   [AVRO_FIXED] = "fixed",
    [AVRO_ENUM] = "enum",   [AVRO_RECORD] = "record",   [AVRO_ARRAY] = "array",
    [AVRO_MAP] = "map"};

struct definition {
    struct map_key name;
    const struct avro_type *type; /* NULL if the name is defined twice, and so may not be used. */
};

struct parser {
    struct arena *arena;
    struct calendars calendars;
    struct map definitions;
    struct buffer scratch;
    struct error *error;
};

/* The kind that has this name, or -1. */
static int kind_named(struct slice name)
{
    if (slice_equal(name, SLICE("error")))
        return AVRO_RECORD;
    for (size_t i = 0; i < COUNT_OF(kind_names); i++)
        if (kind_names[i] && slice_equal(name, slice_of(kind_names[i])))
            return (int)i;
    return -1;
}

/* Leaves it in the parser's scratch. */
static bool qualify(struct parser *parser, struct slice name, struct slice space)
{
    parser->scratch.size = 0;
    if (name.size + space.size > LONGEST_FULL_NAME)
        return error_data(parser->error, "the name %s is too long", phrase_quoted(name).text);
    if (space.size && !slice_count(name, '.')) {
        buffer_add(&parser->scratch, space);
        buffer_add_byte(&parser->scratch, '.');
    }
    buffer_add(&parser->scratch, slice_from(name, slice_starts_with(name, SLICE("."))));
    return true;
}

static struct slice namespace_of(struct slice full_name)
{
    const char *dot = memrchr(full_name.data, '.', full_name.size);
    return dot ? slice_between(full_name.data, dot) : SLICE("");
}

static struct definition *find_definition(const struct parser *parser, struct slice full_name)
{
    struct map_key key = map_key_of(full_name);
    return map_find(&parser->definitions, &key);
}

static bool define(struct parser *parser, struct avro_type *type, const json_t *json,
                   struct slice space)
{
    if (json_is_string(json_object_get(json, "namespace")))
        space = tree_text_at(json, "namespace");
    if (!qualify(parser, tree_text_at(json, "name"), space))
        return false;
    type->name = arena_copy(parser->arena, buffer_slice(&parser->scratch));
    struct definition *definition = find_definition(parser, type->name);
    if (definition) {
        definition->type = NULL;
        return true;
    }
    definition = map_add_copy(&parser->definitions, map_key_of(type->name), sizeof *definition);
    definition->type = type;
    return true;
}

/* Like Java's reader, it also finds a name that is in no namespace. */
static const struct avro_type *look_up(struct parser *parser, struct slice name, struct slice space)
{
    if (!qualify(parser, name, space))
        return NULL;
    const struct definition *definition = find_definition(parser, buffer_slice(&parser->scratch));
    if (!definition)
        definition = find_definition(parser, name);
    if (definition && definition->type)
        return definition->type;
    error_write(parser->error, ERROR_DATA, "the type %s is %s", phrase_quoted(name).text,
                definition ? "defined twice" : "not defined");
    return NULL;
}

static void make_members(struct parser *parser, struct avro_type *type, size_t count)
{
    type->members = arena_zeroed(parser->arena, count * sizeof *type->members);
    type->count = count;
    for (size_t i = 0; i < count; i++)
        type->members[i].id = AVRO_NO_ID;
}

static void name_field(struct parser *parser, struct avro_member *field, struct slice name)
{
    parser->scratch.size = 0;
    json_write_text(&parser->scratch, name);
    buffer_add_byte(&parser->scratch, ':');
    field->name = arena_copy(parser->arena, name);
    field->label = arena_copy(parser->arena, buffer_slice(&parser->scratch));
}

static const struct avro_type *parse_type(struct parser *parser, const json_t *json,
                                          struct slice space);

static bool parse_field(struct parser *parser, struct avro_member *field, const json_t *json,
                        struct slice space, struct map *names)
{
    struct slice name = tree_text(json_object_get(json, "name"));
    if (!name.data)
        return error_data(parser->error, "a field has no name");
    struct map_key key = map_key_of(name);
    if (map_find(names, &key))
        return error_data(parser->error, "a record has two fields called %s",
                          phrase_quoted(name).text);
    map_add_copy(names, key, sizeof key);
    name_field(parser, field, name);
    field->id = avro_attribute_count(json, "field-id");
    field->type = parse_type(parser, json_object_get(json, "type"), space);
    return field->type != NULL;
}

static bool parse_record(struct parser *parser, struct avro_type *type, const json_t *json)
{
    const json_t *fields = json_object_get(json, "fields");
    if (!json_is_array(fields))
        return error_data(parser->error, "the record %s has no list of fields",
                          phrase_quoted(type->name).text);
    if (json_array_size(fields) > RECORD_MOST_FIELDS)
        return error_data(parser->error, "the record %s has more than 65,536 fields",
                          phrase_quoted(type->name).text);
    make_members(parser, type, json_array_size(fields));
    struct map names = {0};
    bool is_valid = true, is_empty = true;
    for (size_t i = 0; is_valid && i < type->count; i++) {
        is_valid = parse_field(parser, &type->members[i], json_array_get(fields, i),
                               namespace_of(type->name), &names);
        is_empty = is_empty && is_valid && type->members[i].type->is_empty;
    }
    map_release_items(&names);
    type->is_empty = is_empty;
    return is_valid;
}

static bool parse_enum(struct parser *parser, struct avro_type *type, const json_t *json)
{
    const json_t *symbols = json_object_get(json, "symbols");
    bool is_valid = json_is_array(symbols);
    make_members(parser, type, json_array_size(symbols));
    for (size_t i = 0; is_valid && i < type->count; i++) {
        is_valid = json_is_string(json_array_get(symbols, i));
        if (is_valid)
            type->members[i].name =
                arena_copy(parser->arena, tree_text(json_array_get(symbols, i)));
    }
    if (!is_valid)
        return error_data(parser->error, "the enum %s has no list of symbols",
                          phrase_quoted(type->name).text);
    return true;
}

static bool parse_fixed(struct parser *parser, struct avro_type *type, const json_t *json)
{
    int32_t size = avro_attribute_count(json, "size");
    if (size < 0)
        return error_data(parser->error, "the fixed %s has no size",
                          phrase_quoted(type->name).text);
    type->size = (size_t)size;
    type->is_empty = !size;
    return true;
}

static struct avro_type *make_type(struct parser *parser, enum avro_kind kind)
{
    struct avro_type *type = arena_zeroed(parser->arena, sizeof *type);
    type->kind = kind;
    type->is_empty = kind == AVRO_NULL;
    return type;
}

static const struct avro_type *make_primitive(struct parser *parser, enum avro_kind kind)
{
    struct avro_type *type = make_type(parser, kind);
    avro_interpret(type, NULL, parser->calendars);
    return type;
}

static bool parse_collection(struct parser *parser, struct avro_type *type, const json_t *json,
                             struct slice space)
{
    bool is_map = type->kind == AVRO_MAP;
    make_members(parser, type, is_map ? 2 : 1);
    if (is_map) {
        type->members[0].type = make_primitive(parser, AVRO_STRING);
        type->members[0].id = avro_attribute_count(json, "key-id");
    }
    struct avro_member *item = &type->members[type->count - 1];
    item->id = avro_attribute_count(json, is_map ? "value-id" : "element-id");
    item->type = parse_type(parser, json_object_get(json, is_map ? "values" : "items"), space);
    return item->type != NULL;
}

static bool parse_attributes(struct parser *parser, struct avro_type *type, const json_t *json,
                             struct slice space)
{
    bool is_named =
        type->kind == AVRO_RECORD || type->kind == AVRO_ENUM || type->kind == AVRO_FIXED;
    if (is_named && !define(parser, type, json, space))
        return false;
    type->logical = arena_copy(parser->arena, tree_text_at(json, "logicalType"));
    if (type->kind == AVRO_RECORD)
        return parse_record(parser, type, json);
    if (type->kind == AVRO_ARRAY || type->kind == AVRO_MAP)
        return parse_collection(parser, type, json, space);
    if (type->kind == AVRO_ENUM && !parse_enum(parser, type, json))
        return false;
    if (type->kind == AVRO_FIXED && !parse_fixed(parser, type, json))
        return false;
    avro_interpret(type, json, parser->calendars);
    return true;
}

static const struct avro_type *parse_union(struct parser *parser, const json_t *json,
                                           struct slice space)
{
    struct avro_type *type = make_type(parser, AVRO_UNION);
    make_members(parser, type, json_array_size(json));
    for (size_t i = 0; i < type->count; i++) {
        const struct avro_type *branch = parse_type(parser, json_array_get(json, i), space);
        if (!branch)
            return NULL;
        if (branch->kind == AVRO_UNION) {
            error_write(parser->error, ERROR_DATA, "a union holds another union");
            return NULL;
        }
        type->members[i].type = branch;
    }
    return type;
}

/* `space` is the namespace around it. jansson has limited the depth. NULL on failure. */
static const struct avro_type *parse_type(struct parser *parser, const json_t *json,
                                          struct slice space)
{
    if (json_is_array(json))
        return parse_union(parser, json, space);
    if (json_is_string(json)) {
        int kind = kind_named(tree_text(json));
        if (kind >= AVRO_NULL && kind <= AVRO_STRING)
            return make_primitive(parser, (enum avro_kind)kind);
        return look_up(parser, tree_text(json), space);
    }
    if (!json_is_object(json)) {
        error_write(parser->error, ERROR_DATA, "a type is missing");
        return NULL;
    }
    int kind = kind_named(tree_text_at(json, "type"));
    if (kind < 0)
        return parse_type(parser, json_object_get(json, "type"), space);
    struct avro_type *type = make_type(parser, (enum avro_kind)kind);
    return parse_attributes(parser, type, json, space) ? type : NULL;
}

static const struct avro_type *as_record(struct parser *parser, const struct avro_type *top)
{
    if (top->kind == AVRO_RECORD)
        return top;
    struct avro_type *record = make_type(parser, AVRO_RECORD);
    make_members(parser, record, 1);
    name_field(parser, record->members, SLICE("value"));
    record->members->type = top;
    record->is_empty = top->is_empty;
    return record;
}

static const struct avro_type *parse_text(struct parser *parser, struct slice json)
{
    json_error_t fault;
    /* A default may hold a NUL, or a number too large for jansson's integers. */
    json_t *tree = json_loadb(json.data, json.size,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &fault);
    if (!tree) {
        error_write(parser->error, ERROR_DATA, "the Avro schema is not JSON, at its byte %d",
                    fault.position);
        return NULL;
    }
    const struct avro_type *top = parse_type(parser, tree, SLICE(""));
    if (!top)
        error_write_prefix(parser->error, "the Avro schema is invalid: ");
    json_decref(tree);
    return top;
}

static bool parse_schema(struct avro_schema *schema, struct text_list others, struct slice json,
                         struct calendars calendars, struct error *error)
{
    *schema = (struct avro_schema){0};
    struct parser parser = {.arena = &schema->arena, .calendars = calendars, .error = error};
    bool are_others_valid = true;
    for (size_t i = 0; are_others_valid && i < others.count; i++)
        are_others_valid = parse_text(&parser, others.items[i]) != NULL;
    if (are_others_valid)
        schema->top = parse_text(&parser, json);
    if (schema->top)
        schema->record = as_record(&parser, schema->top);
    map_release_items(&parser.definitions);
    buffer_release(&parser.scratch);
    return schema->top != NULL;
}

bool avro_schema_parse(struct avro_schema *schema, struct slice json, struct calendars calendars,
                       struct error *error)
{
    return parse_schema(schema, (struct text_list){0}, json, calendars, error);
}

bool avro_schema_parse_after(struct avro_schema *schema, struct text_list others, struct slice json,
                             struct error *error)
{
    return parse_schema(schema, others, json, (struct calendars){0}, error);
}

void avro_schema_release(struct avro_schema *schema)
{
    arena_release(&schema->arena);
}
