#include "format/json/members.h"

static const char *skip_punctuation(const char *at)
{
    while (is_blank(*at) || *at == ',' || *at == ':')
        at++;
    return at;
}

static const char *take_string(const char *at, struct value *value)
{
    *value = (struct value){++at, 0, VALUE_STRING, 0};
    for (; *at != '"'; at++) {
        if (*at == '\\') {
            value->flags = VALUE_ESCAPED;
            at++;
        }
    }
    value->size = (uint32_t)(at - value->data);
    return at + 1;
}

static const char *skip_nested(const char *at)
{
    struct value ignored;
    int depth = 0;
    do {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? take_string(at, &ignored) : at + 1;
    } while (depth);
    return at;
}

static const char *take_value(const char *at, struct value *value)
{
    if (*at == '"')
        return take_string(at, value);
    const char *end = at;
    enum value_type type = *at == '{' || *at == '[' ? VALUE_NESTED
                           : *at == 'n'             ? VALUE_NULL
                           : is_letter(*at)         ? VALUE_BOOLEAN
                                                    : VALUE_NUMBER;
    if (type == VALUE_NESTED)
        end = skip_nested(at);
    else
        while (*end != ',' && *end != '}' && *end != ']' && *end && !is_blank(*end))
            end++;
    *value = value_of(type, slice_between(at, end));
    return end;
}

struct value json_value_at(const char *text)
{
    struct value value;
    take_value(text, &value);
    return value;
}

void json_add_members(struct field_list *list, struct slice object)
{
    for (const char *at = skip_punctuation(object.data + 1); *at != '}';
         at = skip_punctuation(at)) {
        struct value name, value;
        at = take_value(skip_punctuation(take_string(at, &name)), &value);
        fields_add(list, value_text(&name, &list->arena), value);
    }
}

void json_add_elements(struct field_list *list, struct slice array)
{
    for (const char *at = skip_punctuation(array.data + 1); *at != ']'; at = skip_punctuation(at)) {
        struct value value;
        at = take_value(at, &value);
        fields_add(list, SLICE(""), value);
    }
}
