/* --to table: aligned text for people. Rows are held a page at a time to measure them; a column
 * never narrows from one page to the next. */
#ifndef ETIDE_FORMAT_ALIGNED_H
#define ETIDE_FORMAT_ALIGNED_H

#include "base/buffer.h"
#include "value/value.h"

/* Zero it to begin. */
struct text_table {
    size_t columns;
    struct table_column *layout;
    struct table_cell *cells;
    size_t count, capacity;
    struct buffer text;
};

/* The first row is the header. Writes the page to `out` once it is full. */
void text_table_add(struct text_table *table, const struct value *values, size_t count,
                    struct buffer *out);
void text_table_flush(struct text_table *table, struct buffer *out);
void text_table_release(struct text_table *table);

#endif
