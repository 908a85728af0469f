#include "ops/join/right.h"

#include <assert.h>

static_assert(sizeof(struct right_row) == 38 && sizeof(struct right_value) == 4,
              "a row is stored as it is");

enum {
    OMITTED = -1
};

struct right_name {
    struct map_key key;
    int column;
};

void right_columns_init(struct right_columns *columns, size_t key_count)
{
    columns->key_count = key_count;
    while (columns->names.count < key_count)
        arena_append(&columns->arena, &columns->names, SLICE(""));
}

void right_columns_release(struct right_columns *columns)
{
    map_release(&columns->known);
    memory_free(columns->guesses);
    buffer_release(&columns->row);
    fields_release(&columns->fields);
    arena_release(&columns->arena);
}

size_t right_columns_add(struct right_columns *columns, struct slice name)
{
    arena_append(&columns->arena, &columns->names, arena_copy(&columns->arena, name));
    return columns->names.count - 1;
}

static struct right_name *make_name(struct right_columns *columns, struct slice text, int column)
{
    struct right_name *name = arena_alloc(&columns->arena, sizeof *name);
    *name = (struct right_name){map_key_of(arena_copy(&columns->arena, text)), column};
    if (!map_find(&columns->known, &name->key))
        map_insert(&columns->known, &name->key);
    return name;
}

void right_columns_omit(struct right_columns *columns, struct slice name)
{
    arena_append(&columns->arena, &columns->omitted, make_name(columns, name, OMITTED)->key.bytes);
}

/* A header's column is omitted even if its case differs from the omitted name's, unless the header
 * also has a column that is spelled exactly so. */
static bool is_omitted(const struct right_columns *columns, struct slice text)
{
    const struct field_list *fields = &columns->fields;
    for (size_t i = 0; fields->from_columns && i < columns->omitted.count; i++)
        if (slice_equal_ignoring_case(columns->omitted.items[i], text))
            return slice_equal(fields_named(fields, columns->omitted.items[i])->name, text);
    return false;
}

static struct right_name *look_up(struct right_columns *columns, struct slice text)
{
    struct map_key key = map_key_of(text);
    struct right_name *name = map_find(&(columns->whole ? columns->whole : columns)->known, &key);
    if (name)
        return name;
    assert(!columns->whole);
    int column = is_omitted(columns, text) ? OMITTED : (int)right_columns_add(columns, text);
    return make_name(columns, text, column);
}

/* A header's names are not quite those of its fields, since any that it repeats are made distinct.
 */
bool right_columns_know(const struct right_columns *columns, const struct shape *shape)
{
    if (shape == &shape_unlisted)
        return false;
    if (shape == columns->last_shape || shape->delimiter)
        return shape == columns->last_shape;
    for (size_t i = 0; i < shape->names.count; i++) {
        struct map_key name = map_key_of(shape->names.items[i]);
        if (!map_find(&columns->known, &name))
            return false;
    }
    return true;
}

void right_row_begin(struct right_columns *columns, struct right_row head)
{
    columns->row.size = 0;
    buffer_add(&columns->row, (struct slice){(const char *)&head, sizeof head});
}

ALWAYS_INLINE void put_value(struct right_columns *columns, size_t column,
                             const struct value *value)
{
    struct right_value kept = {.column = (uint16_t)column,
                               .type = value->type & 0x7,
                               .flags = value->flags & 0x1F,
                               .size = (uint8_t)MIN(value->size, UINT8_MAX)};
    buffer_add(&columns->row, (struct slice){(const char *)&kept, sizeof kept});
    if (kept.size == UINT8_MAX)
        buffer_add(&columns->row, (struct slice){(const char *)&value->size, sizeof value->size});
    buffer_add(&columns->row, value_spelling(value));
}

void right_row_add_value(struct right_columns *columns, size_t column, const struct value *value)
{
    if (!value_is_null(value))
        put_value(columns, column, value);
}

/* JSON may have a name twice, and its last value counts. So a null is left out only where no
 * earlier field of the record can have had its column. */
bool right_row_add_record(struct right_columns *columns, const struct record *record,
                          struct error *error)
{
    struct field_list *fields = &columns->fields;

    columns->last_shape = record->shape;
    fields_clear(fields);
    fields_add_record(fields, record);
    if (fields->count > columns->guess_capacity) {
        memory_free(columns->guesses);
        columns->guess_capacity = fields->count;
        columns->guesses = memory_zeroed(fields->count, sizeof(void *));
    }
    int highest_column = -1;
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        struct right_name *name = columns->guesses[i];
        if (UNLIKELY(!name || !map_same_bytes(name->key.bytes, field->name)))
            name = columns->guesses[i] = look_up(columns, field->name);
        if (name->column == OMITTED)
            continue;

        if (UNLIKELY(name->column > UINT16_MAX))
            return error_data(
                error,
                "the right side has more than 65,536 different fields; pick some with --take A,B");

        if (!value_is_null(&field->value)) {
            put_value(columns, (size_t)name->column, &field->value);
            highest_column = MAX(highest_column, name->column);
        } else if (UNLIKELY(name->column <= highest_column)) {
            struct value null = value_null();
            put_value(columns, (size_t)name->column, &null);
        }
    }
    return true;
}

struct right_row *right_row_end(struct right_columns *columns)
{
    struct right_row *row = (struct right_row *)columns->row.data;
    row->size = (uint32_t)columns->row.size;
    return row;
}

/* State */

void right_columns_save(const struct right_columns *columns, struct buffer *out)
{
    codec_put_texts(out, (struct text_list){columns->names.items + columns->key_count,
                                            columns->names.count - columns->key_count});
}

/* Those of --take are there already. */
void right_columns_load(struct right_columns *columns, struct byte_reader *reader)
{
    size_t count = codec_take_length(reader);
    for (size_t column = columns->key_count; column < columns->key_count + count; column++) {
        struct slice name = codec_take_text(reader);
        if (column == columns->names.count)
            make_name(columns, name, (int)right_columns_add(columns, name));
    }
}

static bool take_sound_value(const struct right_columns *columns, struct byte_reader *reader)
{
    struct slice head = bytes_take(reader, sizeof(struct right_value));
    if (reader->damaged)
        return false;
    const struct right_value *kept = (const struct right_value *)head.data;
    uint32_t size = kept->size;
    if (size == UINT8_MAX) {
        struct slice long_size = bytes_take(reader, sizeof size);
        if (reader->damaged)
            return false;
        memcpy(&size, long_size.data, sizeof size);
    }
    struct value value = value_of((enum value_type)kept->type, bytes_take(reader, size));
    value.flags = kept->flags;
    return !reader->damaged && kept->column < columns->names.count && codec_is_well_spelled(&value);
}

bool right_row_is_sound(const struct right_columns *columns, struct slice bytes)
{
    if (bytes.size < sizeof(struct right_row))
        return false;
    const struct right_row *row = (const struct right_row *)bytes.data;
    unsigned char deletes = (unsigned char)bytes.data[offsetof(struct right_row, deletes)];
    if (row->size != bytes.size || deletes > 1)
        return false;
    struct byte_reader reader = {.rest = slice_from(bytes, sizeof *row)};
    while (reader.rest.size)
        if (!take_sound_value(columns, &reader))
            return false;
    return true;
}
