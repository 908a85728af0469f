#include "format/csv/header.h"

#include "base/utf8.h"
#include "format/csv/cells.h"
#include "format/csv/frame.h"

enum {
    MOST_TITLE_LINES = 20
};

/* One record, read with the delimiter that suits it best. */
struct line {
    struct slice text;
    const char *next;
    char delimiter;
    size_t cells, filled;
    size_t fit; /* The expected names that it has, or 1 if it is as wide as --header. */
    bool starts_empty, has_rival;
    size_t lines_before;
};

struct search {
    struct sniff *sniff;
    char newline;
    char delimiters[5];
    struct field_list fields;
    struct text_list names;
    const char *json_start; /* Of a line that came where the header should have. */
};

static void split(struct search *search, struct line *line)
{
    fields_clear(&search->fields);
    search->names = (struct text_list){0};
    line->cells = slice_count(line->text, line->delimiter) + 1;
    if (line->cells > (size_t)RECORD_MOST_FIELDS * 2)
        return;
    csv_add_decoded(&search->fields, line->text, line->delimiter, true);
    line->cells = search->fields.count;
    line->filled = line->fit = 0;
    line->starts_empty = line->cells && !search->fields.items[0].value.size;
    for (size_t i = 0; i < line->cells; i++) {
        struct slice name = slice_trim(value_spelling(&search->fields.items[i].value));
        arena_append(&search->fields.arena, &search->names, name);
        line->filled += name.size > 0;
    }
    size_t named = search->sniff->options->header.count;
    line->fit = named && line->cells == named;
    for (size_t i = 0; !named && i < search->sniff->expected.count; i++)
        line->fit +=
            shape_find_column(search->names, search->sniff->expected.items[i]) != NAME_ABSENT;
}

/* False if the record at `at` has not ended yet. */
static bool read_line(struct search *search, const char *at, struct line *best)
{
    const char *end = slice_end(search->sniff->text);
    *best = (struct line){0};
    for (const char *delimiter = search->delimiters; *delimiter; delimiter++) {
        const char *newline =
            csv_first_newline(csv_framer_start(search->sniff->kernels, *delimiter, search->newline),
                              slice_between(at, end));
        if (!newline && !search->sniff->ended)
            return false;
        struct line line = {.text = slice_between(at, newline ? newline : end),
                            .next = newline ? newline + 1 : end,
                            .delimiter = *delimiter};
        line.text.size -= slice_ends_with(line.text, SLICE("\r"));
        split(search, &line);
        best->has_rival |= line.fit && line.fit == best->fit && line.cells > 1;
        if (!best->next || line.fit > best->fit ||
            (line.fit == best->fit && line.cells > best->cells))
            *best = line;
    }
    return true;
}

/* A line with every expected name is the header. With no names to go by, so is the first that has
 * several, if it comes first or the next line is as wide. Failing that, the line that comes
 * closest. */
static enum sniff_result choose_header(struct search *search, const char *at, struct line *header)
{
    size_t wanted = search->sniff->expected.count, lines = 0;
    struct line line, previous = {0};
    for (; lines <= MOST_TITLE_LINES && at < slice_end(search->sniff->text); at = line.next) {
        if (!read_line(search, at, &line))
            return SNIFF_MORE;
        if (!line.filled && line.cells <= RECORD_MOST_FIELDS)
            continue;
        struct slice start = slice_trim(line.text);
        if (lines && !search->sniff->options->format && !search->sniff->options->delimiter &&
            (slice_starts_with(start, SLICE("{\"")) || slice_starts_with(start, SLICE("[{")) ||
             slice_equal(start, SLICE("[")))) {
            search->json_start = at;
            return SNIFF_DONE;
        }
        line.lines_before = lines++;
        if (!header->next || line.fit > header->fit)
            *header = line;
        if (search->sniff->options->header.count || (wanted && line.fit == wanted))
            return SNIFF_DONE;
        if (!wanted && lines == 1 && (line.filled > 1 || line.starts_empty))
            return SNIFF_DONE;
        if (!wanted && previous.filled > 1 && line.cells == previous.cells &&
            line.delimiter == previous.delimiter) {
            *header = previous;
            return SNIFF_DONE;
        }
        previous = line;
    }
    return lines > MOST_TITLE_LINES || search->sniff->ended ? SNIFF_DONE : SNIFF_MORE;
}

