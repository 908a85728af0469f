#include "run/stored_format.h"

#include <limits.h>

#include "format/csv/header.h"

json_t *stored_delimiter_save(const struct shape *first_shape)
{
    return first_shape ? json_integer(first_shape->delimiter) : NULL;
}

const struct shape *stored_delimiter_load(const json_t *saved, struct arena *arena)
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

static bool has_shown_nothing(const struct input_facts *input)
{
    return !input->has_content && !input->columns;
}

json_t *stored_columns_save(const struct input_facts *input, json_t *earlier)
{
    if (has_shown_nothing(input) && earlier)
        return json_incref(earlier);
    if (!input->columns)
        return json_null();
    struct buffer text = {0};
    type_write_children(&text, input->columns);
    /* A header with a NUL in it could not be loaded again. */
    json_t *saved = slice_count(buffer_slice(&text), '\0') ? NULL : json_string(buffer_text(&text));
    buffer_release(&text);
    return saved ? saved : json_null();
}

void stored_columns_load(struct input_facts *input, const json_t *saved, struct input_types *types)
{
    if (!has_shown_nothing(input) || !json_string_length(saved))
        return;
    struct arena arena = {0};
    struct data_type columns;
    if (type_parse_file_children(slice_of(json_string_value(saved)), &columns, &arena,
                                 &(struct error){0})) {
        input_types_add(types, &columns);
        input->columns = input_types_result(types);
    }
    arena_release(&arena);
}
