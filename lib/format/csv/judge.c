#include "format/csv/judge.h"

#include "format/comments.h"
#include "format/csv/totals.h"

void csv_judge_release(struct csv_judge *judge)
{
    csv_row_release(&judge->row);
    memory_free(judge->columns);
}

void csv_judge_prepare(struct csv_heading *heading)
{
    csv_totals_add_starts(&heading->sieve);
    csv_sieve_add_signs(&heading->sieve, BYTE_ORDER_MARK[0], BYTE_ORDER_MARK[1]);
    csv_sieve_add_signs(&heading->sieve, '#', ' ');
    for (int letter = 'a'; letter <= 'z'; letter++)
        csv_sieve_add_signs(&heading->sieve, '#', (char)letter);
    csv_sieve_add_signs(&heading->sieve, '#', '#');
    csv_sieve_add_signs(&heading->sieve, '/', '/');
    if (heading->names.count > 1)
        return;
    /* With one column, "3 rows selected." is as wide as the header. */
    csv_sieve_add_ending(&heading->sieve, 'd', '.');
    csv_sieve_add_ending(&heading->sieve, 'c', ')');
    csv_sieve_add_ending(&heading->sieve, 's', ')');
}

bool csv_is_numeric(struct slice text)
{
    bool has_digit = false;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (is_digit(c))
            has_digit = true;
        else if (!c || !strchr(has_digit ? "+-.,:/ TZeE" : "+-. ", c))
            return false;
    }
    return has_digit;
}

bool csv_is_marked(const struct csv_heading *heading, const struct csv_row *row,
                   const struct csv_line *line)
{
    size_t plain = 0, quoted = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (!csv_is_plain_text(row->cells[i].text, heading->rules.delimiter))
            continue;
        plain++;
        quoted += row->cells[i].is_quoted;
    }
    if (!heading->is_unquoted)
        return false;
    if (plain && !slice_equal(line->text, buffer_slice(&heading->line)))
        return quoted == 1;
    return line->ends_in_return && !heading->ends_in_return;
}

bool csv_is_blank_row(struct slice text, char delimiter)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != delimiter && !is_blank(text.data[i]))
            return false;
    return true;
}

static bool is_row_of_nulls(const struct csv_heading *heading, const struct csv_line *line)
{
    bool may_be_ours =
        heading->is_unquoted && !heading->ends_in_return && !heading->rules.ignores_quotes;
    if (!may_be_ours || line->cells != heading->names.count)
        return false;
    /* One pair of quotes, and then only the delimiters. */
    return line->text.size == line->cells + 1 && slice_starts_with(line->text, SLICE("\"\"")) &&
           slice_count(line->text, heading->rules.delimiter) == line->cells - 1;
}

/* How the cells of a row compare with the header's names. Empty cells are not counted. */
struct likeness {
    size_t names, words; /* The cells that are names, and those of them that are not numbers. */
    size_t others, other_numbers;
    bool is_in_order;
};

static struct likeness compare_with_header(struct csv_judge *judge,
                                           const struct csv_heading *heading)
{
    struct csv_row *row = &judge->row;
    struct likeness likeness = {.is_in_order = true};
    ARRAY_RESERVE(judge->columns, judge->capacity, row->count);
    csv_heading_match(heading, row, judge->columns, &row->arena);
    judge->named = 0;
    while (judge->named < row->count && judge->columns[judge->named] >= 0) {
        likeness.is_in_order &= judge->columns[judge->named] == (int)judge->named;
        judge->named++;
    }
    for (size_t i = 0; i < row->count; i++) {
        struct slice text = slice_trim(row->cells[i].text);
        if (!text.size)
            continue;
        if (judge->columns[i] >= 0) {
            likeness.names++;
            likeness.words += !csv_is_numeric(text);
        } else {
            likeness.others++;
            likeness.other_numbers += csv_is_numeric(text);
        }
    }
    return likeness;
}

