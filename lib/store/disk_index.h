/* From a hash to the numbers that were added with it, in a temporary file. A filter in memory
 * answers for most hashes that were never added. */
#ifndef ETIDE_STORE_DISK_INDEX_H
#define ETIDE_STORE_DISK_INDEX_H

#include "io/scratch.h"

struct index_slot {
    uint64_t hash, number; /* The number is never 0. */
};

/* Begin with `{.filter_bytes = size}`. */
struct disk_index {
    size_t filter_bytes; /* The most memory that the filter may take. */
    struct scratch file;
    uint64_t count;
    uint64_t *filter;     /* A Bloom filter, in which a hash sets three bits of one word. */
    unsigned bits;        /* How many of a hash's highest bits choose its slot in the file. */
    unsigned filter_bits; /* How many choose its word of the filter. */

    /* The slots that are in memory, from number `window_start` on. */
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
