#include "run/stored_format.h"

#include <limits.h>

#include "format/csv/header.h"

json_t *stored_format_save(const struct shape *first_shape)
{
    return first_shape ? json_integer(first_shape->delimiter) : NULL;
}

const struct shape *stored_format_load(const json_t *saved, struct arena *arena)
{
    if (!json_is_integer(saved))
        return NULL;
    json_int_t delimiter = json_integer_value(saved);
    if (!delimiter)
        return &shape_unlisted;
    if (delimiter < 0 || delimiter > SCHAR_MAX || !csv_is_delimiter((char)delimiter))
        return NULL;
    struct shape *shape = arena_zeroed(arena, sizeof *shape);
    shape->delimiter = (char)delimiter;
    return shape;
}
