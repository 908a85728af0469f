/* Just enough of SQL's lexical rules to find where statements end, even in text that does not
 * parse. libpg_query's own splitter gives up at an open quote, and drops statements that have no
 * keyword. */
#ifndef ETIDE_OPS_LINEAGE_SQL_TOKEN_H
#define ETIDE_OPS_LINEAGE_SQL_TOKEN_H

#include "base/slice.h"

/* Takes a word, something quoted or one other byte from `rest`, after any blanks and comments. It
 * is empty at the end. A quote or a comment that is never closed takes all the rest. */
struct slice sql_token_take(struct slice *rest);

/* The same, for loops: false at the end. */
static inline bool sql_token_next(struct slice *rest, struct slice *token)
{
    *token = sql_token_take(rest);
    return token->size > 0;
}

/* Takes all up to the end of the next `mark`. False, and takes everything, if there is none. */
bool sql_skip_past(struct slice *rest, struct slice mark);

#endif
