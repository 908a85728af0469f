/* Cells as bytes that sort with memcmp as the cells do: numbers and times by value, text by its
 * bytes, and null lowest. They are stored in state, so the encoding must not change. */
#ifndef ETIDE_VALUE_ORDER_H
#define ETIDE_VALUE_ORDER_H

#include "value/cell.h"

void order_add_cell(struct buffer *out, const struct cell *cell, struct arena *arena);
void order_add_time(struct buffer *out, int64_t time);

/* The value that a version's cell was made from, or a missing one. */
typedef struct value order_lookup(void *context, size_t index);

/* Appends stored cells as they would be made today; see cell_upgrade. `lookup` may be NULL. */
void order_upgrade(struct buffer *out, struct slice stored, const struct time_format *format,
                   order_lookup *lookup, void *context);

#endif
