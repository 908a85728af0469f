#include "input/skipped_line.h"

#include "base/text/utf8.h"

/* The dialect is not known yet, so without --delimiter it is the usual one that the line has most
 * of. */
static char delimiter_of(struct slice line, const struct dialect_options *options)
{
    if (options->delimiter)
        return options->delimiter;
    char best = ',';
    for (const char *other = "\t;|"; *other; other++)
        if (slice_count(line, *other) > slice_count(line, best))
            best = *other;
    return best;
}

static struct slice take_name(struct slice *rest, char delimiter)
{
    size_t size = 0;
    for (bool is_quoted = false; size < rest->size && (is_quoted || rest->data[size] != delimiter);
         size++)
        is_quoted ^= rest->data[size] == '"';
    struct slice name = slice_trim((struct slice){rest->data, size});
    *rest = slice_from(*rest, MIN(size + 1, rest->size));
    if (name.size > 1 && name.data[0] == '"')
        return (struct slice){name.data + 1, name.size - 2};
    return name;
}

static void note_displaced(json_t *place, struct slice name)
{
    if (!json_object_get(place, "displaced"))
        json_object_set_new(place, "displaced", json_array());
    json_array_append_new(json_object_get(place, "displaced"), tree_of_text(name));
}

void skipped_line_note(struct slice line, const struct dialect_options *options, json_t *place)
{
    const struct text_list header = options->header;
    char delimiter = delimiter_of(line, options);
    if (!slice_count(line, delimiter))
        return;
    for (size_t position = 0; line.size; position++) {
        struct slice name = take_name(&line, delimiter);
        if (position < header.count && utf8_equal_ignoring_case(name, header.items[position]))
            continue;
        for (size_t i = 0; i < header.count; i++)
            if (utf8_equal_ignoring_case(name, header.items[i]))
                note_displaced(place, header.items[i]);
    }
}
