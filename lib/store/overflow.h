/* The part of a keyed table that is on disk, and what the table's own files share. Private to the
 * table. */
#ifndef ETIDE_STORE_OVERFLOW_H
#define ETIDE_STORE_OVERFLOW_H

#include "store/keyed_table.h"

/* How many of the timers' reminders in memory point at a row of a timed table. */
static inline uint64_t *reminders_of(const struct keyed_table *table, struct keyed_row *row)
{
    return (uint64_t *)((char *)keyed_row_payload(row) + table->payload_size);
}

/* Moves every row to disk. `table` is a keyed_table's spiller. */
bool overflow_spill(struct spiller *table, struct error *error);

struct keyed_row *overflow_next(struct keyed_cursor *cursor);

/* Marks the copy on disk of a fetched row as removed. */
void overflow_remove(struct keyed_table *table, const struct keyed_row *row);

void overflow_close(struct keyed_table *table);

/* The rest is in keyed_table.c. */

/* Makes an empty row in memory, without counting it as new. */
struct keyed_row *keyed_table_hold(struct keyed_table *table, const struct map_key *key,
                                   size_t size);

/* Frees a row that has been removed, unless the timers or the overflow still point at it. */
void keyed_table_let_go(struct keyed_table *table, struct keyed_row *row);

/* Frees all the rows that are in memory. */
void keyed_table_free_held(struct keyed_table *table);

#endif
