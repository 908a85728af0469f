/* JSON documents that are not a user's records, held by jansson: between its types and ours. */
#ifndef ETIDE_FORMAT_JSON_TREE_H
#define ETIDE_FORMAT_JSON_TREE_H

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Goes through an object, which may be NULL, in the order in which its members were first set. */
#define EACH_MEMBER(object, value) \
    for (void *place = json_object_iter(object); \
         place && ((value) = json_object_iter_value(place)); \
         place = json_object_iter_next(object, place))

/* Within that: the member's name, and the member of that name in another object or NULL. */
#define MEMBER_NAME ((struct slice){json_object_iter_key(place), json_object_iter_key_len(place)})
#define SAME_MEMBER_OF(other) \
    json_object_getn(other, json_object_iter_key(place), json_object_iter_key_len(place))

/* Appends it on one line. */
void tree_write(struct buffer *out, const json_t *tree);

/* The same with members in order of name, so that equal trees give equal bytes. */
void tree_write_sorted(struct buffer *out, const json_t *tree);

/* The items of an array, which may be NULL, each as from tree_text. Only the list is in `arena`. */
struct text_list tree_texts(const json_t *array, struct arena *arena);

/* Its data is NULL if it is not a string, and else ends in NUL. */
static inline struct slice tree_text(const json_t *string)
{
    return (struct slice){json_string_value(string), json_string_length(string)};
}

/* A member that is a string; "" if there is none. */
static inline struct slice tree_text_at(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    return json_is_string(member) ? tree_text(member) : SLICE("");
}

/* A member that is a whole number; `otherwise` if there is none. */
static inline int64_t tree_integer_at(const json_t *object, const char *name, int64_t otherwise)
{
    const json_t *member = json_object_get(object, name);
    return json_is_integer(member) ? json_integer_value(member) : otherwise;
}

/* `text` is UTF-8. */
static inline json_t *tree_of_text(struct slice text)
{
    return json_stringn_nocheck(text.size ? text.data : "", text.size);
}

json_t *tree_of_texts(struct text_list texts);

/* Whether an array has this string. */
bool tree_lists(const json_t *array, struct slice text);

#endif
