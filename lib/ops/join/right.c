#include "ops/join/right.h"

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
    struct right_name *name = map_find(&columns->known, &key);
    if (name)
        return name;
    int column = is_omitted(columns, text) ? OMITTED : (int)right_columns_add(columns, text);
    return make_name(columns, text, column);
}

void right_row_begin(struct right_columns *columns, struct right_row head)
{
    columns->row.size = 0;
    buffer_add(&columns->row, (struct slice){(const char *)&head, sizeof head});
}

void right_row_add_value(struct right_columns *columns, size_t column, const struct value *value)
{
    struct right_value kept = {.column = (uint16_t)column,
                               .type = value->type & 0x7,
                               .flags = value->flags & 0x1F,
                               .size = (uint8_t)MIN(value->size, UINT8_MAX)};
    if (value_is_null(value))
        return;
    buffer_add(&columns->row, (struct slice){(const char *)&kept, sizeof kept});
    if (kept.size == UINT8_MAX)
        buffer_add(&columns->row, (struct slice){(const char *)&value->size, sizeof value->size});
    buffer_add(&columns->row, value_spelling(value));
}

bool right_row_add_record(struct right_columns *columns, const struct record *record,
                          struct error *error)
{
    struct field_list *fields = &columns->fields;

    fields_clear(fields);
    fields_add_record(fields, record);
    if (fields->count > columns->guess_capacity) {
        memory_free(columns->guesses);
        columns->guess_capacity = fields->count;
        columns->guesses = memory_zeroed(fields->count, sizeof(void *));
    }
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

        right_row_add_value(columns, (size_t)name->column, &field->value);
    }
    return true;
}

struct right_row *right_row_end(struct right_columns *columns)
{
    struct right_row *row = (struct right_row *)columns->row.data;
    row->size = (uint32_t)columns->row.size;
    return row;
}
