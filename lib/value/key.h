/* A key is the decoded text of its fields, in bytes that compare field by field with memcmp,
 * nulls last. JSON 7, JSON "7" and CSV 7 give the same bytes. So do all the spellings of one
 * object or array, also as text, which is how CSV holds them. */
#ifndef ETIDE_VALUE_KEY_H
#define ETIDE_VALUE_KEY_H

#include "value/nested.h"

/* No UTF-8 text holds this byte. */
#define KEY_NULL SLICE("\xFF")

static inline struct slice key_of_text(struct slice text, struct arena *arena)
{
    return UNLIKELY(nested_may_be(text)) ? nested_canonical(text, arena) : text;
}

/* The key of a single field, which usually borrows the value's bytes. */
static inline struct slice key_of_value(const struct value *value, struct arena *arena)
{
    return UNLIKELY(value_is_null(value)) ? KEY_NULL : key_of_text(value_text(value, arena), arena);
}

/* A quick test that every key such as 1.0 or 1.000 passes, and few others do. */
static inline bool key_may_have_point(struct slice text)
{
    if (text.size < 3)
        return false;
    const char *last_two = slice_end(text) - 2;
    if (LIKELY(memcmp(last_two, ".0", 2) != 0 && memcmp(last_two, "00", 2) != 0))
        return false;
    return memchr(text.data, '.', text.size) != NULL;
}

/* Appends one field of a key that has several. */
void key_add_part(struct buffer *key, const struct value *value, struct arena *arena);

/* The same for text that is to stay as it is. */
void key_add_text(struct buffer *key, struct slice text);

/* The reverse: removes the first field from `key`, and returns its text, or KEY_NULL, in `room`. */
struct slice key_take_part(struct slice *key, struct buffer *room);

/* The same bytes that an entry's key has, from `count` values. They borrow from all the
 * arguments. */
struct slice key_of_values(const struct value *values, size_t count, struct buffer *scratch,
                           struct arena *arena);

/* A stored key of any number of fields, as it would be made today. The first release kept the
 * spelling of objects and arrays. The result is `stored` itself unless it differs. */
struct slice key_upgrade(struct slice stored, struct arena *arena);

/* key_upgrade may make two stored keys equal. This gives the second a key that no record has. */
struct slice key_set_apart(struct slice key, struct arena *arena);

#define KEY_CLASH_WARNING \
    "the state has keys that are one object or array in two spellings; they stay apart, and new " \
    "records go to the first. To merge them, build the state again"

#endif
