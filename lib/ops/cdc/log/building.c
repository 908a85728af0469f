#include "ops/cdc/log/building.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/json/members.h"
#include "format/json/write.h"

/* A row's text, and the fields that it was written from. */
struct known_row {
    const char *text;
    struct field *fields;
    size_t count;
    bool from_columns;
};

static void know_row(struct log *log, const struct record *row, const struct field_list *fields)
{
    ARRAY_RESERVE(log->rows, log->row_capacity, log->row_count + 1);
    log->rows[log->row_count++] = (struct known_row){.text = row->data,
                                                     .fields = fields->items,
                                                     .count = fields->count,
                                                     .from_columns = fields->from_columns};
}

struct field_list log_row_fields(struct log *log, const struct record *row)
{
    /* The rows are asked for in about the order in which they were made. */
    size_t first = log->row_found ? log->row_found - 1 : 0;
    for (size_t i = first; i < MIN(first + 5, log->row_count); i++) {
        const struct known_row *known = &log->rows[i];
        if (known->text != row->data)
            continue;
        log->row_found = i;
        return (struct field_list){
            .items = known->fields, .count = known->count, .from_columns = known->from_columns};
    }
    if (!row->shape->delimiter)
        return log_look_inside(log, value_of(VALUE_NESTED, record_text(row)));
    log->scratch.count = 0;
    fields_add_record(&log->scratch, row);
    return log_copy_fields(log, &log->scratch, 0);
}

struct record log_row_of(struct log *log, const struct field_list *fields)
{
    struct record row = log_record_of(log, fields);
    know_row(log, &row, fields);
    return row;
}

/* A name that stands between quotes in a record of JSON has needed no escape there. */
static inline bool is_spelled_as_json(const struct record *record, const struct field *field)
{
    uintptr_t offset = (uintptr_t)field->name.data - (uintptr_t)record->data;
    return field->value.type <= VALUE_STRING && offset - 1 < record->size &&
           field->name.data[-1] == '"';
}

/* Many logs have a row's names and values apart. Joining them needs no look at either. */
static bool join_as_spelled(struct log *log, const struct field_list *fields, struct record *row)
{
    const struct field *end = fields->items + fields->count;
    size_t size = strlen("{");
    for (const struct field *field = fields->items; field < end; field++) {
        if (!is_spelled_as_json(&log->entry->record, field))
            return false;
        size += field->name.size + strlen("\"\":,");
        size += value_is_null(&field->value) ? strlen("null") : field->value.size + strlen("\"\"");
    }
    char *start = arena_alloc(log->arena, size), *to = start;
    for (const struct field *field = fields->items; field < end; field++) {
        to = slice_copy(mempcpy(to, ",\"", 2), field->name);
        to = json_put_own_value(mempcpy(to, "\":", 2), &field->value);
    }
    *start = '{';
    *to++ = '}';
    *row = record_of_json(slice_between(start, to));
    return true;
}

struct record log_record_of(struct log *log, const struct field_list *fields)
{
    struct record row;
    if (fields->count && !log->entry->record.shape->delimiter && join_as_spelled(log, fields, &row))
        return row;
    log->text.size = 0;
    json_write_object(&log->text, fields->items, fields->count);
    return record_of_json(arena_copy(log->arena, buffer_slice(&log->text)));
}

struct value log_array_of(struct log *log, const struct field_list *elements)
{
    log->text.size = 0;
    json_write_array(&log->text, elements->items, elements->count);
    return value_of(VALUE_NESTED, arena_copy(log->arena, buffer_slice(&log->text)));
}

struct record log_overlay(struct log *log, struct value row, struct value changed)
{
    if (!value_is_object(&row))
        return (struct record){0};
    struct field_list own = log_look_inside(log, row), changes = log_look_inside(log, changed);
    if (!changes.count && log_is_as_written(log, value_spelling(&row), &own))
        return log_record(row);
    struct field_list fields = log_copy_fields(log, &own, changes.count);
    for (size_t i = 0; i < changes.count; i++) {
        struct field *field = fields_named(&fields, changes.items[i].name);
        if (field)
            field->value = changes.items[i].value;
        else
            fields.items[fields.count++] = changes.items[i];
    }
    return log_row_of(log, &fields);
}

/* The row keeps its envelope's fields, and an offset among those differs when it is sent again. */
static uint32_t print_of_own_fields(struct log *log, enum change_op op)
{
    struct field_list own = log_own_fields(log);
    uint32_t print = 0;
    for (size_t i = 0; i < own.count; i++) {
        if (!fields_named(&log->top, own.items[i].name))
            continue;
        print = change_hash(own.items[i].name, print + op);
        print = change_hash(value_spelling(&own.items[i].value), print);
    }
    return print;
}

/* Markers mostly stand at the ends of a record, so that the row is all of a piece. */
static bool is_of_a_piece(const struct log *log)
{
    const struct field_list *kept = &log->top, *all = &log->as_read;
    for (size_t i = 0; kept->count && i + kept->count <= all->count; i++)
        if (all->items[i].value.data == kept->items->value.data)
            return all->items[i + kept->count - 1].value.data ==
                   kept->items[kept->count - 1].value.data;
    return false;
}

void log_set_flat_row(struct log *log, struct change *change)
{
    if (log->wrapped.size)
        change->print = print_of_own_fields(log, change->op);
    const struct record *record = &log->entry->record;
    struct record *row = change->op == CHANGE_DELETE ? &change->before : &change->after;
    const struct field_list *fields = log_top(log);
    bool is_copied = log->is_top_as_written && is_of_a_piece(log) &&
                     record_keep_stretch(&log->rebuilder, record, fields, log->arena, row);
    if (!is_copied) {
        is_copied =
            log->is_top_as_written && record_keep_fields(&log->rebuilder, record, fields, row);
        if (!is_copied)
            *row = record_rebuild(&log->rebuilder, record, &log->top, &log->context->shapes);
        row->data = arena_copy(log->arena, record_text(row)).data;
    }
    if (is_copied || !record->shape->delimiter) /* Other cells may have been respelled. */
        know_row(log, row, &log->top);
    change->flags |= CHANGE_NO_OLD_ROWS;
}

struct slice log_join(struct log *log, struct slice first, struct slice second, struct slice third)
{
    char *start = arena_alloc(log->arena, first.size + second.size + third.size + strlen("::"));
    char *at = slice_copy(start, first);
    *at++ = ':';
    at = slice_copy(at, second);
    if (third.size)
        *at++ = ':';
    return slice_between(start, slice_copy(at, third));
}

struct slice log_printf(struct log *log, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return arena_copy(log->arena, slice_of(text));
}

struct change *log_add(struct log *log, enum change_op op)
{
    ARRAY_RESERVE(log->changes, log->capacity, log->count + 1);
    struct change *change = change_copy(&log->changes[log->count++], &log->blank);
    change->op = op;
    return change;
}

void log_note_type(struct log *log, struct slice column, struct slice type)
{
    if (!type.size)
        return;
    codec_put_bytes(&log->types, column);
    codec_put_bytes(&log->types, type);
}

void log_give_types(struct log *log, struct change *change)
{
    if (!log->types.size)
        return;
    change->types = arena_copy(log->arena, buffer_slice(&log->types));
    change->flags |= CHANGE_TYPED;
    log->types.size = 0;
}
