#include "format/csv/irregular.h"

#include "base/text/utf8.h"
#include "format/csv/cells.h"
#include "format/csv/write.h"

/* The column of the first header that a row's cell belongs to, or -1. */
static int column_of(const struct csv_scanner *scanner, size_t index)
{
    const struct csv_layout *layout = scanner->layout;
    if (layout)
        return index < layout->count ? layout->columns[index] : -1;
    return index < scanner->dialect->shape->names.count ? (int)index : -1;
}

static size_t layout_width(const struct csv_scanner *scanner)
{
    return scanner->layout ? scanner->layout->count : scanner->dialect->shape->names.count;
}

static bool is_padded(const struct csv_scanner *scanner)
{
    return scanner->layout ? scanner->layout->is_padded : scanner->dialect->padded;
}

/* Whether the current row has `c` after a backslash, and the user has not said what that means. */
static bool may_escape(const struct csv_scanner *scanner, char c)
{
    return !scanner->dialect->options.escape &&
           memmem(scanner->raw.data, scanner->raw.size, (char[]){'\\', c}, 2);
}

enum scan_result csv_refuse_cell(const struct csv_scanner *scanner, size_t index, struct slice raw,
                                 const char *complaint, struct error *error)
{
    int column = column_of(scanner, index);
    error_write(error, ERROR_DATA, "%s %s", phrase_quoted(slice_trim(raw)).text, complaint);
    if (column >= 0)
        error_write_prefix(error,
                           "%.*s: ", SLICE_ARGS(scanner->dialect->shape->names.items[column]));
    return SCAN_BAD;
}

const char *csv_complaint_after_quote(const struct csv_scanner *scanner)
{
    if (may_escape(scanner, '"'))
        return "has text after its closing quote; if \\\" stands for a quote, say so with "
               "--escape backslash";
    return "has text after its closing quote; double any quote inside a quoted cell, or if "
           "quotes are ordinary characters, say so with --quote none";
}

enum scan_result csv_refuse_open_quote(struct csv_scanner *scanner, struct error *error)
{
    scanner->raw = slice_from(scanner->block, scanner->at);
    scanner->at = (uint32_t)scanner->block.size;
    error_write(error, ERROR_DATA, "%s opens a quote that is never closed; close it, or %s",
                phrase_quoted(scanner->raw).text,
                may_escape(scanner, '"')
                    ? "if \\\" stands for a quote, say so with --escape backslash"
                    : "if quotes are ordinary characters, say so with --quote none");
    return SCAN_BAD;
}

static void warn_of_missing_column(struct csv_scanner *scanner, const struct csv_layout *layout)
{
    struct text_list names = scanner->dialect->shape->names;
    bool *is_present = arena_zeroed(scanner->arena, names.count);
    for (size_t i = 0; i < layout->count; i++)
        is_present[layout->columns[i]] = true;
    for (size_t i = 0; i < names.count; i++)
        if (!is_present[i] && names.items[i].size)
            doubts_raise(scanner->doubts,
                         "%s is a second header with no column %s, so that is null below it",
                         phrase_quoted(scanner->raw).text, phrase_quoted(names.items[i]).text);
}

static void follow_header(struct csv_scanner *scanner)
{
    const struct csv_judge *judge = &scanner->judge;
    struct csv_layout *layout = arena_zeroed(scanner->arena, csv_layout_size(judge->named));
    bool is_copy = slice_equal(scanner->raw, buffer_slice(&scanner->dialect->heading.line));
    layout->is_padded = is_copy ? scanner->dialect->padded : csv_header_is_padded(&judge->row);
    layout->count = judge->named;
    bool is_as_first = layout->count == scanner->dialect->shape->names.count &&
                       layout->is_padded == scanner->dialect->padded;
    for (size_t i = 0; i < layout->count; i++) {
        layout->columns[i] = judge->columns[i];
        is_as_first &= layout->columns[i] == (int)i;
    }
    warn_of_missing_column(scanner, layout);
    csv_scanner_set_layout(scanner, is_as_first ? NULL : layout);
}

static enum scan_result refuse_foreign_header(struct csv_scanner *scanner, struct error *error)
{
    static const struct csv_layout foreign = {.is_foreign = true};
    csv_scanner_set_layout(scanner, &foreign);
    error_write(error, ERROR_DATA,
                "%s is a second header, with other columns or another delimiter than the first; "
                "give the files as separate arguments",
                phrase_quoted(scanner->raw).text);
    return SCAN_BAD;
}

