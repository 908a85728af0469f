#include "format/csv/header.h"

#include <stdio.h>

#include "base/text/utf8.h"
#include "format/comments.h"
#include "format/csv/judge.h"
#include "format/csv/totals.h"
#include "format/log/recognise.h"
#include "value/record.h"

/* One record, read with the delimiter that suits it best. */
struct line {
    struct slice text;
    const char *next;
    char delimiter;
    size_t cells, filled;
    size_t fit; /* The expected names that it has, or 1 if it is as wide as --header. */
    bool starts_empty, has_rival;
    bool splits_cleanly; /* It has several cells, and none with a quote out of place. */
    size_t lines_before;
};

struct search {
    struct sniff *sniff;
    char newline;
    char delimiters[sizeof CSV_GUESSED_DELIMITERS];
    struct csv_row row;
    struct text_list names;
    struct slice first_line;      /* That is neither blank nor named by --comment. */
    const char *json_start;       /* Of a line that came where the header should have. */
    const struct log_format *log; /* That the last of the lines searched looks like, if any. */
};

static struct csv_rules rules_for(const struct search *search, char delimiter)
{
    const struct dialect_options *options = search->sniff->options;
    return (struct csv_rules){.delimiter = delimiter,
                              .newline = search->newline,
                              .ignores_quotes = options->quote == QUOTE_NONE,
                              .has_escapes = options->escape == ESCAPE_BACKSLASH};
}

/* Lists the names in the line that has been split. Where quotes are written only as needed, they
 * keep a name's padding, and one pair of them shows that an empty name is there. */
static void list_names(struct search *search, struct line *line)
{
    struct csv_row *row = &search->row;
    bool is_unquoted = csv_header_is_unquoted(row, line->delimiter);
    size_t shown_empty = 0;
    search->names = (struct text_list){0};
    line->filled = 0;
    line->splits_cleanly = row->count > 1;
    for (const struct csv_cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        bool is_exact = cell->is_quoted && is_unquoted;
        struct slice name = is_exact ? cell->text : slice_trim(cell->text);
        arena_append(&row->arena, &search->names, name);
        line->filled += name.size > 0;
        shown_empty += is_exact && !name.size;
        if (!cell->is_quoted && slice_count(cell->text, '"'))
            line->splits_cleanly = false;
    }
    line->filled += shown_empty == 1;
}

static void split(struct search *search, struct line *line)
{
    csv_row_split(&search->row, line->text, rules_for(search, line->delimiter), true);
    line->cells = search->row.count;
    line->starts_empty = !search->row.cells[0].text.size;
    list_names(search, line);
    size_t named = search->sniff->options->header.count;
    line->fit = named && line->cells == named;
    for (size_t i = 0; !named && i < search->sniff->expected.count; i++)
        line->fit +=
            shape_find_column(search->names, search->sniff->expected.items[i]) != NAME_ABSENT;
}

static bool is_better_split(const struct line *line, const struct line *best)
{
    if (line->fit != best->fit)
        return line->fit > best->fit;
    if (line->splits_cleanly != best->splits_cleanly)
        return line->splits_cleanly;
    return line->cells > best->cells;
}

/* False if the record at `at` has not ended yet. A comment is read as a blank line. */
static bool read_line(struct search *search, const char *at, struct line *best)
{
    struct slice rest = slice_between(at, slice_end(search->sniff->text));
    bool is_comment = comment_at(search->sniff->options->comments, rest) == COMMENT_PRESENT;
    *best = (struct line){0};
    for (const char *delimiter = search->delimiters; *delimiter; delimiter++) {
        struct csv_lexer lexer = {.rules = rules_for(search, *delimiter)};
        const char *newline =
            is_comment ? memchr(at, search->newline, rest.size) : csv_lexer_next_end(&lexer, rest);
        if (!newline && !search->sniff->ended)
            return false;
        struct line line = {.text = newline ? slice_between(at, newline) : rest,
                            .next = newline ? newline + 1 : slice_end(rest),
                            .delimiter = *delimiter};
        line.text.size -= slice_ends_with(line.text, SLICE("\r"));
        if (!is_comment)
            split(search, &line);
        best->has_rival |= line.fit && line.fit == best->fit && line.cells > 1;
        if (!best->next || is_better_split(&line, best))
            *best = line;
    }
    return true;
}

bool csv_line_starts_json(struct slice line)
{
    line = slice_trim(line);
    return slice_starts_with(line, SLICE("{\"")) || slice_starts_with(line, SLICE("[{")) ||
           slice_equal(line, SLICE("["));
}

