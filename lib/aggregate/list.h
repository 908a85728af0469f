/* Splits the argument of `-a` into its items. Private to this folder.
 *
 * An item in the short form ends at the first comma that is not written `\,`, and its field may
 * hold any other character. So the text up to there is tried as that first, and only what cannot be
 * meant so is read as SQL, which ends at a comma outside all parentheses and quotes. */
#ifndef ETIDE_AGGREGATE_LIST_H
#define ETIDE_AGGREGATE_LIST_H

#include "base/arena.h"

struct list_item {
    struct slice text; /* Trimmed, and perhaps empty. It may be in the arena. */
    bool is_sql;
    bool is_last;
};

/* Takes the first item, and its comma, off `list`. */
struct list_item list_take_item(struct slice *list, struct arena *arena);

struct named_expression {
    struct slice name; /* Empty if there is none. */
    struct slice expression;
};

/* Of an item in SQL. The name is what comes before the first `=`, unless a parenthesis does too; or
 * it is in double quotes. */
struct named_expression list_split_name(struct slice item, struct arena *arena);

#endif