static enum scan_result act_on_header(struct csv_scanner *scanner, enum csv_row_kind kind,
                                      struct error *error)
{
    const struct dialect_options *options = &scanner->dialect->options;
    if (options->header.count) {
        doubts_raise(scanner->doubts,
                     "%s looks like a header, and was read as a record, since --header is given; "
                     "a file's own header needs --skip 1 as well",
                     phrase_quoted(scanner->raw).text);
        return SCAN_RECORD;
    }
    if (options->is_carried || kind == ROW_LIKE_HEADER) {
        doubts_raise(scanner->doubts,
                     "%s looks like a second header, and was read as a record; if it is a header, "
                     "remove it, or give the files as separate arguments",
                     phrase_quoted(scanner->raw).text);
        return SCAN_RECORD;
    }
    if (kind == ROW_FOREIGN_HEADER)
        return refuse_foreign_header(scanner, error);
    follow_header(scanner);
    return SCAN_BLANK;
}

/* The options that would settle it do not apply to a carried file, so this names none. */
static enum scan_result warn_of_carried_row(struct csv_scanner *scanner)
{
    doubts_raise(scanner->doubts,
                 "%s may not be one record, but was kept as one, since options such as --comment, "
                 "--quote and --totals do not apply to this file; to use them, give it as input",
                 phrase_quoted(scanner->raw).text);
    return SCAN_RECORD;
}

static enum scan_result act_on_totals(struct csv_scanner *scanner, enum csv_row_kind kind,
                                      struct error *error)
{
    if (scanner->dialect->options.is_carried && kind == ROW_RULER)
        return warn_of_carried_row(scanner);
    if (scanner->dialect->totals)
        return scanner->dialect->totals == TOTALS_DROP ? SCAN_TOTALS : SCAN_RECORD;
    if (kind == ROW_LIKE_RULER) {
        doubts_raise(scanner->doubts,
                     "%s looks like an SQL client's ruler or footer, and was read as a record; say "
                     "which it is with --totals drop or --totals keep",
                     phrase_quoted(scanner->raw).text);
        return SCAN_RECORD;
    }
    if (scanner->dialect->options.tolerates_totals) {
        doubts_raise(
            scanner->doubts,
            "%s looks like totals or an SQL client's footer, and was read as a record; say "
            "which it is with --totals drop or --totals keep",
            phrase_quoted(scanner->raw).text);
        return SCAN_RECORD;
    }
    error_write(error, ERROR_DATA,
                "%s looks like %s; say which it is with --totals drop or --totals keep",
                phrase_quoted(scanner->raw).text,
                kind == ROW_TOTALS ? "a row of totals, which would count its data twice"
                                   : "an SQL client's ruler or footer, and not a record");
    return SCAN_BAD;
}

static void warn_of_lookalike(struct csv_scanner *scanner, enum csv_row_kind kind)
{
    const struct dialect *dialect = scanner->dialect;
    struct phrase row = phrase_quoted(scanner->raw);
    if (kind == ROW_LIKE_COMMENT)
        doubts_raise(scanner->doubts,
                     "%s looks like a comment, and was read as a record; --comment TEXT skips the "
                     "lines that start with TEXT",
                     row.text);
    if (kind == ROW_LIKE_NOTE && dialect->totals != TOTALS_KEEP)
        doubts_raise(scanner->doubts,
                     "%s looks like a title or a footer, and was read as a record; --comment TEXT "
                     "skips the lines that start with TEXT, and --totals keep says that it is data",
                     row.text);
    if (kind == ROW_LIKE_SEVERAL && !dialect->options.quote)
        doubts_raise(scanner->doubts,
                     "%s was read as one record, though without its quotes each line is a whole "
                     "row; say what a quote is with --quote none or --quote double",
                     row.text);
}

static bool has_escapes(struct csv_scanner *scanner, const struct csv_line *line)
{
    const struct csv_heading *heading = &scanner->dialect->heading;
    char delimiter = heading->rules.delimiter;
    if (delimiter != '\t' && line->cells == layout_width(scanner) && !may_escape(scanner, 'N') &&
        !may_escape(scanner, '"'))
        return false;
    /* An escaped line end or delimiter leaves a row with the wrong number of cells. */
    if (line->cells != layout_width(scanner) &&
        (slice_ends_with(line->text, SLICE("\\")) || may_escape(scanner, delimiter)))
        return true;
    csv_row_split(&scanner->row, line->text, heading->rules, is_padded(scanner));
    for (size_t i = 0; i < scanner->row.count; i++) {
        const struct csv_cell *cell = &scanner->row.cells[i];
        if (cell->is_quoted || is_null_marker(heading->nulls, cell->text))
            continue;
        if (csv_looks_escaped(cell->text, delimiter))
            return true;
        bool has_quote = !heading->rules.ignores_quotes && slice_count(cell->text, '"');
        if (has_quote && may_escape(scanner, '"') && *cell->text.data != '{')
            return true;
    }
    return false;
}

