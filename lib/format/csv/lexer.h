/* Delimited text read a byte or a cell at a time. This is the slow path: for headers, for rows that
 * need a closer look, and for files under --quote none or --escape backslash, whose rules the
 * vector scanner does not know. */
#ifndef ETIDE_FORMAT_CSV_LEXER_H
#define ETIDE_FORMAT_CSV_LEXER_H

#include "base/arena.h"

struct csv_rules {
    char delimiter, newline;
    bool ignores_quotes; /* A quote is an ordinary character everywhere. */
    bool has_escapes;    /* A backslash escapes the character after it. */
};

static inline bool csv_rules_are_usual(struct csv_rules rules)
{
    return !rules.ignores_quotes && !rules.has_escapes;
}

/* Finds where records end. Begin with `{.rules = rules}` at the start of a record. */
struct csv_lexer {
    struct csv_rules rules;
    bool in_quotes, in_bare_cell, after_backslash;
};

/* Follows `text`, the next bytes of the input. Stops after the first newline that ends a record,
 * and returns that newline; or NULL. */
const char *csv_lexer_next_end(struct csv_lexer *lexer, struct slice text);

struct csv_cell {
    struct slice text; /* Decoded. */
    struct slice raw;
    bool is_quoted, is_null;
    bool is_malformed; /* Its quote is not closed, or text follows that. `text` is then raw. */
};

/* Zero it to begin. The cells borrow from the record, and from `arena`. */
struct csv_row {
    struct csv_cell *cells;
    size_t count, capacity;
    struct arena arena;
};

/* Replaces the row's cells by those of one record, given without its line end. With `trims`, the
 * spaces around a cell are no part of it. It stops one cell past the limit on fields. */
void csv_row_split(struct csv_row *row, struct slice record, struct csv_rules rules, bool trims);
void csv_row_release(struct csv_row *row);

/* Whether a cell's text is so typical of an export with backslash escapes, as \N is, that it should
 * not be read literally without a word. */
bool csv_looks_escaped(struct slice text, char delimiter);

#endif
