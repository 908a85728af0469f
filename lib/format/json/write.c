#include "format/json/write.h"

#include "base/word.h"
#include "value/number.h"

enum {
    PREFIX_COPY =
        32 /* So much is copied for any prefix that is no longer, which takes no branch. */
};

static void write_escape(struct buffer *out, char c)
{
    if (c == '"' || c == '\\')
        buffer_add(out, c == '"' ? SLICE("\\\"") : SLICE("\\\\"));
    else if (c == '\n')
        buffer_add(out, SLICE("\\n"));
    else if (c == '\r')
        buffer_add(out, SLICE("\\r"));
    else if (c == '\t')
        buffer_add(out, SLICE("\\t"));
    else
        buffer_printf(out, "\\u%04x", c);
}

static inline uint64_t marks_escapes(uint64_t word, char quote)
{
    return word_bytes_equal(word, quote) | word_bytes_equal(word, '\\') |
           word_bytes_below(word, ' ');
}

/* Whether `text` starts with what half of a surrogate pair decodes to, in any case. */
static bool starts_with_half_pair(struct slice text)
{
    const size_t escape = strlen("\\ud83d");
    if (text.size < escape ||
        !slice_starts_with(slice_from(text, escape), SLICE(VALUE_HALF_PAIR_MARK)))
        return false;
    int32_t code = value_hex_escape(text.data + 2);
    return text.data[0] == '\\' && ascii_lower(text.data[1]) == 'u' && code >= 0xD800 &&
           code <= 0xDFFF;
}

static void write_string(struct buffer *out, struct slice text, bool doubled_quotes)
{
    const char *run = text.data, *end = slice_end(text);
    buffer_add_byte(out, '"');
    for (const char *at; UNLIKELY((at = word_find(run, end, marks_escapes, '"')) < end);) {
        buffer_add(out, slice_between(run, at));
        if (starts_with_half_pair(slice_between(at, end))) {
            buffer_printf(out, "\\u%04x", (unsigned)value_hex_escape(at + 2));
            run = at + strlen("\\ud83d" VALUE_HALF_PAIR_MARK);
            continue;
        }
        write_escape(out, *at);
        run = at + 1 + (doubled_quotes && *at == '"' && at + 1 < end);
    }
    buffer_add(out, slice_between(run, end));
    buffer_add_byte(out, '"');
}

static inline bool needs_no_escape(struct slice text)
{
    return word_find(text.data, slice_end(text), marks_escapes, '"') == slice_end(text);
}

void json_write_text(struct buffer *out, struct slice text)
{
    if (UNLIKELY(!needs_no_escape(text))) {
        write_string(out, text, false);
        return;
    }
    char *to = buffer_reserve(out, text.size + 2);
    *to = '"';
    *slice_copy(to + 1, text) = '"';
    out->size += text.size + 2;
}

/* A cell of up to eight digits, or a point among them, that JSON would take as it is. */
ALWAYS_INLINE bool is_short_number(struct slice text)
{
    if (!text.size || text.size > 8)
        return false;
    uint64_t word = load_short(text), within = UINT64_MAX >> (8 - text.size) * 8;
    uint64_t others = word_non_digits(word) & within;
    size_t whole = others ? word_lowest_bit(others) / 8 : text.size;
    bool has_point = others && text.data[whole] == '.' && whole + 1 < text.size;
    return whole && (whole == 1 || text.data[0] != '0') &&
           (!others || (has_point && !(others & (others - 1))));
}

/* As json_put_own_value, but for most other values too. NULL for the rest. */
ALWAYS_INLINE char *put_usual_value(char *to, const struct value *value)
{
    struct slice text = value_spelling(value);
    if (value->type <= VALUE_STRING)
        return json_put_own_value(to, value);
    if (UNLIKELY(value->flags & (VALUE_DECIMAL_COMMA | VALUE_GROUPED)))
        return NULL;
    bool may_be_number =
        value->type == VALUE_CELL && text.size && (is_digit(*text.data) || *text.data == '-');
    if (may_be_number && (is_short_number(text) || number_is_json(value)))
        return slice_copy(to, text);
    if (UNLIKELY(!needs_no_escape(text)))
        return NULL;
    *to = '"';
    to = slice_copy(to + 1, text);
    *to = '"';
    return to + 1;
}

