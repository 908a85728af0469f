#include "format/csv/protect.h"

#include "format/comments.h"
#include "format/csv/header.h"

static bool has_any_of(struct slice text, const char *bytes)
{
    for (; *bytes; bytes++)
        if (memchr(text.data, *bytes, text.size))
            return true;
    return false;
}

/* Lists the other delimiters that would split the header into so many cells that they might win. */
static void find_rivals(const struct csv_protector *protector, struct text_list names, char *rivals)
{
    char own = protector->heading.rules.delimiter;
    for (const char *delimiter = CSV_GUESSED_DELIMITERS; *delimiter; delimiter++) {
        size_t cells = 1;
        for (size_t i = 0; i < names.count; i++)
            cells += slice_count(names.items[i], *delimiter);
        if (cells > names.count || (cells == names.count && own != protector->guessed_delimiter))
            *rivals++ = *delimiter;
    }
}

/* A line with fewer than two names is taken for a title, unless it starts with an empty cell and
 * then has a name. So one empty name is written as "". Returns its column, or SIZE_MAX. */
static size_t empty_name_to_show(struct text_list names)
{
    size_t filled = 0, first_empty = SIZE_MAX;
    for (size_t i = names.count; i--;) {
        if (names.items[i].size)
            filled++;
        else
            first_empty = i;
    }
    return !filled || (filled == 1 && first_empty) ? first_empty : SIZE_MAX;
}

/* Takes the names as the reader will find them: a spreadsheet's may have gained an apostrophe. */
static void learn_header(struct csv_protector *protector, struct slice line)
{
    struct csv_heading *heading = &protector->heading;
    struct csv_row *row = &protector->judge.row;
    csv_row_split(row, line, heading->rules, false);
    for (size_t i = 0; i < row->count; i++)
        arena_append(&protector->names, &heading->names,
                     arena_copy(&protector->names, row->cells[i].text));
    csv_heading_init(heading, line);
    csv_judge_prepare(heading);
    protector->follows_separator_line = csv_separator_named(line) != 0;
}

void csv_protector_add_header(struct csv_protector *protector, struct text_list names,
                              struct csv_style style, struct buffer *out)
{
    protector->heading = (struct csv_heading){
        .rules = {.delimiter = style.delimiter, .newline = '\n'}, .is_unquoted = true};
    protector->guessed_delimiter = style.decimal == DECIMAL_COMMA ? ';' : ',';
    protector->checks_every_row = true;

    char rivals[sizeof CSV_GUESSED_DELIMITERS] = "";
    find_rivals(protector, names, rivals);
    size_t start = out->size, shown = empty_name_to_show(names);
    for (size_t i = 0; i < names.count; i++) {
        struct slice name = names.items[i];
        bool follows_blanks =
            !slice_trim(slice_from(buffer_slice(out), start)).size && is_blank(style.delimiter);
        if (i)
            buffer_add_byte(out, style.delimiter);
        bool hides_header =
            csv_name_hides_header(name) || comment_at(protector->comments, name) == COMMENT_PRESENT;
        bool is_padded = slice_trim(name).size < name.size;
        bool misleads = (!i && hides_header) || (follows_blanks && csv_name_starts_json(name));
        bool is_quoted = is_padded || has_any_of(name, rivals) || misleads;
        if (name.size || i == shown)
            csv_write_text(out, name, style, is_quoted);
    }
    if (!names.count)
        buffer_add(out, SLICE("\"\""));
    learn_header(protector, slice_from(buffer_slice(out), start));
    buffer_add_byte(out, '\n');
}

static void add_quoted(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    buffer_add(out, text);
    buffer_add_byte(out, '"');
}

/* Moves the row out of `out`, and splits it. */
static const struct csv_row *take_row(struct csv_protector *protector, struct buffer *out,
                                      size_t start)
{
    protector->copy.size = 0;
    buffer_add(&protector->copy, slice_from(buffer_slice(out), start));
    out->size = start;
    csv_row_split(&protector->judge.row, buffer_slice(&protector->copy), protector->heading.rules,
                  false);
    return &protector->judge.row;
}

