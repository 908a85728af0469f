/* The rows that earlier batches left in segments (store/segments.h). Private to the keyed table.
 *
 * Such a row is fetched when it is first asked for, or when its timer is due. From then on it is
 * one of the table's own, in memory or in the overflow, and knows its origin. Saving writes only
 * the own rows that are new or have changed, and the keys that were removed. */
#ifndef ETIDE_STORE_SAVED_ROWS_H
#define ETIDE_STORE_SAVED_ROWS_H

#include "store/overflow.h"
#include "store/timer_runs.h"

/* Makes the segments that the state describes those of an empty table. */
void saved_rows_load(struct keyed_table *table, struct state *state);

/* The table need not have been loaded from segments. */
bool saved_rows_save(struct keyed_table *table, struct state *state, struct error *error);

/* The rest is only for a table that has `saved`. */

void saved_rows_close(struct keyed_table *table);

/* For a key that is none of the table's own. NULL if it has no row, and on failure. */
struct keyed_row *saved_rows_fetch(struct keyed_table *table, const struct map_key *key);

/* Notes that a row with an origin is about to be removed. */
void saved_rows_remove(struct keyed_table *table, struct slice key,
                       const struct row_origin *origin);

/* The least timer in the segments, or NULL. Using it up gives its key's row, if there is one. */
const struct stored_timer *saved_rows_first_timer(const struct keyed_table *table);
struct keyed_row *saved_rows_use_timer(struct keyed_table *table);

/* Fetches every row that is left, as far as they fit in memory. It spills nothing. */
void saved_rows_fetch_all(struct keyed_table *table);

/* The next of the rows that have an origin, in their order. NULL at the end, and on failure. */
struct keyed_row *saved_rows_next(struct keyed_cursor *cursor);

void saved_rows_sample_keys(struct keyed_table *table, key_watcher *see, void *watcher);

#endif
