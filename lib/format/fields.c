#include "format/fields.h"

#include "base/buffer.h"
#include "format/csv/cells.h"
#include "format/json/members.h"
#include "value/nested.h"
#include "value/number.h"

void fields_add_record(struct field_list *list, const struct record *record)
{
    list->from_columns |= record->shape->delimiter != 0;
    if (record->shape->delimiter)
        csv_add_cells(list, record_text(record), record->shape);
    else
        json_add_listed_members(list, record_text(record), record->shape->names);
}

void fields_clear(struct field_list *list)
{
    list->count = 0;
    list->from_columns = false;
    arena_reset(&list->arena);
}

void fields_release(struct field_list *list)
{
    memory_free(list->items);
    arena_release(&list->arena);
    *list = (struct field_list){0};
}

struct field *fields_named(const struct field_list *list, struct slice name)
{
    for (size_t i = list->count; i--;)
        if (slice_equal(list->items[i].name, name))
            return &list->items[i];
    for (size_t i = list->count; list->from_columns && i--;)
        if (shape_names_are_alike(list->items[i].name, name))
            return &list->items[i];
    return NULL;
}

struct value fields_remove(struct field_list *list, struct slice name)
{
    struct field *field = fields_named(list, name);
    if (!field)
        return (struct value){0};
    struct value value = field->value;
    memmove(field, field + 1, (size_t)(list->items + --list->count - field) * sizeof *field);
    return value;
}

bool fields_apply_nulls(struct field_list *list, struct text_list markers)
{
    bool has_marker = false;
    for (size_t i = 0; markers.count && i < list->count; i++) {
        struct value *value = &list->items[i].value;
        if (!value_is_null(value) && is_null_marker(markers, value_spelling(value))) {
            *value = value_null();
            has_marker = true;
        }
    }
    return has_marker;
}

/* Whether they are the same number, once any decimal comma and groups of digits are respelled. */
static bool same_digits(const struct value *a, const struct value *b)
{
    if (!number_is_json(a) || !number_is_json(b))
        return false;
    struct buffer both = {0};
    number_write_json(&both, a);
    size_t size = both.size;
    number_write_json(&both, b);
    bool same = slice_equal((struct slice){both.data, size}, slice_from(buffer_slice(&both), size));
    buffer_release(&both);
    return same;
}

bool fields_same_value(const struct value *a, const struct value *b, struct arena *arena)
{
    if (value_is_null(a) || value_is_null(b))
        return value_is_null(a) && value_is_null(b);
    if (a->type != b->type && a->type < VALUE_TEXT && b->type < VALUE_TEXT)
        return false;
    if (slice_equal(value_text(a, arena), value_text(b, arena)))
        return true;
    if (a->type == VALUE_NESTED || b->type == VALUE_NESTED)
        return nested_equal(value_text(a, arena), value_text(b, arena), NULL, NULL);
    return (a->flags | b->flags) & (VALUE_DECIMAL_COMMA | VALUE_GROUPED) && same_digits(a, b);
}

struct value fields_at_path(const struct field_list *list, struct slice path)
{
    struct slice name = path;
    const struct field *field;
    while (!(field = fields_named(list, name))) {
        const char *dot = memrchr(name.data, '.', name.size);
        if (!dot)
            return (struct value){0};
        name.size = (size_t)(dot - name.data);
    }
    if (name.size == path.size)
        return field->value;
    struct field_list inner = {0};
    if (value_is_object(&field->value))
        json_add_members(&inner, value_spelling(&field->value));
    struct value value = fields_at_path(&inner, slice_from(path, name.size + 1));
    fields_release(&inner);
    return value;
}

static void offer_below(const struct field_list *list, struct buffer *path, size_t levels,
                        struct nearest *nearest)
{
    size_t prefix = path->size;
    for (size_t i = 0; i < list->count; i++) {
        path->size = prefix;
        buffer_add(path, list->items[i].name);
        nearest_offer(nearest, buffer_slice(path));
        if (!levels || !value_is_object(&list->items[i].value))
            continue;
        struct field_list inner = {0};
        json_add_members(&inner, value_spelling(&list->items[i].value));
        buffer_add_byte(path, '.');
        offer_below(&inner, path, levels - 1, nearest);
        fields_release(&inner);
    }
}

void fields_offer_names(const struct field_list *list, struct nearest *nearest)
{
    struct buffer path = {0};
    offer_below(list, &path, slice_count(nearest->wanted, '.'), nearest);
    buffer_release(&path);
}
