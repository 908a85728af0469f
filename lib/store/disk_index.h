/* From a hash to the numbers that were added with it, in a temporary file. A filter in memory
 * answers for most hashes that were never added. */
#ifndef ETIDE_STORE_DISK_INDEX_H
#define ETIDE_STORE_DISK_INDEX_H

#include "io/scratch.h"

struct index_slot {
    uint64_t hash, number; /* The number is never 0. */
};

/* Zero it, and set `filter_bytes`, to begin. */
struct disk_index {
    size_t filter_bytes; /* At most. */
    struct scratch file;
    uint64_t count, *filter;
    unsigned bits, filter_bits;
    struct index_slot *window;
    uint64_t window_start;
    size_t window_count, window_capacity;
    bool window_changed;
};

/* Reorders `slots`. */
bool disk_index_add(struct disk_index *index, struct index_slot *slots, size_t count,
                    struct error *error);

/* Sets *number to the next for `hash`, or to 0 when there are no more. Start with *cursor 0. */
bool disk_index_find(struct disk_index *index, uint64_t hash, uint64_t *cursor, uint64_t *number,
                     struct error *error);

void disk_index_release(struct disk_index *index);

#endif
