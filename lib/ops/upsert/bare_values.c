#include "ops/upsert/bare_values.h"

#include "base/bytes.h"
#include "format/json/write.h"
#include "format/scanner.h"
#include "value/entry.h"

struct stripper {
    struct scanner *scanner;
    struct field_list fields;
    struct buffer text;
};

static void *open_stripper(const struct digester *digester)
{
    (void)digester;
    return memory_zeroed(1, sizeof(struct stripper));
}

static void use_scanner(void *own, struct scanner *scanner)
{
    ((struct stripper *)own)->scanner = scanner;
}

static void close_stripper(void *own)
{
    struct stripper *stripper = own;
    fields_release(&stripper->fields);
    buffer_release(&stripper->text);
    memory_free(stripper);
}

static const void *strip_names(void *own, const struct entry *entry, struct arena *arena)
{
    struct stripper *stripper = own;
    const struct record *record = &entry->record;
    if (record->shape->delimiter || !record->shape->names.count)
        return NULL;
    struct field_list fields;
    scanner_list_fields(stripper->scanner, record, &stripper->fields, &fields);
    if (fields.count != record->shape->names.count ||
        !json_is_as_written(record_text(record), &fields))
        return NULL;
    struct buffer *text = &stripper->text;
    text->size = 0;
    for (const struct field *field = fields.items; field < fields.items + fields.count; field++) {
        bytes_put_varint(text,
                         (uint64_t)field->value.size * 2 + (field->value.type == VALUE_STRING));
        buffer_add(text, value_spelling(&field->value));
    }
    struct bare_values *values = arena_alloc(arena, sizeof *values + text->size);
    values->size = (uint32_t)text->size;
    memcpy(values->bytes, text->data, text->size);
    return values;
}

const struct digester bare_values_digester = {.open = open_stripper,
                                              .digest = strip_names,
                                              .close = close_stripper,
                                              .use_scanner = use_scanner};

struct record bare_values_record(struct slice values, const struct shape *shape,
                                 struct buffer *room)
{
    struct byte_reader reader = {.rest = values};
    size_t most = values.size + strlen("{");
    for (size_t i = 0; i < shape->names.count; i++)
        most += shape->names.items[i].size + strlen("\"\":\"\",");
    room->size = 0;
    char *start = buffer_reserve(room, most), *to = start;
    *to++ = '{';
    for (size_t i = 0; i < shape->names.count; i++) {
        uint64_t tag = bytes_take_varint(&reader);
        size_t quote = tag % 2;
        *to++ = '"';
        to = (char *)mempcpy(slice_copy(to, shape->names.items[i]), "\":\"", 3) - !quote;
        to = slice_copy(to, bytes_take(&reader, tag / 2));
        *to = '"';
        to += quote;
        *to++ = ',';
    }
    to[-1] = '}';
    return (struct record){.data = start, .size = (uint32_t)(to - start), .shape = shape};
}
