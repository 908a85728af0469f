/* Values and fields as JSON text. */
#ifndef ETIDE_FORMAT_JSON_WRITE_H
#define ETIDE_FORMAT_JSON_WRITE_H

#include "base/buffer.h"
#include "format/fields.h"

void json_write_text(struct buffer *out, struct slice text);
void json_write_value(struct buffer *out, const struct value *value);
void json_write_object(struct buffer *out, const struct field *fields, size_t count);

/* `,"name":` for each of some names, ready to be copied. Zero it to begin. */
struct json_prefixes {
    struct buffer text;
    size_t *ends;
    size_t count, capacity;
};

void json_prefixes_add(struct json_prefixes *prefixes, struct slice name);
void json_prefixes_release(struct json_prefixes *prefixes);

static inline void json_prefixes_clear(struct json_prefixes *prefixes)
{
    prefixes->text.size = prefixes->count = 0;
}

/* Writes each prefix and a value. Those are `stride` bytes apart. With `starts_object`, the first
 * goes without its comma. */
void json_write_members(struct buffer *out, const struct json_prefixes *prefixes,
                        const struct value *value, size_t stride, bool starts_object);

/* Whether json_write_object would give `object` back from the members that borrow from it. It may
 * miss that it would.
 */
bool json_is_as_written(struct slice object, const struct field_list *members);

/* The elements' names are ignored. */
void json_write_array(struct buffer *out, const struct field *elements, size_t count);

/* For a value that is spelled as JSON already: one of a type up to VALUE_STRING. It needs at most
 * four bytes more than its size, and the end of what it wrote is returned. */
ALWAYS_INLINE char *json_put_own_value(char *to, const struct value *value)
{
    bool quoted = value->type == VALUE_STRING;
    *to = '"';
    to = slice_copy(to + quoted, value_is_null(value) ? SLICE("null") : value_spelling(value));
    *to = '"';
    return to + quoted;
}

#endif
