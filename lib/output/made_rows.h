/* Writing many rows that are all at hand, such as a table at the end of a run, on every thread.
 *
 * The caller's thread lists the items in order. Tasks make their rows and format them, a piece of
 * the list each, and the sink takes the pieces in turn. So the bytes are those of one thread. */
#ifndef ETIDE_OUTPUT_MADE_ROWS_H
#define ETIDE_OUTPUT_MADE_ROWS_H

#include "output/sink.h"

struct row_maker {
    /* The next item, or NULL at the end. Items must stay as they are until all are written. */
    const void *(*next)(struct row_maker *maker);
    /* On any thread: the item's row, or a zeroed one if it has none. It may borrow from `room`,
     * which starts zeroed. */
    struct row (*make)(const struct row_maker *maker, const void *item, void *room);
    /* Optional: starts the cache misses of making one that is soon to come. */
    void (*prefetch)(const void *item);
    size_t room_size;
    void (*release)(void *room); /* Optional. */
    uint64_t rows_alone;         /* So many are written before other threads are worth starting. */
};

bool made_rows_write(struct row_maker *maker, struct sink *sink, struct error *error);

#endif
