/* The timers of a keyed table. A row has at most one, in its `due`. Timers fire in order of time
 * and then of their keys' bytes, whether their rows are in memory or on disk. */
#ifndef ETIDE_STORE_KEYED_TIMERS_H
#define ETIDE_STORE_KEYED_TIMERS_H

#include "store/keyed_table.h"

/* Makes an empty table a timed one. Only such a table can remove rows, so one that needs to is made
 * timed even if it sets no timer. */
void keyed_table_use_timers(struct keyed_table *table);

/* Replaces the row's timer; NO_TIMER cancels it. Moving one later costs next to nothing. */
void keyed_table_set_timer(struct keyed_table *table, struct keyed_row *row, int64_t due);

/* The same, for a row whose timer is at or before `due`. */
static inline void keyed_row_postpone(struct keyed_row *row, int64_t due)
{
    row->due = due;
}

/* The next row whose timer is due by `until`, with that time in *due and its timer cleared. NULL
 * if there is none, and on failure. */
struct keyed_row *keyed_table_take_due(struct keyed_table *table, int64_t until, int64_t *due);

/* The rest is private to the table. Before the rows in memory are freed, one of the first two must
 * be called: to move the timers to disk, or to let go of the removed rows that only they know. */
bool keyed_timers_spill(struct keyed_table *table, struct error *error);
void keyed_timers_forget_removed(struct keyed_table *table);
void keyed_timers_close(struct keyed_table *table);

/* To move rows between tables: the old one drops all its reminders, and the new one adopts each. */
void keyed_timers_forget_all(struct keyed_table *table);
void keyed_timers_adopt(struct keyed_table *table, struct keyed_row *row);

#endif
