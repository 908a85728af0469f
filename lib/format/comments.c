#include "format/comments.h"

enum comment_match comment_at(struct text_list comments, struct slice text)
{
    /* `cat` leaves a later file's byte-order mark in front of its first line. */
    const struct slice mark = SLICE(BYTE_ORDER_MARK);
    if (slice_starts_with(text, mark))
        text = slice_from(text, mark.size);
    bool is_possible = comments.count && slice_starts_with(mark, text);
    for (size_t i = 0; i < comments.count; i++) {
        if (slice_starts_with(text, comments.items[i]))
            return COMMENT_PRESENT;
        is_possible |= slice_starts_with(comments.items[i], text);
    }
    return is_possible ? COMMENT_POSSIBLE : COMMENT_ABSENT;
}

bool comment_is_likely(struct slice line)
{
    static const char *const starts[] = {"#", "//", "/*", "-- ", "% ", "; "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts_with(line, slice_of(starts[i])))
            return true;
    return false;
}

void comment_eraser_init(struct comment_eraser *eraser, struct text_list comments,
                         const struct dialect *dialect)
{
    const struct csv_rules plain_lines = {.newline = '\n', .ignores_quotes = true};
    bool is_delimited = dialect->syntax == SYNTAX_CSV;
    *eraser = (struct comment_eraser){
        .comments = comments,
        .lexer = {.rules = is_delimited ? dialect->heading.rules : plain_lines},
        .allows_indent = !is_delimited};
}

size_t comment_eraser_advance(struct comment_eraser *eraser, char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        struct slice rest = {text + at, size - at};
        if (eraser->in_record) {
            const char *newline = csv_lexer_next_end(&eraser->lexer, rest);
            eraser->in_record = !newline;
            at = newline ? (size_t)(newline + 1 - text) : size;
        } else if (eraser->in_comment) {
            eraser->in_comment = text[at] != eraser->lexer.rules.newline;
            if (eraser->in_comment)
                text[at] = ' ';
            at++;
        } else {
            enum comment_match match = comment_at(eraser->comments, rest);
            if (match == COMMENT_POSSIBLE)
                break;
            if (match == COMMENT_PRESENT)
                eraser->in_comment = true;
            else if (eraser->allows_indent && is_blank(text[at]))
                at++;
            else
                eraser->in_record = true;
        }
    }
    return at;
}
