/* The part of a keyed table that is on disk, and what the table's own files share. Private to the
 * table. */
#ifndef ETIDE_STORE_OVERFLOW_H
#define ETIDE_STORE_OVERFLOW_H

#include "store/keyed_table.h"

/* Where a row of a segment came from. */
struct row_origin {
    uint64_t hash;               /* Of its bytes there. */
    uint64_t number : 55;        /* Its ordinal; or in a timed table, that of its entry. */
    uint64_t has_lost_timer : 1; /* That segment's timer for it has been used up. */
    uint64_t segment : 8;
};

static inline struct row_origin *origin_of(const struct keyed_row *row)
{
    return (struct row_origin *)keyed_row_room(row) - 1;
}

/* The rows in memory and in the overflow. */
static inline uint64_t own_count(const struct keyed_table *table)
{
    return table->count - table->unfetched_count;
}

/* Moves every row to disk. `table` is a keyed_table's spiller. */
bool overflow_spill(struct spiller *table, struct error *error);

/* NULL if the key has no row there, and on failure. */
struct keyed_row *overflow_fetch(struct keyed_table *table, const struct map_key *key);

struct keyed_row *overflow_next(struct keyed_cursor *cursor);

/* Marks the copy on disk of a fetched row as removed. */
void overflow_remove(struct keyed_table *table, const struct keyed_row *row);

void overflow_close(struct keyed_table *table);

/* The rest is in keyed_table.c. */

/* From now on it spills when memory is tight, unless its owner sees to that. */
void keyed_table_join_budget(struct keyed_table *table);

/* Makes an empty row in memory, without counting it as new. */
struct keyed_row *keyed_table_hold(struct keyed_table *table, const struct map_key *key,
                                   size_t size, bool has_origin);

/* Makes an empty row, with room for an origin, for a key that was counted as unfetched. */
struct keyed_row *keyed_table_adopt(struct keyed_table *table, const struct map_key *key,
                                    size_t size);

/* Takes the row that was just adopted out of the table again, with nothing noted. */
void keyed_table_disown(struct keyed_table *table, struct keyed_row *row);

/* As keyed_table_each, for the table's own rows. Those of an ordered table come in its order. */
bool keyed_table_each_own(struct keyed_table *table, keyed_visitor *visit, void *context,
                          struct error *error);

/* Frees a row that has been removed, unless the timers or the overflow still point at it. */
void keyed_table_let_go(struct keyed_table *table, struct keyed_row *row);

/* Frees all the rows that are in memory. */
void keyed_table_free_held(struct keyed_table *table);

#endif
