/* The order of the cells below a header that `cat` has repeated in the middle of a file. Rows in
 * such a layout are rewritten in the order of the file's first header, so no other code meets it.
 * NULL stands for the first header's own layout. */
#ifndef ETIDE_FORMAT_CSV_LAYOUT_H
#define ETIDE_FORMAT_CSV_LAYOUT_H

#include "base/arena.h"

struct csv_layout {
    bool is_padded;
    bool is_foreign; /* Its rows do not fit the first header, so they are all bad. */
    size_t count;
    int columns[]; /* For each cell, its column in the first header. */
};

static inline size_t csv_layout_size(size_t count)
{
    return sizeof(struct csv_layout) + count * sizeof(int);
}

static inline bool csv_layout_equal(const struct csv_layout *a, const struct csv_layout *b)
{
    if (!a || !b)
        return a == b;
    return a->is_padded == b->is_padded && a->is_foreign == b->is_foreign && a->count == b->count &&
           memcmp(a->columns, b->columns, a->count * sizeof(int)) == 0;
}

static inline const struct csv_layout *csv_layout_copy(const struct csv_layout *layout,
                                                       struct arena *arena)
{
    if (!layout)
        return NULL;
    size_t size = csv_layout_size(layout->count);
    return memcpy(arena_alloc(arena, size), layout, size);
}

#endif
