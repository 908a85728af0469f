#include "ops/upsert/bare_values.h"

#include "format/json/write.h"
#include "format/scanner.h"
#include "value/entry.h"

/* A value starts with a byte that has this bit if it is a string, and its size in the others. */
enum {
    IS_STRING = 0x80,
    SIZE_FOLLOWS = 0x7F /* In four bytes. */
};

struct stripper {
    struct scanner *scanner;
    struct field_list fields;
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
    memory_free(stripper);
}

static inline bool is_short(const struct value *value)
{
    return value->size < SIZE_FOLLOWS;
}

static inline char *put_value(char *to, const struct value *value)
{
    *to++ = (char)(MIN(value->size, SIZE_FOLLOWS) | (value->type == VALUE_STRING ? IS_STRING : 0));
    if (UNLIKELY(!is_short(value)))
        to = mempcpy(to, &value->size, sizeof value->size);
    return slice_copy(to, value_spelling(value));
}

static inline struct value take_value(const char **at)
{
    uint8_t head = (uint8_t) * (*at)++;
    uint32_t size = head & ~IS_STRING;
    if (UNLIKELY(size == SIZE_FOLLOWS)) {
        memcpy(&size, *at, sizeof size);
        *at += sizeof size;
    }
    *at += size;
    return value_of(head & IS_STRING ? VALUE_STRING : VALUE_NESTED,
                    (struct slice){*at - size, size});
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
    const struct field *end = fields.items + fields.count;
    size_t size = 0;
    for (const struct field *field = fields.items; field < end; field++)
        size += field->value.size + (is_short(&field->value) ? 1 : 1 + sizeof field->value.size);
    struct bare_values *values = arena_alloc(arena, sizeof *values + size);
    char *to = values->bytes;
    for (const struct field *field = fields.items; field < end; field++)
        to = put_value(to, &field->value);
    values->size = (uint32_t)size;
    return values;
}

const struct digester bare_values_digester = {.open = open_stripper,
                                              .digest = strip_names,
                                              .close = close_stripper,
                                              .use_scanner = use_scanner};

struct record bare_values_record(struct slice values, const struct shape *shape,
                                 struct buffer *room)
{
    const char *at = values.data;
    size_t most = values.size + strlen("{");
    for (size_t i = 0; i < shape->names.count; i++)
        most += shape->names.items[i].size + strlen("\"\":\"\",");
    room->size = 0;
    char *start = buffer_reserve(room, most), *to = start;
    for (size_t i = 0; i < shape->names.count; i++) {
        struct value value = take_value(&at);
        to = slice_copy(mempcpy(to, ",\"", 2), shape->names.items[i]);
        to = json_put_own_value(mempcpy(to, "\":", 2), &value);
    }
    *start = '{';
    *to++ = '}';
    return (struct record){.data = start, .size = (uint32_t)(to - start), .shape = shape};
}
