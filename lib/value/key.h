/* A key is the decoded text of its fields, in bytes that compare field by field with memcmp,
 * nulls last. JSON 7, JSON "7" and CSV 7 give the same bytes. */
#ifndef ETIDE_VALUE_KEY_H
#define ETIDE_VALUE_KEY_H

#include "base/buffer.h"
#include "value/value.h"

/* No UTF-8 text holds this byte. */
#define KEY_NULL SLICE("\xFF")

/* The key of a single field, which usually borrows the value's bytes. */
static inline struct slice key_of_value(const struct value *value, struct arena *arena)
{
    return UNLIKELY(value_is_null(value)) ? KEY_NULL : value_text(value, arena);
}

/* Appends one field of a key that has several. */
void key_add_part(struct buffer *key, const struct value *value, struct arena *arena);

/* The reverse: removes the first field from `key`, and returns its text, or KEY_NULL, in `room`. */
struct slice key_take_part(struct slice *key, struct buffer *room);

/* The same bytes that an entry's key has, from `count` values. They borrow from all the arguments.
 */
struct slice key_of_values(const struct value *values, size_t count, struct buffer *scratch,
                           struct arena *arena);

#endif
