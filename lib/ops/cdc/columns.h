/* A log has no events for the rows that ALTER TABLE changes. Those that have not changed since lack
 * an added column, whatever its default, and keep a dropped one. This notices that, and warns.
 *
 * Looking at every row's names would be slow, so it compares only the first row with the newest. */
#ifndef ETIDE_OPS_CDC_COLUMNS_H
#define ETIDE_OPS_CDC_COLUMNS_H

#include "operator/context.h"
#include "store/keyed_table.h"

/* Each is a JSON object, or empty. A zeroed one is empty. */
struct columns {
    struct buffer first;
    struct buffer newest_whole;                    /* A row as the log sent it. */
    struct buffer newest_updated;                  /* One that was filled in from the stored row. */
    struct slice borrowed_whole, borrowed_updated; /* If set, those have yet to get a copy. */
};

/* The row is borrowed until the next columns_keep. */
static inline void columns_borrow(struct columns *columns, const struct record *row,
                                  bool is_filled_in)
{
    *(is_filled_in ? &columns->borrowed_updated : &columns->borrowed_whole) = record_text(row);
    if (UNLIKELY(!columns->first.size))
        buffer_add(&columns->first, record_text(row));
}

void columns_keep(struct columns *columns);

static inline void columns_see(struct columns *columns, const struct record *row, bool is_filled_in)
{
    columns_borrow(columns, row, is_filled_in);
    columns_keep(columns);
}

/* Warns if rows of `table` are out of date. The newest row is then the first for the next run. */
void columns_check(struct columns *columns, struct keyed_table *table, struct context *context,
                   struct slice name);
void columns_release(struct columns *columns);

#endif
