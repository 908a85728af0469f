/* The lines that --comment names. They are overwritten with spaces before the input is framed, so
 * every format takes them for blank lines and no line number changes. */
#ifndef ETIDE_FORMAT_COMMENTS_H
#define ETIDE_FORMAT_COMMENTS_H

#include "format/dialect.h"

enum comment_match {
    COMMENT_ABSENT,
    COMMENT_POSSIBLE, /* The text ends before that can be told. */
    COMMENT_PRESENT
};

/* Whether the line that `text` starts with begins with one of `comments`. */
enum comment_match comment_at(struct text_list comments, struct slice text);

/* Whether a line starts as comments commonly do, so that a message can suggest --comment. */
bool comment_is_likely(struct slice line);

/* Follows one file. In delimited text, a line inside a quoted cell is never a comment. */
struct comment_eraser {
    struct text_list comments;
    struct csv_lexer lexer;
    bool allows_indent, in_record, in_comment;
};

void comment_eraser_init(struct comment_eraser *eraser, struct text_list comments,
                         const struct dialect *dialect);

/* Follows `text`, the next bytes of the file, and returns how many bytes it has settled. The rest
 * may be the start of a comment, and must be given again with what follows. */
size_t comment_eraser_advance(struct comment_eraser *eraser, char *text, size_t size);

#endif
