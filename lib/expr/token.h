/* The words of an expression. */
#ifndef ETIDE_EXPR_TOKEN_H
#define ETIDE_EXPR_TOKEN_H

#include "base/arena.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED
};

struct token {
    enum token_kind kind;
    struct slice text; /* Without quotes. */
    const char *start, *end;
};

/* The first token of `text`. Quoted text is decoded into `arena`. */
struct token token_read(struct slice text, struct arena *arena);

#endif
