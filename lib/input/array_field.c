#include "input/array_field.h"

#include "format/json/document.h"
#include "format/json/members.h"
#include "format/json/write.h"

bool array_field_accepts(const struct value *value)
{
    return !value_is_null(value) &&
           slice_starts_with(slice_trim(value_spelling(value)), SLICE("["));
}

/* The array that a string or a cell spells, on one line. */
static bool parse_text(struct array_field *field, const struct value *value, struct arena *arena,
                       struct slice *array, struct error *error)
{
    if (!field->checker) {
        field->checker = memory_alloc(sizeof *field->checker);
        json_checker_init(field->checker);
    }
    struct slice text = value_text(value, arena);
    field->text.size = 0;
    json_compact(&field->text, text);
    if (!json_checker_accepts(field->checker, buffer_slice(&field->text)))
        return error_data(error,
                          "%.*s: %s starts like an array, but is not JSON; text in an array needs "
                          "double quotes, as in [\"a\",\"b\"]",
                          SLICE_ARGS(field->name), phrase_quoted(text).text);
    *array = arena_copy(arena, buffer_slice(&field->text));
    return true;
}

bool array_field_open(struct array_field *field, const struct record *record,
                      const struct value *value, struct arena *arena, struct error *error)
{
    struct slice spelling = value_spelling(value), array = spelling;
    if (value->type != VALUE_NESTED && !parse_text(field, value, arena, &array, error))
        return false;
    fields_clear(&field->elements);
    json_add_elements(&field->elements, array);
    field->record = *record;
    if (record->shape->delimiter) {
        fields_clear(&field->cells);
        fields_add_record(&field->cells, record);
        field->cell = &field->cells.items[shape_find_column(record->shape->names, field->name)];
    } else {
        size_t quote = value->type == VALUE_STRING;
        field->before = slice_between(record->data, spelling.data - quote);
        field->after = slice_between(slice_end(spelling) + quote, slice_end(record_text(record)));
    }
    return true;
}

bool array_field_is_alone(const struct array_field *field)
{
    return !field->record.shape->delimiter && slice_equal(slice_trim(field->after), SLICE("}")) &&
           !memchr(field->before.data, ',', field->before.size);
}

struct record array_field_replace(struct array_field *field, const struct value *value,
                                  struct shape_table *shapes)
{
    if (field->record.shape->delimiter) {
        field->cell->value = *value;
        return record_rebuild(&field->rebuilder, &field->record, &field->cells, shapes);
    }
    field->text.size = 0;
    buffer_add(&field->text, field->before);
    json_write_value(&field->text, value);
    buffer_add(&field->text, field->after);
    struct record record = record_of_json(buffer_slice(&field->text));
    record.line = field->record.line;
    record.origin = field->record.origin;
    return record;
}

struct slice array_field_replace_as_json(struct array_field *field, const struct value *value)
{
    field->cell->value = *value;
    field->text.size = 0;
    json_write_object(&field->text, field->cells.items, field->cells.count);
    return buffer_slice(&field->text);
}

void array_field_release(struct array_field *field)
{
    if (field->checker)
        json_checker_release(field->checker);
    memory_free(field->checker);
    fields_release(&field->elements);
    fields_release(&field->cells);
    rebuilder_release(&field->rebuilder);
    buffer_release(&field->text);
}
