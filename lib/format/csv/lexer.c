#include "format/csv/lexer.h"

#include "base/memory.h"
#include "value/record.h"

const char *csv_lexer_next_end(struct csv_lexer *lexer, struct slice text)
{
    const struct csv_rules rules = lexer->rules;
    for (const char *at = text.data; at < slice_end(text); at++) {
        if (lexer->after_backslash) {
            lexer->after_backslash = false;
        } else if (*at == '\\' && rules.has_escapes) {
            lexer->after_backslash = true;
            lexer->in_bare_cell = !lexer->in_quotes;
        } else if (*at == '"' && !rules.ignores_quotes && !lexer->in_bare_cell) {
            lexer->in_quotes = !lexer->in_quotes;
        } else if (!lexer->in_quotes) {
            lexer->in_bare_cell = *at != rules.delimiter && *at != rules.newline;
            if (*at == rules.newline)
                return at;
        }
    }
    return NULL;
}

/* The first `wanted` that is not escaped, or `end`. */
static const char *find_unescaped(const char *at, const char *end, char wanted,
                                  struct csv_rules rules)
{
    for (; at < end && *at != wanted; at++)
        if (*at == '\\' && rules.has_escapes && at + 1 < end)
            at++;
    return at;
}

/* From an opening quote to its closing one, or to `end`. */
static const char *find_closing_quote(const char *at, const char *end, struct csv_rules rules)
{
    at = find_unescaped(at + 1, end, '"', rules);
    while (end - at > 1 && at[1] == '"')
        at = find_unescaped(at + 2, end, '"', rules);
    return at;
}

/* What a backslash and `c` stand for, or -1. The letters are PostgreSQL's and MySQL's. */
static int escaped_byte(char c, char delimiter)
{
    static const char letters[] = "bfnrtvZ0", bytes[] = "\b\f\n\r\t\v\x1A";
    const char *letter = c ? strchr(letters, c) : NULL;
    if (letter)
        return bytes[letter - letters];
    return c == delimiter || (c && strchr("\\\"'\r\n\t", c)) ? c : -1;
}

/* As in C:\temp. An export that escapes backslashes would have doubled this one. */
static bool starts_with_drive(struct slice text)
{
    return text.size > 3 && is_letter(text.data[0]) && text.data[1] == ':' &&
           text.data[2] == '\\' && text.data[3] != '\\';
}

static struct slice decode(struct slice text, bool is_quoted, struct csv_rules rules,
                           struct arena *arena)
{
    /* Spark escapes nothing in a cell that it does not quote. */
    bool has_escapes = rules.has_escapes && memchr(text.data, '\\', text.size) &&
                       (is_quoted || !starts_with_drive(text));
    if (!has_escapes && !(is_quoted && memchr(text.data, '"', text.size)))
        return text;
    char *start = arena_alloc(arena, text.size), *to = start;
    for (const char *at = text.data, *end = slice_end(text); at < end; at++) {
        bool escapes = has_escapes && *at == '\\' && at + 1 < end;
        int byte = escapes ? escaped_byte(at[1], rules.delimiter) : -1;
        *to++ = (char)(byte < 0 ? *at : byte);
        if (byte >= 0 || (is_quoted && *at == '"'))
            at++;
    }
    return slice_between(start, to);
}

static struct slice trim_spaces(struct slice text)
{
    while (text.size && text.data[0] == ' ')
        text = slice_from(text, 1);
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

/* The cell that `rest` starts with. */
static struct csv_cell read_cell(struct slice rest, struct csv_rules rules, bool trims,
                                 struct arena *arena)
{
    const char *start = rest.data, *end = slice_end(rest);
    while (trims && start < end && *start == ' ')
        start++;
    bool opens = start < end && *start == '"' && !rules.ignores_quotes;
    const char *closing = opens ? find_closing_quote(start, end, rules) : start;
    struct slice raw =
        slice_between(rest.data, find_unescaped(closing, end, rules.delimiter, rules));
    struct slice text = trims ? trim_spaces(raw) : raw;
    if (!opens) {
        bool is_null = !text.size || (rules.has_escapes && slice_equal(text, SLICE("\\N")));
        return (struct csv_cell){
            .text = decode(text, false, rules, arena), .raw = raw, .is_null = is_null};
    }
    if (closing == end || slice_end(text) != closing + 1)
        return (struct csv_cell){.text = text, .raw = raw, .is_malformed = true};
    return (struct csv_cell){.text = decode(slice_between(start + 1, closing), true, rules, arena),
                             .raw = raw,
                             .is_quoted = true};
}

void csv_row_split(struct csv_row *row, struct slice record, struct csv_rules rules, bool trims)
{
    row->count = 0;
    arena_reset(&row->arena);
    for (;;) {
        struct csv_cell cell =
            read_cell(record, rules, trims && rules.delimiter != ' ', &row->arena);
        ARRAY_RESERVE(row->cells, row->capacity, row->count + 1);
        row->cells[row->count++] = cell;
        if (cell.raw.size == record.size || row->count > RECORD_MOST_FIELDS)
            return;
        record = slice_from(record, cell.raw.size + 1);
    }
}

void csv_row_release(struct csv_row *row)
{
    memory_free(row->cells);
    arena_release(&row->arena);
    *row = (struct csv_row){0};
}

/* As in CORP\tom or .\notes. */
static bool starts_with_domain_or_dot(struct slice text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] != ascii_lower(text.data[size]))
        size++;
    return text.data[0] == '.' || (size > 1 && size < text.size && text.data[size] == '\\');
}

bool csv_looks_escaped(struct slice text, char delimiter)
{
    if (slice_equal(text, SLICE("\\N")))
        return true;
    /* Exports that escape with letters are delimited by tabs. */
    if (delimiter != '\t' || !memchr(text.data, '\\', text.size) || starts_with_drive(text) ||
        starts_with_domain_or_dot(text) || memchr(text.data, '"', text.size))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\\')
            continue;
        if (++i == text.size || !text.data[i] || !strchr("\\nrt", text.data[i]))
            return false;
    }
    return true;
}