/* 0 while it cannot be told. */
static char find_newline(const struct sniff *sniff)
{
    bool quoted = false;
    for (const char *at = sniff->text.data, *end = slice_end(sniff->text); at < end; at++) {
        quoted ^= *at == '"';
        if (*at == '\n')
            return '\n';
        if (*at == '\r' && !quoted && at + 1 < end && at[1] != '\r')
            return at[1] == '\n' ? '\n' : '\r';
    }
    return (char)(!sniff->ended ? 0 : slice_ends_with(sniff->text, SLICE("\r")) ? '\r' : '\n');
}

/* Excel's `sep=;` line. Returns the point after it. */
static const char *take_separator_line(struct search *search)
{
    struct slice text = search->sniff->text;
    const char *newline = memchr(text.data, search->newline, text.size);
    struct slice line = slice_between(text.data, newline ? newline : text.data);
    line.size -= slice_ends_with(line, SLICE("\r"));
    if (line.size == 7 && line.data[0] == '"' && line.data[6] == '"')
        line = (struct slice){line.data + 1, 5};
    if (line.size != 5 || !slice_equal_ignoring_case((struct slice){line.data, 4}, SLICE("sep=")) ||
        !csv_is_delimiter(line.data[4]))
        return text.data;
    if (!search->sniff->options->delimiter)
        search->delimiters[0] = line.data[4];
    search->delimiters[1] = '\0';
    return newline + 1;
}

static bool is_padded(const struct line *header)
{
    size_t spaced = 0;
    for (size_t i = 1; i < header->text.size; i++)
        spaced += header->text.data[i - 1] == header->delimiter && header->text.data[i] == ' ';
    return spaced && spaced >= header->cells - 1;
}

static enum sniff_result adopt(struct search *search, struct line *header, struct dialect *dialect,
                               struct error *error)
{
    struct sniff *sniff = search->sniff;
    bool named = sniff->options->header.count;
    if (!named && !utf8_valid(header->text)) {
        error_write(
            error, ERROR_DATA,
            "the header %s is not UTF-8; name the file's encoding, as in --encoding WINDOWS-1252",
            phrase_quoted(header->text).text);
        return SNIFF_FAILED;
    }
    if (!named && header->cells > RECORD_MOST_FIELDS) {
        error_write(error, ERROR_DATA,
                    "the header has more columns than the limit of 65,536; check --delimiter");
        return SNIFF_FAILED;
    }
    if (named && header->has_rival) {
        error_write(error, ERROR_DATA,
                    "%s fits --header with more than one delimiter; say which with --delimiter",
                    phrase_quoted(header->text).text);
        return SNIFF_FAILED;
    }
    split(search, header);
    struct shape draft = {.delimiter = header->delimiter,
                          .names = named ? sniff->options->header : search->names,
                          .nulls = sniff->options->nulls,
                          .decimal = sniff->options->decimal};
    *dialect = (struct dialect){.syntax = SYNTAX_CSV,
                                .newline = search->newline,
                                .padded = !named && is_padded(header),
                                .shape = shape_intern(sniff->shapes, &draft)};
    if (!named && header->cells > 1)
        dialect->header = (struct slice){memory_copy_text(header->text.data, header->text.size),
                                         header->text.size};
    sniff->consumed = (size_t)((named ? header->text.data : header->next) - sniff->text.data);
    sniff->title_lines = header->lines_before;
    return SNIFF_DONE;
}

bool csv_is_delimiter(char c)
{
    return c == '\t' || (c > 0 && !is_letter(c) && !is_digit(c) && !strchr("\"\r\n.+-", c));
}

enum sniff_result csv_find_header(struct sniff *sniff, struct dialect *dialect, struct error *error)
{
    struct search search = {.sniff = sniff, .newline = find_newline(sniff), .delimiters = ",;\t|"};
    if (!search.newline)
        return SNIFF_MORE;
    if (sniff->options->decimal ==
        DECIMAL_COMMA) /* In a tie, as for a lone column, the first wins. */
        memcpy(search.delimiters, ";,", 2);
    if (sniff->options->delimiter || sniff->options->format == FROM_TSV) {
        search.delimiters[0] = (char)(sniff->options->delimiter ? sniff->options->delimiter : '\t');
        search.delimiters[1] = '\0';
    }
    struct line header = {0};
    enum sniff_result result = choose_header(&search, take_separator_line(&search), &header);
    if (search.json_start) {
        error_write(
            error, ERROR_DATA,
            "this looks like JSON below some other text; skip that with --skip %zu, or say --from "
            "csv",
            (size_t)sniff->options->skip +
                slice_count(slice_between(sniff->text.data, search.json_start), search.newline));
        result = SNIFF_FAILED;
    }
    if (result == SNIFF_DONE && header.next)
        result = adopt(&search, &header, dialect, error);
    fields_release(&search.fields);
    return result;
}
