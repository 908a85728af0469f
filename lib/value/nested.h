/* JSON objects and arrays, compared by value. The order of members, blanks and escapes do not
 * count, and of two members with one name the last does. A number keeps its spelling. */
#ifndef ETIDE_VALUE_NESTED_H
#define ETIDE_VALUE_NESTED_H

#include "base/buffer.h"
#include "value/value.h"

/* The two opening brackets differ in one bit. */
static inline bool nested_may_be(struct slice text)
{
    return text.size && (text.data[0] | 0x20) == '{';
}

/* One spelling for all the texts of a value: no blanks, members in order of name, and only the
 * escapes that JSON needs. Text that is no object or array is returned as it is. The result is
 * stored as a key, so it must not change. It goes in `arena` only if it differs. */
struct slice nested_canonical(struct slice text, struct arena *arena);

/* Decides about two strings or numbers that stand in the same place and are spelled differently. */
typedef bool nested_judge(void *context, const struct value *a, const struct value *b);

/* Whether both texts are objects or arrays, and equal. `agree` may be NULL. */
bool nested_equal(struct slice a, struct slice b, nested_judge *agree, void *context);

#endif
