#include "format/json/members.h"

#include "base/word.h"

/* Mostly there is just one mark. In valid JSON, any byte up to the space is a blank. */
ALWAYS_INLINE const char *skip_punctuation(const char *at)
{
    at += *at == ',' || *at == ':';
    while (UNLIKELY((unsigned char)*at <= ' ' || *at == ',' || *at == ':'))
        at++;
    return at;
}

static inline uint64_t marks_string_stops(uint64_t word, char quote)
{
    return word_bytes_equal(word, quote) | word_bytes_equal(word, '\\');
}

/* The two closing brackets differ in one bit. */
static inline uint64_t marks_scalar_ends(uint64_t word, char comma)
{
    return word_bytes_equal(word, comma) | word_bytes_equal(word | 0x20 * EACH_BYTE, '}') |
           word_bytes_below(word, ' ' + 1);
}

ALWAYS_INLINE const char *take_string(const char *at, const char *end, struct value *value)
{
    at++;
    *value = (struct value){.data = at, .type = VALUE_STRING};
    for (;; at += 2) {
        at = word_find(at, end, marks_string_stops, '"');
        if (LIKELY(*at != '\\'))
            break;
        value->flags = VALUE_ESCAPED;
    }
    value->size = (uint32_t)(at - value->data);
    return at + 1;
}

static const char *skip_nested(const char *at, const char *end)
{
    struct value ignored;
    int depth = 0;
    do {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? take_string(at, end, &ignored) : at + 1;
    } while (depth);
    return at;
}

/* For a value that is no string. */
ALWAYS_INLINE enum value_type type_starting_with(char first)
{
    if (first == '{' || first == '[')
        return VALUE_NESTED;
    if (first == 'n')
        return VALUE_NULL;
    return is_letter(first) ? VALUE_BOOLEAN : VALUE_NUMBER;
}

ALWAYS_INLINE const char *take_value(const char *at, const char *end, struct value *value)
{
    if (*at == '"')
        return take_string(at, end, value);
    enum value_type type = type_starting_with(*at);
    const char *past =
        type == VALUE_NESTED ? skip_nested(at, end) : word_find(at, end, marks_scalar_ends, ',');
    *value = value_of(type, slice_between(at, past));
    return past;
}

struct value json_value_of(struct slice text)
{
    struct value value;
    take_value(text.data, slice_end(text), &value);
    return value;
}

static void add_remaining_members(struct field_list *list, const char *at, const char *end)
{
    for (at = skip_punctuation(at); *at != '}'; at = skip_punctuation(at)) {
        struct value name, value;
        at = take_value(skip_punctuation(take_string(at, end, &name)), end, &value);
        fields_add(list, value_text(&name, &list->arena), value);
    }
}

void json_add_members(struct field_list *list, struct slice object)
{
    add_remaining_members(list, object.data + 1, slice_end(object));
}

/* Whether `at` has one byte of punctuation, then `"name":`, and then no blank. `name` is the
 * decoded name of the member there, so if its bytes are the spelling's, that has no escape. */
ALWAYS_INLINE bool starts_plain_member(const char *at, const char *end, struct slice name)
{
    return (size_t)(end - at) > name.size + strlen("{\"\":") && at[1] == '"' &&
           memcmp(at + 2 + name.size, "\":", 2) == 0 && !is_blank(at[name.size + 4]) &&
           map_same_bytes((struct slice){at + 2, name.size}, name);
}

void json_add_listed_members(struct field_list *list, struct slice object, struct text_list names)
{
    const char *at = object.data, *end = slice_end(object);
    ARRAY_RESERVE(list->items, list->capacity, list->count + names.count + 1);
    struct field *field = list->items + list->count;
    for (size_t i = 0; i < names.count && starts_plain_member(at, end, names.items[i]); i++) {
        field->name = (struct slice){at + 2, names.items[i].size};
        at = take_value(slice_end(field->name) + 2, end, &field->value);
        field++;
    }
    list->count = (size_t)(field - list->items);
    add_remaining_members(list, at + (at == object.data), end);
}

bool json_has_same_names(struct slice object, struct slice other)
{
    const char *end = slice_end(object), *other_end = slice_end(other);
    const char *at = skip_punctuation(object.data + 1),
               *other_at = skip_punctuation(other.data + 1);
    while (*at != '}') {
        struct value ignored;
        struct slice name = slice_between(at, take_string(at, end, &ignored));
        if (name.size > (size_t)(other_end - other_at) ||
            !map_same_bytes(name, (struct slice){other_at, name.size}))
            return false;
        at = take_value(skip_punctuation(at + name.size), end, &ignored);
        other_at = take_value(skip_punctuation(other_at + name.size), other_end, &ignored);
        at = skip_punctuation(at);
        other_at = skip_punctuation(other_at);
    }
    return *other_at == '}';
}

bool json_take_element(struct slice *rest, struct value *element)
{
    const char *at = skip_punctuation(rest->data), *end = slice_end(*rest);
    if (*at == ']')
        return false;
    *rest = slice_between(take_value(at, end, element), end);
    return true;
}

bool json_take_member(struct slice *rest, struct value *name, struct value *value)
{
    const char *at = skip_punctuation(rest->data), *end = slice_end(*rest);
    if (*at == '}')
        return false;
    at = skip_punctuation(take_string(at, end, name));
    *rest = slice_between(take_value(at, end, value), end);
    return true;
}

void json_add_elements(struct field_list *list, struct slice array)
{
    struct value element;
    for (struct slice rest = slice_from(array, 1); json_take_element(&rest, &element);)
        fields_add(list, SLICE(""), element);
}
