/* Finds a table's row by an old row that does not hold the key: an index is built for each set of
 * columns that the log identifies rows by. Entries are checked when they are found, so a row that
 * changes needs only to be added again. */
#ifndef ETIDE_OPS_CDC_MATCHER_H
#define ETIDE_OPS_CDC_MATCHER_H

#include "format/pair.h"
#include "store/keyed_table.h"

enum {
    MATCHER_MOST_INDEXES = 8
};

/* A zeroed one is empty. */
struct matcher {
    struct match_index {
        struct text_list names;
        struct keyed_table chains;
        struct arena arena;
    } indexes[MATCHER_MOST_INDEXES];
    size_t made;
    struct record_pair pair;
    struct field_list fields;
    struct buffer key, link;
};

/* Call this whenever a row gets a new record. */
void matcher_add(struct matcher *matcher, struct keyed_row *row);

/* A live row with all the values of `old` that are not null, if possible one with no others.
 * Rows that the caller held may be gone afterwards. */
struct keyed_row *matcher_find(struct matcher *matcher, struct keyed_table *table,
                               const struct record *old);

enum match {
    MATCH_NONE,
    MATCH_SOME,
    MATCH_EXACT
};
enum match matcher_compare(struct matcher *matcher, const struct record *old,
                           const struct record *row);

void matcher_release(struct matcher *matcher);

#endif