static void warn_of_escapes(struct csv_scanner *scanner, const struct csv_line *line)
{
#define LITERAL_BACKSLASHES \
    "%s looks as if it has backslash escapes, and was read as it stands; say which with " \
    "--escape backslash or --escape none"
    const struct dialect_options *options = &scanner->dialect->options;
    if (options->escape || options->is_carried || !scanner->doubts)
        return;
    if (!memchr(line->text.data, '\\', line->text.size))
        return;
    if (doubts_have(scanner->doubts, LITERAL_BACKSLASHES) || !has_escapes(scanner, line))
        return;
    doubts_raise(scanner->doubts, LITERAL_BACKSLASHES, phrase_quoted(line->text).text);
#undef LITERAL_BACKSLASHES
}

static void warn_of_short_row(struct csv_scanner *scanner, const struct csv_line *line)
{
    if (line->cells >= layout_width(scanner))
        return;
    if (slice_end(line->text) == slice_end(scanner->block))
        doubts_raise(scanner->doubts,
                     "the last line, %s, has no line end and only %zu of %zu cells; is the file "
                     "cut short?",
                     phrase_quoted(line->text).text, line->cells, layout_width(scanner));
    const char delimiter[] = {'\\', scanner->dialect->shape->delimiter};
    if (scanner->dialect->heading.rules.has_escapes &&
        memmem(line->text.data, line->text.size, delimiter, sizeof delimiter))
        doubts_raise(scanner->doubts,
                     "%s is short of cells under --escape backslash; does a cell end in a "
                     "backslash that escapes nothing?",
                     phrase_quoted(line->text).text);
}

enum scan_result csv_screen(struct csv_scanner *scanner, struct csv_line *line, struct error *error)
{
    enum csv_row_kind kind = csv_judge_row(&scanner->judge, &scanner->dialect->heading, line);
    const struct csv_layout *layout = scanner->layout;
    if (kind == ROW_BLANK)
        return SCAN_BLANK;
    if (layout && layout->is_foreign && kind != ROW_HEADER) {
        error_write(error, ERROR_DATA,
                    "%s is below a second header that does not fit the first; give the files as "
                    "separate arguments",
                    phrase_quoted(line->text).text);
        return SCAN_BAD;
    }
    switch (kind) {
    case ROW_OF_NULLS:
        line->text.size = 0;
        return SCAN_RECORD;
    case ROW_HEADER:
    case ROW_FOREIGN_HEADER:
    case ROW_LIKE_HEADER:
        return act_on_header(scanner, kind, error);
    case ROW_TOTALS:
    case ROW_RULER:
    case ROW_LIKE_RULER:
        return act_on_totals(scanner, kind, error);
    case ROW_DATA:
        warn_of_escapes(scanner, line);
        warn_of_short_row(scanner, line);
        return SCAN_RECORD;
    default:
        if (scanner->dialect->options.is_carried && kind != ROW_LIKE_NOTE)
            return warn_of_carried_row(scanner);
        warn_of_lookalike(scanner, kind);
        return SCAN_RECORD;
    }
}

static enum scan_result refuse_wide_row(const struct csv_scanner *scanner, size_t count,
                                        struct error *error)
{
    char delimiter = scanner->dialect->shape->delimiter;
    const char *advice = "";
    if (may_escape(scanner, delimiter) || may_escape(scanner, '"'))
        advice = ", or if a backslash escapes it, say so with --escape backslash";
    else if (layout_width(scanner) == 1)
        advice =
            ", or name the file's own with --delimiter, or a decimal comma with --decimal comma";
    error_write(error, ERROR_DATA,
                "%s has %zu cells and the header %zu; quote any cell that holds the delimiter%s",
                phrase_quoted(scanner->raw).text, count, layout_width(scanner), advice);
    return SCAN_BAD;
}

/* Puts the row's cells in `fields`, as text or null. */
static void decode_cells(struct csv_scanner *scanner, struct slice text)
{
    const struct dialect *dialect = scanner->dialect;
    struct field_list *fields = &scanner->fields;
    if (csv_rules_are_usual(dialect->heading.rules)) {
        csv_add_decoded(fields, text, dialect->shape->delimiter, is_padded(scanner));
        return;
    }
    csv_row_split(&scanner->row, text, dialect->heading.rules, is_padded(scanner));
    for (size_t i = 0; i < scanner->row.count; i++) {
        const struct csv_cell *cell = &scanner->row.cells[i];
        fields_add(fields, SLICE(""),
                   cell->is_null ? value_null() : value_of(VALUE_TEXT, cell->text));
    }
}