void json_write_value(struct buffer *out, const struct value *value)
{
    struct slice spelling = value_spelling(value);
    char *end = put_usual_value(buffer_reserve(out, spelling.size + strlen("null")), value);
    if (LIKELY(end)) {
        out->size = (size_t)(end - out->data);
    } else if (number_is_json(value)) {
        number_write_json(out, value);
    } else {
        write_string(out, spelling, value->flags & VALUE_ESCAPED);
    }
}

void json_prefixes_add(struct json_prefixes *prefixes, struct slice name)
{
    struct buffer *text = &prefixes->text;
    buffer_add_byte(text, ',');
    json_write_text(text, name);
    buffer_add_byte(text, ':');
    memset(buffer_reserve(text, PREFIX_COPY), 0, PREFIX_COPY);
    ARRAY_RESERVE(prefixes->ends, prefixes->capacity, prefixes->count + 1);
    prefixes->ends[prefixes->count++] = text->size;
}

void json_prefixes_release(struct json_prefixes *prefixes)
{
    buffer_release(&prefixes->text);
    memory_free(prefixes->ends);
}

void json_write_members(struct buffer *out, const struct json_prefixes *prefixes,
                        const struct value *value, size_t stride, bool starts_object)
{
    const char *text = prefixes->text.data;
    const size_t *end = prefixes->ends, *last = end + prefixes->count;
    for (size_t start = starts_object; end < last; start = *end++) {
        size_t size = *end - start;
        char *to = buffer_reserve(out, PREFIX_COPY + size + value->size + strlen("null"));
        if (LIKELY(size <= PREFIX_COPY))
            memcpy(to, text + start, PREFIX_COPY);
        else
            memcpy(to, text + start, size);
        char *after = put_usual_value(to + size, value);
        out->size = (size_t)((after ? after : to + size) - out->data);
        if (UNLIKELY(!after))
            json_write_value(out, value);
        value = (const struct value *)((const char *)value + stride);
    }
}

void json_write_object(struct buffer *out, const struct field *fields, size_t count)
{
    buffer_add_byte(out, '{');
    for (const struct field *field = fields; count--; field++) {
        if (UNLIKELY(field->value.type > VALUE_STRING || !needs_no_escape(field->name))) {
            json_write_text(out, field->name);
            buffer_add_byte(out, ':');
            json_write_value(out, &field->value);
            if (count)
                buffer_add_byte(out, ',');
            continue;
        }
        char *to = buffer_reserve(out, field->name.size + field->value.size + strlen("\"\":null,"));
        *to++ = '"';
        to = mempcpy(slice_copy(to, field->name), "\":", 2);
        to = json_put_own_value(to, &field->value);
        *to = ',';
        out->size = (size_t)(to - out->data) + (count > 0);
    }
    buffer_add_byte(out, '}');
}

/* A blank, or an escape in a name, would move the next value from where it is expected. */
bool json_is_as_written(struct slice object, const struct field_list *members)
{
    uintptr_t at = (uintptr_t)object.data;
    for (size_t i = 0; i < members->count; i++) {
        const struct field *member = &members->items[i];
        size_t quote = member->value.type == VALUE_STRING;
        at += strlen(",\"\":") + member->name.size + quote;
        if (at != (uintptr_t)member->value.data)
            return false;
        at += member->value.size + quote;
    }
    return at + strlen("}") == (uintptr_t)slice_end(object);
}

void json_write_array(struct buffer *out, const struct field *elements, size_t count)
{
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        json_write_value(out, &elements[i].value);
    }
    buffer_add_byte(out, ']');
}
