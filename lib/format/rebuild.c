#include "format/rebuild.h"

#include "format/csv/write.h"
#include "format/json/write.h"

struct record record_rebuild(struct rebuilder *rebuilder, const struct record *original,
                             struct field_list *fields, struct shape_table *shapes)
{
    const struct shape *shape = original->shape;
    struct buffer *out = &rebuilder->text;
    out->size = 0;
    if (!shape->delimiter)
        json_write_object(out, fields->items, fields->count);
    for (size_t i = 0; shape->delimiter && i < fields->count; i++) {
        if (i)
            buffer_add_byte(out, shape->delimiter);
        csv_write_value(
            out, &fields->items[i].value,
            (struct csv_style){.delimiter = shape->delimiter, .decimal = shape->decimal});
    }
    if (shape != &shape_unlisted && shape != rebuilder->before) {
        struct shape draft = {
            .delimiter = shape->delimiter, .nulls = shape->nulls, .decimal = shape->decimal};
        for (size_t i = 0; i < fields->count; i++)
            arena_append(&fields->arena, &draft.names, fields->items[i].name);
        rebuilder->before = shape;
        rebuilder->after = shape_intern(shapes, &draft);
    }
    return (struct record){.data = buffer_slice(out).data,
                           .size = (uint32_t)out->size,
                           .line = original->line,
                           .shape = shape == &shape_unlisted ? shape : rebuilder->after,
                           .origin = original->origin};
}
