/* The rows of W3C extended logs, as from IIS and CloudFront, and of Zeek's logs. */
#include "format/json/write.h"
#include "format/log/reader.h"
#include "format/log/text.h"
#include "format/log/w3c_columns.h"

/* Takes a cell in quotes, inside which a quote is doubled. A quote that is not closed just before a
 * separator is an ordinary character. */
static bool take_quoted(struct slice *rest, char separator, struct value *cell)
{
    struct slice ahead = *rest;
    if (!text_take_byte(&ahead, '"'))
        return false;
    *cell = value_of(VALUE_TEXT, ahead);
    for (;;) {
        const char *quote = memchr(ahead.data, '"', ahead.size);
        if (!quote)
            return false;
        ahead = slice_between(quote + 1, slice_end(ahead));
        cell->size = (uint32_t)(quote - cell->data);
        if (!text_take_byte(&ahead, '"'))
            break;
        cell->flags = VALUE_ESCAPED;
    }
    if (ahead.size && !text_take_byte(&ahead, separator))
        return false;
    *rest = ahead;
    return true;
}

/* Lists the cells, as yet without names. Spaces may come several at a time. */
static void split_row(struct field_list *cells, struct slice row, char separator, bool has_quotes)
{
    cells->count = 0;
    if (separator == ' ')
        row = slice_trim(row);
    for (bool is_last = false; !is_last;) {
        struct value cell;
        const char *start = row.data;
        if (!has_quotes || !take_quoted(&row, separator, &cell))
            cell = value_of(VALUE_CELL, text_take_until(&row, separator));
        fields_add(cells, SLICE(""), cell);
        is_last = !row.size && (row.data == start || row.data[-1] != separator);
        if (separator == ' ')
            text_take_blanks(&row);
    }
}

/* IIS does not escape a quote that a client has sent, so quotes count only if the row then fits. */
static bool split_to_fit(struct field_list *cells, struct slice row,
                         const struct w3c_columns *columns, struct error *error)
{
    char separator = columns->separator;
    if (!separator) {
        struct slice inside = slice_trim(row);
        separator = memchr(inside.data, '\t', inside.size) ? '\t' : ' ';
    }
    split_row(cells, row, separator, columns->has_quotes);
    size_t count = cells->count;
    if (count != columns->count)
        split_row(cells, row, separator, false);
    if (cells->count != columns->count && !columns->separator)
        split_row(cells, row, ' ', true);
    return cells->count == columns->count ||
           error_data(error, "%s has %zu values where the log names %zu fields; is it cut short?",
                      phrase_quoted(row).text, count, columns->count);
}

static struct value typed(struct slice text, const struct w3c_column *column,
                          const struct w3c_columns *columns)
{
    if (!text.size || slice_equal(text, columns->unset))
        return value_null();
    if (slice_equal(text, columns->empty))
        return value_of(VALUE_TEXT, SLICE(""));
    if (column->type != VALUE_BOOLEAN)
        return value_of(column->type, text);
    if (slice_equal(text, SLICE("T")))
        return value_of(VALUE_BOOLEAN, SLICE("true"));
    if (slice_equal(text, SLICE("F")))
        return value_of(VALUE_BOOLEAN, SLICE("false"));
    return value_of(VALUE_TEXT, text);
}

/* One of Zeek's sets or vectors. */
static struct value array_of(struct slice text, const struct w3c_column *column,
                             struct log_reader *reader)
{
    const struct w3c_columns *columns = reader->columns;
    struct buffer *out = &reader->scratch;
    if (slice_equal(text, columns->unset))
        return value_null();
    if (slice_equal(text, columns->empty))
        text.size = 0;
    out->size = 0;
    buffer_add_byte(out, '[');
    while (text.size) {
        struct value element =
            typed(text_take_until(&text, columns->set_separator), column, columns);
        json_write_value(out, &element);
        if (text.size)
            buffer_add_byte(out, ',');
    }
    buffer_add_byte(out, ']');
    return value_of(VALUE_NESTED, arena_copy(&reader->fields.arena, buffer_slice(out)));
}

/* The standard has all times in UTC. */
static struct value timestamp_of(struct log_reader *reader)
{
    const struct w3c_columns *columns = reader->columns;
    const struct field *fields = reader->fields.items;
    struct slice clock = value_spelling(&fields[columns->time_column].value), date = columns->date;
    if (columns->date_column >= 0)
        date = value_spelling(&fields[columns->date_column].value);
    if (!date.size || !clock.size)
        return value_null();
    struct buffer *out = &reader->scratch;
    out->size = 0;
    buffer_add(out, date);
    buffer_add_byte(out, 'T');
    buffer_add(out, clock);
    if (!columns->is_local && is_digit(slice_end(clock)[-1]))
        buffer_add_byte(out, 'Z');
    return value_of(VALUE_TEXT, buffer_slice(out));
}

static enum scan_result read_line(struct log_reader *reader, struct slice line, struct error *error)
{
    if (text_starts_with(line, '#')) {
        if (w3c_take_directive(&reader->state, line))
            w3c_columns_discard(&reader->columns);
        return SCAN_BLANK;
    }
    if (!reader->columns)
        reader->columns = w3c_columns_make(&reader->state, reader->options->header);
    const struct w3c_columns *columns = reader->columns;
    struct field_list *fields = &reader->fields;
    if (!columns->count) {
        error_write(error, ERROR_DATA,
                    "no #Fields line comes before %s; do not skip it with --comment or --skip, or "
                    "else name the fields with --header A,B",
                    phrase_quoted(line).text);
        return SCAN_BAD;
    }
    if (!split_to_fit(fields, line, columns, error))
        return SCAN_BAD;
    for (size_t i = 0; i < columns->count; i++) {
        const struct w3c_column *column = &columns->items[i];
        struct field *field = &fields->items[i];
        struct slice text = value_spelling(&field->value);
        field->name = column->name;
        if (column->is_list)
            field->value = array_of(text, column, reader);
        else if (field->value.type == VALUE_CELL || slice_equal(text, columns->unset))
            field->value = typed(text, column, columns);
    }
    if (columns->time_column >= 0)
        fields_add(fields, SLICE("timestamp"), timestamp_of(reader));
    json_write_object(&reader->json, fields->items, fields->count);
    return SCAN_RECORD;
}

static void skim(struct log_state *state, struct slice block)
{
    for (const char *mark; (mark = memchr(block.data, '#', block.size));) {
        const char *newline = memrchr(block.data, '\n', (size_t)(mark - block.data));
        block = slice_between(newline ? newline + 1 : block.data, slice_end(block));
        w3c_take_directive(state, text_bare_line(slice_take_line(&block)));
    }
}

const struct log_format log_w3c = {.name = "w3c", .read = read_line, .skim = skim};
