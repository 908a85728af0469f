#include "ops/cdc/log/avro_json.h"

#include "format/json/members.h"
#include "ops/cdc/log/building.h"

/* The first name in an object, as it is spelled; empty for any other value. */
static struct slice first_name(struct value value)
{
    if (!value_is_object(&value))
        return SLICE("");
    const char *at = value.data + 1, *end = value.data + value.size;
    while (is_blank(*at))
        at++;
    const char *quote = *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
    return quote ? slice_between(at + 1, quote) : SLICE("");
}

static bool names_primitive(struct slice name)
{
    static const char *const types[] = {"string", "long",  "int",   "boolean", "double",
                                        "float",  "bytes", "array", "map"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (slice_equal(name, slice_of(types[i])))
            return true;
    return false;
}

static bool names_row(struct slice name)
{
    return slice_ends_with(name, SLICE("Value")) &&
           (name.size == strlen("Value") || slice_ends_with(name, SLICE(".Value")));
}

/* A record has a name with dots. Avro's C library prints only its last part, as in
 * VariableScaleDecimal, Point or ConnectDefault. */
static bool names_record(struct slice name)
{
    return name.size && (slice_count(name, '.') || (*name.data >= 'A' && *name.data <= 'Z'));
}

bool avro_is_wrapped_row(struct value value)
{
    struct slice name = first_name(value);
    if (LIKELY(!names_row(name)))
        return false;
    const char *at = slice_end(name) + 1;
    while (is_blank(*at) || *at == ':')
        at++;
    return *at == '{' && at + json_value_of(slice_between(at, value.data + value.size)).size >=
                             slice_end(slice_trim((struct slice){value.data, value.size - 1}));
}

bool avro_is_wrapped_primitive(struct value value)
{
    return names_primitive(first_name(value));
}

static struct value unwrap_inside(struct log *log, struct value value)
{
    if (value.type != VALUE_NESTED)
        return value;
    struct field_list inside = log_inside(log, value);
    avro_unwrap_fields(log, &inside);
    if (!value_is_object(&value))
        return log_array_of(log, &inside);
    struct record object = log_record_of(log, &inside);
    return value_of(VALUE_NESTED, record_text(&object));
}

struct value avro_unwrap(struct log *log, struct value value)
{
    if (!value_is_object(&value))
        return unwrap_inside(log, value);
    struct field_list members = log_inside(log, value);
    if (members.count != 1)
        return unwrap_inside(log, value);
    const struct field *only = members.items;
    bool is_union =
        names_primitive(only->name) || (names_record(only->name) && value_is_object(&only->value));
    return unwrap_inside(log, is_union ? only->value : value);
}

void avro_unwrap_fields(struct log *log, struct field_list *fields)
{
    log->is_top_as_written &= fields != &log->top;
    for (size_t i = 0; i < fields->count; i++)
        fields->items[i].value = avro_unwrap(log, fields->items[i].value);
}
