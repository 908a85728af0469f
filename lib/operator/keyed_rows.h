/* How an operator asks for a row for each key, and for timers on those rows.
 *
 * The runtime fetches a key's row into the cache ahead of its record, spills the table between
 * calls when memory is tight, and fires the timers that W reaches. So a row lasts until the call
 * that got it returns. store/keyed_table.h and store/keyed_timers.h say what else a row can do. */
#ifndef ETIDE_OPERATOR_KEYED_ROWS_H
#define ETIDE_OPERATOR_KEYED_ROWS_H

#include "store/keyed_timers.h"

struct context;

/* W has reached `due`. The row's timer has been cleared, and the row stays until it is removed. */
typedef bool timer_handler(void *owner, struct keyed_row *row, int64_t due, struct error *error);

/* The part of a description that the functions below fill in. */
struct table_description {
    struct keyed_table *rows; /* Or NULL. */
    timer_handler *on_timer;
    void *owner;
};

/* The usual way: a timed table for the key that has been requested, whose rows know the key's
 * values. It belongs to the context, is kept in --state, and makes the state depend on the options
 * for the key and the time. The payload is an array of int64_t, or a struct of those. */
struct keyed_table *context_open_table(struct context *context, size_t payload_size,
                                       timer_handler *on_timer, void *owner);

/* The row of the entry's key in that table. It is made if need be. */
struct keyed_row *context_row_of(struct context *context, const struct entry *entry);

/* The same for a key that has no row yet. */
struct keyed_row *context_add_row(struct context *context, const struct entry *entry);

/* For an operator that sets up and keeps its main table itself. Without `on_timer`, the runtime
 * fires no timers. */
void context_use_table(struct context *context, struct keyed_table *table, timer_handler *on_timer,
                       void *owner);

/* Such an operator's state needs this too, which context_open_table does by itself. */
void context_depend_on_key_and_time(struct context *context);

/* Fires the timers that are due by `until`. The runtime does this; an operator needs to only if it
 * replays its keys one by one, with the merger holding its rows. In a shard it stops early once the
 * merger is full. */
bool context_fire_timers(struct context *context, int64_t until, struct error *error);

#endif