/* Quotes the first cell that has any text, unless it is quoted already. */
static void quote_first_cell(struct csv_protector *protector, struct buffer *out, size_t start)
{
    const struct csv_row *row = take_row(protector, out, start);
    bool is_first = true;
    for (size_t i = 0; i < row->count; i++) {
        const struct csv_cell *cell = &row->cells[i];
        if (i)
            buffer_add_byte(out, protector->heading.rules.delimiter);
        if (is_first && cell->raw.size && !cell->is_quoted)
            add_quoted(out, cell->raw);
        else
            buffer_add(out, cell->raw);
        is_first &= !cell->raw.size;
    }
}

/* Leaves quotes on just the first of the cells that need none. */
static void mark(struct csv_protector *protector, struct buffer *out, size_t start)
{
    const struct csv_row *row = take_row(protector, out, start);
    char delimiter = protector->heading.rules.delimiter;
    bool is_marked = false;
    for (size_t i = 0; i < row->count; i++) {
        const struct csv_cell *cell = &row->cells[i];
        if (i)
            buffer_add_byte(out, delimiter);
        if (!csv_is_plain_text(cell->text, delimiter)) {
            buffer_add(out, cell->raw);
        } else if (is_marked) {
            buffer_add(out, cell->text);
        } else {
            add_quoted(out, cell->text);
            is_marked = true;
        }
    }
    struct slice marked = slice_from(buffer_slice(out), start);
    if (!is_marked || slice_equal(marked, buffer_slice(&protector->heading.line)))
        buffer_add_byte(out, '\r');
}

/* A single column's header shows no delimiter, and the reader looks below it for a better one. */
static bool misleads_in_one_column(struct csv_protector *protector, struct slice row)
{
    if (protector->heading.names.count != 1 || slice_starts_with(row, SLICE("\"")))
        return false;
    bool follows_split_row = protector->follows_split_row;
    protector->follows_split_row = has_any_of(row, CSV_GUESSED_DELIMITERS);
    if (memchr(row.data, protector->guessed_delimiter, row.size))
        return true;
    if (protector->rows > CSV_MOST_TITLE_LINES)
        return false;
    if (follows_split_row && protector->follows_split_row)
        return true; /* Two rows in a row that split would pass for a header and its data. */
    return csv_line_starts_json(row) || (protector->rows == 1 && protector->follows_separator_line);
}

static bool needs_first_cell_quoted(struct csv_protector *protector, struct slice row)
{
    bool misleads = misleads_in_one_column(protector, row);
    return misleads || slice_starts_with(row, SLICE(BYTE_ORDER_MARK)) ||
           comment_at(protector->comments, row) == COMMENT_PRESENT;
}

static enum csv_row_kind judge(struct csv_protector *protector, struct slice row)
{
    struct csv_line line = {.text = row,
                            .cells = protector->heading.names.count,
                            .spans_lines = memchr(row.data, '\n', row.size)};
    return csv_judge_row(&protector->judge, &protector->heading, &line);
}

void csv_protector_check_row(struct csv_protector *protector, struct buffer *out, size_t start)
{
    const struct csv_heading *heading = &protector->heading;
    protector->rows++;
    struct slice row = slice_from(buffer_slice(out), start);
    bool is_all_null = slice_count(row, heading->rules.delimiter) == row.size;
    if (is_all_null) {
        size_t delimiters = row.size;
        out->size = start;
        buffer_add(out, SLICE("\"\""));
        buffer_repeat(out, heading->rules.delimiter, delimiters);
    } else if (needs_first_cell_quoted(protector, row) || judge(protector, row) == ROW_BLANK) {
        quote_first_cell(protector, out, start);
    }
    row = slice_from(buffer_slice(out), start);
    bool shows_units =
        !csv_units_check_is_done(&protector->units) &&
        csv_units_check_row(&protector->units, heading, &(struct csv_line){.text = row});
    if (!is_all_null && (shows_units || judge(protector, row) != ROW_DATA))
        mark(protector, out, start);
    protector->checks_every_row = !csv_units_check_is_done(&protector->units) ||
                                  protector->comments.count || heading->names.count == 1;
}

void csv_protector_release(struct csv_protector *protector)
{
    csv_heading_release(&protector->heading);
    csv_judge_release(&protector->judge);
    csv_units_check_release(&protector->units);
    buffer_release(&protector->copy);
    arena_release(&protector->names);
}
