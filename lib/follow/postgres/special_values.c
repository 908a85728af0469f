#include "follow/postgres/special_values.h"

/* A quote within a string has a backslash before it, so no user's text can look like these. */
#define BEFORE_TYPE SLICE(",\"type\":\"")
#define BEFORE_VALUE SLICE("\",\"value\":")
#define NULL_VALUE SLICE("null")

void special_values_hear(struct special_values *self, struct slice notice)
{
    static const char *const values[] = {"NaN", "Infinity", "-Infinity"};
    const struct slice opening = SLICE("special value: ");
    if (!slice_starts_with(notice, opening))
        return;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (slice_equal(slice_from(notice, opening.size), slice_of(values[i])))
            buffer_printf(&self->pending, "%s\n", values[i]);
}

/* A domain over one of these has a name of its own, and wal2json writes it as a string. */
static bool may_be_special(struct slice type)
{
    if (slice_starts_with(type, SLICE("numeric(")))
        return slice_ends_with(type, SLICE(")"));
    return slice_equal(type, SLICE("numeric")) || slice_equal(type, SLICE("real")) ||
           slice_equal(type, SLICE("double precision"));
}

/* Moves `rest` to the next null of such a type. False if there is none. */
static bool find_null(struct slice *rest)
{
    const char *found;
    while ((found = memmem(rest->data, rest->size, BEFORE_TYPE.data, BEFORE_TYPE.size))) {
        *rest = slice_between(found + BEFORE_TYPE.size, slice_end(*rest));
        const char *quote = memchr(rest->data, '"', rest->size);
        if (!quote)
            return false;
        struct slice type = slice_between(rest->data, quote);
        *rest = slice_from(*rest, type.size);
        if (!may_be_special(type) || !slice_starts_with(*rest, BEFORE_VALUE))
            continue;
        *rest = slice_from(*rest, BEFORE_VALUE.size);
        if (slice_starts_with(*rest, NULL_VALUE))
            return true;
    }
    return false;
}

bool special_values_restore(struct special_values *self, struct slice *line)
{
    struct slice values = buffer_slice(&self->pending), rest = *line;
    if (!values.size)
        return true;
    self->pending.size = self->restored.size = 0;
    while (values.size) {
        const char *start = rest.data;
        if (!find_null(&rest))
            return false;
        struct slice value = slice_take_line(&values);
        buffer_add(&self->restored, slice_between(start, rest.data));
        buffer_printf(&self->restored, "\"%.*s\"", SLICE_ARGS(value));
        rest = slice_from(rest, NULL_VALUE.size);
    }
    buffer_add(&self->restored, rest);
    if (find_null(&rest))
        return false;
    *line = buffer_slice(&self->restored);
    return true;
}

void special_values_release(struct special_values *self)
{
    buffer_release(&self->pending);
    buffer_release(&self->restored);
}
