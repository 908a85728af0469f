/* The part of a keyed table that is on disk. Private to the table. */
#ifndef ETIDE_STORE_OVERFLOW_H
#define ETIDE_STORE_OVERFLOW_H

#include "store/keyed_table.h"

bool overflow_spill(struct spiller *table, struct error *error);
struct keyed_row *overflow_next(struct keyed_cursor *cursor);
void overflow_close(struct overflow *overflow);

/* In table.c: makes an empty row in memory, without counting it as new; and frees all that are
 * there. */
struct keyed_row *keyed_table_hold(struct keyed_table *table, const struct map_key *key,
                                   size_t size);
void keyed_table_free_held(struct keyed_table *table);

#endif
