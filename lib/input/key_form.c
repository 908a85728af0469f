#include "input/key_form.h"

#include "format/parquet/known_type.h"
#include "value/number.h"
#include "value/time/write.h"

struct key_form key_form_of_type(const struct data_type *column)
{
    switch (column->kind) {
    case TYPE_DECIMAL:
        return (struct key_form){.kind = KEY_NUMBER, .scale = column->scale};
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return (struct key_form){.kind = KEY_NUMBER, .scale = 1};
    case TYPE_LOCAL_TIMESTAMP:
        return (struct key_form){.kind = KEY_LOCAL_TIME};
    case TYPE_TIMESTAMP:
        return (struct key_form){.kind = KEY_INSTANT};
    default:
        return (struct key_form){.kind = KEY_TEXT};
    }
}

struct key_form key_form_of(const struct data_type *columns, struct slice field)
{
    if (!columns)
        return (struct key_form){.kind = KEY_TEXT};
    const struct data_type *column = type_child(columns, field);
    if (column)
        return key_form_of_type(column);
    struct known_type root = known_type_of_column(columns), inner = known_type_at(&root, field);
    return key_form_of_type(&inner.type);
}

void key_form_merge(struct key_form *form, struct key_form other)
{
    bool differs = form->kind != other.kind || form->scale != other.scale;
    form->is_mixed |= other.is_mixed || (form->kind && other.kind && differs);
    form->kind = MAX(form->kind, other.kind);
    form->scale = MAX(form->scale, other.scale);
}

struct key_form key_form_after(struct key_form form, struct key_form own)
{
    if (!form.is_mixed || own.kind > form.kind)
        return own;
    form.is_mixed = own.is_mixed;
    return form;
}

/* Only zeros at the end of the fraction are added or taken away, so nothing is rounded. */
static struct value respell_number(const struct value *value, int scale, struct arena *arena)
{
    struct slice text = value_spelling(value);
    if (!text.size || number_json_length(text) != text.size || memchr(text.data, 'e', text.size) ||
        memchr(text.data, 'E', text.size))
        return *value;
    const char *point = memchr(text.data, '.', text.size);
    size_t whole = point ? (size_t)(point - text.data) : text.size;
    while (point && text.size > whole + 1 && text.data[text.size - 1] == '0')
        text.size--;
    size_t places = MAX(point ? text.size - whole - 1 : 0, (size_t)scale);
    size_t size = places ? whole + 1 + places : whole;
    char *digits = arena_alloc(arena, size);
    for (size_t i = 0; i < size; i++)
        digits[i] = (char)(i < text.size ? text.data[i] : '0');
    if (places)
        digits[whole] = '.';
    return value_of(VALUE_NUMBER, (struct slice){digits, size});
}

/* A local time is written as the clock of --input-tz shows it. */
static struct value respell_time(const struct value *value, bool is_local,
                                 const struct time_format *given, struct arena *arena)
{
    struct time_format format = *given;
    format.also_auto = true;
    format.needs_zone = false;
    format.watch = NULL;
    int64_t time;
    if (time_parse(&format, NULL, value, &time) != TIME_OK)
        return *value;
    if (is_local && format.zone)
        time += zone_offset(format.zone, floor_divide(time, SECOND)) * SECOND;
    char *text = arena_alloc(arena, TIME_MOST_BYTES);
    char *end = time_put_iso(text, NULL, time, &(struct time_text){0});
    return value_of(VALUE_STRING, slice_between(text, end - is_local));
}

struct value key_form_apply(struct key_form form, const struct value *value,
                            const struct time_format *format, struct arena *arena)
{
    if (!form.is_mixed || value_is_null(value))
        return *value;
    if (form.kind == KEY_NUMBER)
        return respell_number(value, form.scale, arena);
    return respell_time(value, form.kind == KEY_LOCAL_TIME, format, arena);
}