/* A line with every expected name is the header. With no names to go by, so is the first that has
 * several, if it comes first or the next line is as wide. Failing that, the line that comes
 * closest. */
static enum sniff_result choose_header(struct search *search, const char *at, struct line *header)
{
    size_t wanted = search->sniff->expected.count, lines = 0;
    struct line line, previous = {0};
    for (; lines <= CSV_MOST_TITLE_LINES && at < slice_end(search->sniff->text); at = line.next) {
        if (!read_line(search, at, &line))
            return SNIFF_MORE;
        if (!line.filled && line.cells <= RECORD_MOST_FIELDS)
            continue;
        if (!lines && !line.fit && slice_starts_with(line.text, SLICE("+-")) &&
            csv_is_ruler(line.text, line.delimiter))
            continue; /* The top of the box that MySQL and others draw. */
        if (!lines)
            search->first_line = line.text;
        bool is_guessing = !search->sniff->options->format && !search->sniff->options->delimiter;
        if (lines && is_guessing && csv_line_starts_json(line.text)) {
            search->json_start = at;
            return SNIFF_DONE;
        }
        search->log = log_resembled_by(line.text);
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
    return lines > CSV_MOST_TITLE_LINES || search->sniff->ended ? SNIFF_DONE : SNIFF_MORE;
}

/* The byte that ends this file's lines, or 0 if more must be read to tell. */
static char find_newline(const struct sniff *sniff)
{
    bool quoted = false;
    for (const char *at = sniff->text.data, *end = slice_end(sniff->text); at < end; at++) {
        quoted ^= *at == '"' && sniff->options->quote != QUOTE_NONE;
        if (*at == '\n')
            return '\n';
        if (*at == '\r' && !quoted && at + 1 < end && at[1] != '\r')
            return at[1] == '\n' ? '\n' : '\r';
    }
    if (!sniff->ended)
        return 0;
    return slice_ends_with(sniff->text, SLICE("\r")) ? '\r' : '\n';
}

char csv_separator_named(struct slice line)
{
    if (line.size == 7 && line.data[0] == '"' && line.data[6] == '"')
        line = (struct slice){line.data + 1, 5};
    if (line.size != 5 || !slice_equal_ignoring_case((struct slice){line.data, 4}, SLICE("sep=")) ||
        !csv_is_delimiter(line.data[4]))
        return 0;
    return line.data[4];
}

/* Returns the point after any `sep=` line, or NULL if more must be read to tell. */
static const char *take_separator_line(struct search *search)
{
    struct slice text = search->sniff->text;
    const char *newline = memchr(text.data, search->newline, text.size);
    if (!newline)
        return text.data;
    struct slice line = slice_between(text.data, newline);
    line.size -= slice_ends_with(line, SLICE("\r"));
    char delimiter = csv_separator_named(line);
    if (!delimiter)
        return text.data;
    struct search trial = *search;
    if (!search->sniff->options->delimiter)
        trial.delimiters[0] = delimiter;
    trial.delimiters[1] = '\0';
    if (line.data[0] == '"') { /* It may be the name of a single column. */
        struct line next;
        bool is_whole = read_line(&trial, newline + 1, &next);
        search->row = trial.row;
        if (!is_whole)
            return NULL;
        if (next.cells < 2)
            return text.data;
    }
    *search = trial;
    return newline + 1;
}

static void warn_of_comment(const struct search *search, const struct line *header)
{
    struct slice first = search->first_line;
    bool is_spaced = slice_starts_with(first, SLICE("# ")) || slice_starts_with(first, SLICE("##"));
    /* A header that has the fields asked for is no comment, and nor is "# of items". */
    bool is_header = header->fit > 0;
    if (header->lines_before && comment_is_likely(first))
        doubts_raise(search->sniff->doubts,
                     "%s, above the header, looks like a comment; --comment TEXT skips the lines "
                     "that start with TEXT, among the rows too",
                     phrase_quoted(first).text);
    else if (is_spaced && !is_header && !search->sniff->options->header.count &&
             !slice_starts_with(first, SLICE("# of ")))
        doubts_raise(search->sniff->doubts,
                     "%s looks like a comment, and was read as the header; --comment TEXT skips "
                     "the lines that start with TEXT",
                     phrase_quoted(first).text);
}

static bool has_padded_name(const struct csv_row *header)
{
    for (size_t i = 0; i < header->count; i++)
        if (slice_trim(header->cells[i].raw).size < header->cells[i].raw.size)
            return true;
    return false;
}

/* Whether the spaces around cells are no part of them. That is so if the header has one after each
 * delimiter, or if it is padded and has a ruler below it, as when an SQL client aligns columns. */
static enum sniff_result find_padding(struct search *search, const struct line *header,
                                      bool *is_padded)
{
    const struct sniff *sniff = search->sniff;
    bool is_named = sniff->options->header.count;
    *is_padded = !is_named && csv_header_is_padded(&search->row);
    if (*is_padded || is_named || sniff->options->is_carried || !has_padded_name(&search->row))
        return SNIFF_DONE;
    struct slice rest = slice_between(header->next, slice_end(sniff->text));
    const char *newline = memchr(rest.data, search->newline, rest.size);
    if (!newline)
        return sniff->ended ? SNIFF_DONE : SNIFF_MORE;
    struct slice below = slice_between(rest.data, newline);
    below.size -= slice_ends_with(below, SLICE("\r"));
    *is_padded = csv_is_ruler(below, header->delimiter);
    return SNIFF_DONE;
}

/* A line of a log is no header. But one that has all the names asked for may be, as may a directive
 * that lists names, or some other first line above a log. For those there is only advice. */
static bool check_is_no_log(const struct search *search, const struct line *header,
                            struct error *error)
{
    struct sniff *sniff = search->sniff;
    if (!log_may_be_guessed(sniff->options))
        return true;
    const struct log_format *format = log_resembled_by(header->text);
    bool lacks_names = header->fit < sniff->expected.count;
    bool may_be_header = !lacks_names && (header->fit || format == &log_w3c);
    if (format && !may_be_header && !*sniff->advice.text) {
        bool starts_so = log_resembled_by(search->first_line) == format;
        return error_data(error,
                          "%s looks like a line of a log, not a header; read it with --from %s or "
                          "--pattern REGEX, or say --from csv",
                          phrase_quoted(starts_so ? search->first_line : header->text).text,
                          format->name);
    }
    if (!format && (lacks_names || (!header->fit && header->cells == 1)))
        format = search->log;
    if (format && !*sniff->advice.text)
        snprintf(sniff->advice.text, sizeof sniff->advice.text,
                 "this looks like a log, but was read as delimited text with a header; say --from "
                 "%s, or else --from csv",
                 format->name);
    return true;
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
    if (!check_is_no_log(search, header, error))
        return SNIFF_FAILED;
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
    bool is_padded;
    if (find_padding(search, header, &is_padded) == SNIFF_MORE)
        return SNIFF_MORE;
    struct shape draft = {.delimiter = header->delimiter,
                          .names = named ? sniff->options->header : search->names,
                          .nulls = sniff->options->nulls,
                          .decimal = sniff->options->decimal};
    dialect->syntax = SYNTAX_CSV;
    dialect->newline = search->newline;
    dialect->padded = is_padded;
    dialect->shape = shape_intern(sniff->shapes, &draft);
    dialect->heading = (struct csv_heading){
        .rules = rules_for(search, header->delimiter),
        .names = dialect->shape->names,
        .nulls = draft.nulls,
        .is_unquoted = !named && csv_header_is_unquoted(&search->row, header->delimiter),
        .ends_in_return = header->next - slice_end(header->text) > 1};
    csv_heading_init(&dialect->heading, header->text);
    csv_judge_prepare(&dialect->heading);
    warn_of_comment(search, header);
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
    struct search search = {
        .sniff = sniff, .newline = find_newline(sniff), .delimiters = CSV_GUESSED_DELIMITERS};
    if (!search.newline)
        return SNIFF_MORE;
    if (sniff->options->decimal == DECIMAL_COMMA)
        memcpy(search.delimiters, ";,", 2);
    if (sniff->options->delimiter || sniff->options->format == FROM_TSV) {
        search.delimiters[0] = (char)(sniff->options->delimiter ? sniff->options->delimiter : '\t');
        search.delimiters[1] = '\0';
    }
    struct line header = {0};
    const char *start = take_separator_line(&search);
    enum sniff_result result = start ? choose_header(&search, start, &header) : SNIFF_MORE;
    if (search.json_start) {
        error_write(
            error, ERROR_DATA,
            "this looks like JSON below some other text; skip that with --skip %zu or "
            "--comment TEXT, or say --from csv",
            (size_t)sniff->options->skip +
                slice_count(slice_between(sniff->text.data, search.json_start), search.newline));
        result = SNIFF_FAILED;
    }
    if (result == SNIFF_DONE && header.next)
        result = adopt(&search, &header, dialect, error);
    csv_row_release(&search.row);
    return result;
}
