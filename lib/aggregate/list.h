/* Splits the argument of `-a` into its items. Private to this folder.
 *
 * An item in the short form ends at the first comma that is not written `\,`, and its field may
 * hold any other character. One in SQL ends at a comma outside all parentheses and quotes. A list
 * that can be read wholly in the short form always is; in any other, each item is judged alone. */
#ifndef ETIDE_AGGREGATE_LIST_H
#define ETIDE_AGGREGATE_LIST_H

#include "base/arena.h"

struct list_item {
    struct slice text; /* Trimmed, and perhaps empty. It may be in the arena. */
    bool is_sql;
};

struct list_reader {
    struct slice rest;
    bool is_all_short, has_ended;
    struct arena *arena;
};

void list_reader_init(struct list_reader *reader, struct slice list, struct arena *arena);

/* False after the last item. */
bool list_next(struct list_reader *reader, struct list_item *item);

struct named_expression {
    struct slice name; /* Empty if there is none. */
    struct slice expression;
};

/* Of an item in SQL. The name is what comes before the first `=`, unless a parenthesis does too; or
 * it is in double quotes. */
struct named_expression list_split_name(struct slice item, struct arena *arena);

#endif