/* Writes the first `count` of `fields` to `rewritten`, each in its column. */
static void write_in_order(struct csv_scanner *scanner, size_t count)
{
    const struct shape *shape = scanner->dialect->shape;
    const struct field *cells = scanner->fields.items;
    if (scanner->layout) {
        struct field *ordered =
            arena_zeroed(&scanner->fields.arena, shape->names.count * sizeof *ordered);
        for (size_t i = 0; i < count; i++)
            ordered[column_of(scanner, i)] = cells[i];
        cells = ordered;
        count = shape->names.count;
    }
    struct csv_style style = {.delimiter = shape->delimiter};
    bool had_escapes = scanner->dialect->heading.rules.has_escapes;
    scanner->rewritten.size = 0;
    for (size_t i = 0; i < shape->names.count; i++) {
        if (i)
            buffer_add_byte(&scanner->rewritten, shape->delimiter);
        if (i >= count || value_is_null(&cells[i].value))
            continue;
        struct slice text = value_spelling(&cells[i].value);
        csv_write_text(&scanner->rewritten, text, style,
                       had_escapes && csv_looks_escaped(text, shape->delimiter));
    }
}

enum scan_result csv_regularise(struct csv_scanner *scanner, const struct csv_line *line,
                                struct record *record, struct cell *cells, struct error *error)
{
    const struct dialect *dialect = scanner->dialect;
    struct field_list *fields = &scanner->fields;
    size_t width = layout_width(scanner);
    if (line->cells > RECORD_MOST_FIELDS)
        return refuse_wide_row(scanner, line->cells, error);
    fields_clear(fields);
    decode_cells(scanner, line->text);
    size_t count = fields->count;
    while (count > width && value_is_null(&fields->items[count - 1].value))
        count--;
    if (count > width)
        return refuse_wide_row(scanner, count, error);
    if (width == 1 && fields->count > 1 && !dialect->options.delimiter && !dialect->options.format)
        doubts_raise(scanner->doubts,
                     "%s was read without its last character, which was taken for a delimiter; if "
                     "it is none, name the file's own with --delimiter",
                     phrase_quoted(line->text).text);
    write_in_order(scanner, count);
    record->data = arena_copy(scanner->arena, buffer_slice(&scanner->rewritten)).data;
    record->size = (uint32_t)scanner->rewritten.size;
    fields_clear(fields);
    csv_add_cells(fields, record_text(record), dialect->shape);
    for (size_t i = 0; i < dialect->column_count; i++) {
        int index = dialect->columns[i];
        cells[i].value = index < 0 ? (struct value){0} : fields->items[index].value;
    }
    return SCAN_RECORD;
}

static enum scan_result check_cells(struct csv_scanner *scanner, struct slice text,
                                    struct error *error)
{
    csv_row_split(&scanner->row, text, scanner->dialect->heading.rules, is_padded(scanner));
    for (size_t i = 0; i < scanner->row.count; i++) {
        const struct csv_cell *cell = &scanner->row.cells[i];
        if (!utf8_valid(cell->raw))
            return csv_refuse_cell(scanner, i, cell->raw, CSV_NOT_UTF8, error);
        if (cell->is_malformed)
            return csv_refuse_cell(scanner, i, cell->raw, csv_complaint_after_quote(scanner),
                                   error);
    }
    return SCAN_RECORD;
}

enum scan_result csv_scan_with_lexer(struct csv_scanner *scanner, struct record *record,
                                     struct cell *cells, struct error *error)
{
    struct csv_lexer lexer = {.rules = scanner->dialect->heading.rules};
    struct slice rest = slice_from(scanner->block, scanner->at);
    const char *newline = csv_lexer_next_end(&lexer, rest);
    record->line = scanner->line++;
    record->shape = scanner->dialect->shape;
    if (lexer.in_quotes)
        return csv_refuse_open_quote(scanner, error);
    struct csv_line line = {.text = newline ? slice_between(rest.data, newline) : rest};
    size_t inner_lines = slice_count(line.text, lexer.rules.newline);
    scanner->at += (uint32_t)line.text.size + 1;
    scanner->line += (uint32_t)inner_lines;
    line.spans_lines = inner_lines > 0;
    line.ends_in_return = slice_ends_with(line.text, SLICE("\r"));
    line.text.size -= line.ends_in_return;
    scanner->raw = line.text;
    if (lexer.rules.has_escapes && slice_equal(line.text, SLICE("\\.")))
        return SCAN_BLANK; /* PostgreSQL's end of data. */

    enum scan_result result = check_cells(scanner, line.text, error);
    line.cells = scanner->row.count;
    if (result == SCAN_RECORD)
        result = csv_screen(scanner, &line, error);
    return result == SCAN_RECORD ? csv_regularise(scanner, &line, record, cells, error) : result;
}