static enum csv_row_kind judge_as_header(struct csv_judge *judge, const struct csv_heading *heading)
{
    struct likeness likeness = compare_with_header(judge, heading);
    size_t width = heading->names.count, cells = judge->row.count;
    bool is_same = !likeness.others && likeness.is_in_order && judge->named == width;
    if (!likeness.names)
        return ROW_DATA;
    /* A lone name, or names such as 0 and 1, may as well be values. */
    if (width == 1 || !likeness.words)
        return is_same ? ROW_LIKE_HEADER : ROW_DATA;
    if (is_same)
        return ROW_HEADER;
    if (!likeness.others && likeness.names > 1 && judge->named == MIN(cells, width))
        return ROW_HEADER;
    if (cells > width && likeness.words > 1)
        return ROW_FOREIGN_HEADER;
    bool has_enough = likeness.words > 1 || cells < width;
    bool is_mostly_names = likeness.names >= likeness.others && !likeness.other_numbers;
    return has_enough && is_mostly_names ? ROW_LIKE_HEADER : ROW_DATA;
}

static bool is_header_by_other_delimiter(struct csv_judge *judge, const struct csv_heading *heading,
                                         struct slice text)
{
    struct csv_rules rules = heading->rules;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        if (*delimiter == heading->rules.delimiter || !memchr(text.data, *delimiter, text.size))
            continue;
        rules.delimiter = *delimiter;
        csv_row_split(&judge->row, text, rules, true);
        struct likeness likeness = compare_with_header(judge, heading);
        if (likeness.words > 1 && likeness.names > likeness.others)
            return true;
    }
    return false;
}

/* A bit for each of the first columns in which a line has a number, if quotes are ignored. */
static uint64_t numeric_columns(struct slice line, char delimiter)
{
    uint64_t columns = 0;
    for (uint64_t bit = 1; bit; bit <<= 1) {
        const char *next = memchr(line.data, delimiter, line.size);
        if (csv_is_numeric(slice_trim(next ? slice_between(line.data, next) : line)))
            columns |= bit;
        if (!next)
            break;
        line = slice_between(next + 1, slice_end(line));
    }
    return columns;
}

/* Whether each line would be exactly as wide as the header, if quotes were ordinary characters. */
static bool joins_whole_rows(const struct csv_heading *heading, const struct csv_line *line)
{
    char delimiter = heading->rules.delimiter;
    size_t width = heading->names.count;
    /* Prose has commas and semicolons, so with those the lines must also have their numbers in the
     * same columns. */
    bool is_in_prose = delimiter == ',' || delimiter == ';';
    bool joins_cells = line->cells < width && !is_in_prose;
    if (width < 2 || heading->rules.ignores_quotes || (!line->spans_lines && !joins_cells))
        return false;
    uint64_t shared_numbers = UINT64_MAX;
    for (struct slice rest = line->text; rest.size;) {
        struct slice own = slice_take_line(&rest);
        if (slice_count(own, delimiter) != width - 1)
            return false;
        if (is_in_prose)
            shared_numbers &= numeric_columns(own, delimiter);
    }
    return shared_numbers && memchr(line->text.data, '"', line->text.size);
}

/* The row's only cell that is not empty, if that is its first. */
static struct slice lone_cell(const struct csv_row *row)
{
    for (size_t i = 1; i < row->count; i++)
        if (slice_trim(row->cells[i].text).size)
            return SLICE("");
    return slice_trim(row->cells[0].text);
}

static bool has_only_nulls(const struct csv_row *row, struct text_list nulls)
{
    for (size_t i = 0; i < row->count; i++)
        if (!is_null_marker(nulls, row->cells[i].text))
            return false;
    return true;
}

/* Whether it is an SQL client's count of rows, or its timing. */
static bool is_client_footer(const struct csv_row *row, size_t width, struct slice text)
{
    struct slice lone = lone_cell(row);
    if (csv_is_row_count(lone))
        return true;
    if (row->count != width && csv_is_row_count(slice_trim(text)))
        return true;
    bool fills_row = row->count == width && (width == 1 || !lone.size);
    if (fills_row && slice_ends_with(text, SLICE(" sec)")) && csv_is_row_count(text))
        return true;
    return (row->count < width || width == 1) && csv_is_client_timing(text);
}

