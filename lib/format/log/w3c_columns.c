#include "format/log/w3c_columns.h"

#include "format/log/text.h"
#include "value/shape.h"
#include "value/time/spelling.h"

static const char *const directives[KEPT_COUNT] = {
    [KEPT_FIELDS] = "fields",
    [KEPT_DATE] = "date",
    [KEPT_TIME_FORMAT] = "time format",
    [KEPT_SEPARATOR] = "separator",
    [KEPT_SET_SEPARATOR] = "set_separator",
    [KEPT_EMPTY_FIELD] = "empty_field",
    [KEPT_UNSET_FIELD] = "unset_field",
    [KEPT_TYPES] = "types",
};

/* Zeek spells it as in \x09. It is 0 in other logs. */
static char separator_of(const struct log_state *state)
{
    struct slice text = state->kept[KEPT_SEPARATOR];
    if (text.size == 4 && text_take_prefix(&text, SLICE("\\x"))) {
        int32_t code = value_hex_escape((const char[]){'0', '0', text.data[0], text.data[1]});
        return (char)MAX(code, 0);
    }
    return (char)(text.size ? text.data[0] : 0);
}

/* W3C has a colon after a directive's name, and Zeek has its separator. */
static bool take_name(struct slice *rest, enum kept_line kept, char separator)
{
    struct slice ahead = *rest, name = slice_of(directives[kept]);
    if (ahead.size <= name.size || !slice_equal_ignoring_case(text_take(&ahead, name.size), name))
        return false;
    char next = text_take(&ahead, 1).data[0];
    bool is_zeek = next == '\t' || (separator && next == separator);
    if (next != ':' && !is_zeek && !(kept == KEPT_SEPARATOR && next == ' '))
        return false;
    *rest = ahead;
    return true;
}

bool w3c_take_directive(struct log_state *state, struct slice line)
{
    if (!text_take_byte(&line, '#'))
        return false;
    for (enum kept_line kept = KEPT_FIELDS; kept < KEPT_COUNT; kept++) {
        if (!take_name(&line, kept, separator_of(state)))
            continue;
        if (kept == KEPT_FIELDS) {
            state->kept[KEPT_TYPES].size = 0;
            /* Such a log may follow one of Zeek's, after `cat`. */
            for (size_t i = KEPT_SEPARATOR; line.data[-1] == ':' && i < KEPT_COUNT; i++)
                state->kept[i].size = 0;
        }
        state->kept[kept] = slice_trim(line);
        return true;
    }
    return false;
}

static struct text_list split_names(struct slice text, char separator, struct arena *arena)
{
    struct text_list names = {0};
    while (text.size) {
        size_t size = 0;
        while (size < text.size &&
               (separator ? text.data[size] != separator : !is_blank(text.data[size])))
            size++;
        arena_append(arena, &names, text_take(&text, size));
        text_take(&text, MIN(text.size, 1));
        text_take_blanks(&text);
    }
    return names;
}

static void set_type(struct w3c_column *column, struct slice type)
{
    if (slice_ends_with(type, SLICE("]"))) {
        column->is_list = true;
        text_take_until(&type, '[');
        type = text_take_until(&type, ']');
    }
    if (slice_equal(type, SLICE("bool")))
        column->type = VALUE_BOOLEAN;
    if (slice_equal(type, SLICE("string")) || slice_equal(type, SLICE("enum")))
        column->type = VALUE_TEXT;
}

/* The day of #Date, which the standard spells as 12-Jan-1996, and IIS as 1996-01-12. */
static struct slice date_of(const struct log_state *state, struct arena *arena)
{
    struct clock_reading reading = {0};
    struct slice text = state->kept[KEPT_DATE];
    if (!text.size || !time_spelling_parse(text, &reading))
        return SLICE("");
    struct buffer day = {0};
    buffer_printf(&day, "%04d-%02d-%02d", reading.date.year, reading.date.month, reading.date.day);
    text = arena_copy(arena, buffer_slice(&day));
    buffer_release(&day);
    return text;
}

static void find_time(struct w3c_columns *columns, struct text_list names,
                      const struct log_state *state)
{
    columns->date_column = MAX(shape_find_column(names, SLICE("date")), -1);
    columns->time_column = MAX(shape_find_column(names, SLICE("time")), -1);
    columns->date = date_of(state, &columns->arena);
    columns->is_local = slice_equal_ignoring_case(state->kept[KEPT_TIME_FORMAT], SLICE("local"));
    bool has_date = columns->date_column >= 0 || columns->date.size;
    if (!has_date || text_list_find(names, SLICE("timestamp")) >= 0)
        columns->time_column = -1;
}

static void find_marks(struct w3c_columns *columns, const struct log_state *state)
{
    const struct slice *kept = state->kept;
    columns->separator = separator_of(state);
    columns->has_quotes = !columns->separator;
    /* Exchange's logs have commas. */
    if (!columns->separator && slice_count(kept[KEPT_FIELDS], ',') &&
        !slice_count(kept[KEPT_FIELDS], ' '))
        columns->separator = ',';
    columns->set_separator =
        (char)(kept[KEPT_SET_SEPARATOR].size ? kept[KEPT_SET_SEPARATOR].data[0] : ',');
    columns->unset = kept[KEPT_UNSET_FIELD].size ? kept[KEPT_UNSET_FIELD] : SLICE("-");
    columns->empty = kept[KEPT_EMPTY_FIELD];
}

struct w3c_columns *w3c_columns_make(const struct log_state *state, struct text_list header)
{
    struct w3c_columns *columns = memory_zeroed(1, sizeof *columns);
    struct arena *arena = &columns->arena;
    find_marks(columns, state);
    struct text_list names = split_names(state->kept[KEPT_FIELDS], columns->separator, arena);
    struct text_list types = split_names(state->kept[KEPT_TYPES], columns->separator, arena);
    if (!names.count)
        names = header;
    columns->count = names.count;
    columns->items = arena_alloc(arena, names.count * sizeof *columns->items);
    for (size_t i = 0; i < names.count; i++) {
        columns->items[i] = (struct w3c_column){.name = names.items[i], .type = VALUE_CELL};
        if (i < types.count)
            set_type(&columns->items[i], types.items[i]);
    }
    find_time(columns, names, state);
    return columns;
}

void w3c_columns_discard(struct w3c_columns **columns)
{
    if (*columns)
        arena_release(&(*columns)->arena);
    memory_free(*columns);
    *columns = NULL;
}