static enum csv_row_kind judge_as_ruler(const struct csv_row *row,
                                        const struct csv_heading *heading, struct slice text)
{
    size_t width = heading->names.count;
    if (is_client_footer(row, width, text))
        return width > 1 ? ROW_RULER : ROW_LIKE_RULER;
    if (has_only_nulls(row, heading->nulls))
        return ROW_DATA;
    if (csv_is_ruler(text, heading->rules.delimiter)) {
        /* In a row as wide as the header, dashes may stand for missing values. */
        return row->count == width ? ROW_LIKE_RULER : ROW_RULER;
    }
    return csv_underlines(row, heading->names) ? ROW_LIKE_RULER : ROW_DATA;
}

/* As in "#restarted at noon", but not a colour, a rank such as "#1 hit", or a list of hashtags. */
static bool is_hash_and_words(struct slice cell)
{
    return cell.size > 1 && cell.data[0] == '#' && is_letter(cell.data[1]) &&
           slice_count(cell, ' ') && slice_count(cell, '#') == 1;
}

static enum csv_row_kind judge_as_prose(const struct csv_row *row,
                                        const struct csv_heading *heading, struct slice text)
{
    size_t width = heading->names.count;
    struct slice lone = lone_cell(row);
    /* A full row such as "#ff0000,red" is data. */
    bool is_spaced = slice_starts_with(text, SLICE("# ")) ||
                     slice_starts_with(text, SLICE("## ")) || slice_starts_with(text, SLICE("// "));
    if (is_spaced || (row->count != width && comment_is_likely(slice_trim(text))))
        return ROW_LIKE_COMMENT;
    if (!row->cells[0].is_quoted && is_hash_and_words(row->cells[0].text))
        return ROW_LIKE_COMMENT;
    if (width > 1 && (lone.size || row->count < width) && csv_is_note(row->cells[0].text))
        return ROW_LIKE_NOTE;
    bool is_sentence = slice_count(lone, ' ') > 1 && !csv_is_numeric(lone);
    return width > 1 && row->count == 1 && is_sentence ? ROW_LIKE_NOTE : ROW_DATA;
}

static enum csv_row_kind judge_cells(struct csv_judge *judge, const struct csv_heading *heading,
                                     const struct csv_line *line)
{
    const struct csv_row *row = &judge->row;
    if (is_row_of_nulls(heading, line))
        return ROW_OF_NULLS;
    enum csv_row_kind kind = judge_as_header(judge, heading);
    if (kind)
        return kind;
    bool is_short = row->count < heading->names.count;
    if (row->count <= heading->names.count &&
        csv_is_totals(row, heading->nulls, judge->expects_totals))
        return ROW_TOTALS;
    if (is_short && line->text.size == strlen("sep=;") &&
        slice_starts_with(line->text, SLICE("sep=")))
        return ROW_BLANK;
    kind = judge_as_ruler(row, heading, line->text);
    return kind ? kind : judge_as_prose(row, heading, line->text);
}

enum csv_row_kind csv_judge_row(struct csv_judge *judge, const struct csv_heading *heading,
                                const struct csv_line *line)
{
    struct csv_line bare = *line; /* Without a byte-order mark. */
    size_t width = heading->names.count;
    if (csv_is_blank_row(line->text, heading->rules.delimiter))
        return ROW_BLANK;
    if (!width)
        return ROW_DATA;
    bool is_several = joins_whole_rows(heading, line);
    if (!is_several && line->cells == width && !judge->expects_totals &&
        !csv_sieve_catches(&heading->sieve, line->text))
        return ROW_DATA;
    if (slice_starts_with(line->text, SLICE(BYTE_ORDER_MARK)))
        bare.text = slice_from(line->text, strlen(BYTE_ORDER_MARK));
    csv_row_split(&judge->row, bare.text, heading->rules, true);
    enum csv_row_kind kind = judge_cells(judge, heading, &bare);
    if (!kind && is_several)
        kind = ROW_LIKE_SEVERAL;
    /* The writer's rows are all as wide as its header. */
    if (kind && line->cells == width && csv_is_marked(heading, &judge->row, line))
        return ROW_DATA;
    if (!kind && line->cells < width && is_header_by_other_delimiter(judge, heading, bare.text))
        return ROW_FOREIGN_HEADER;
    return kind;
}
