/* Sorting items by keys that compare with memcmp, mostly without reading the items.
 *
 * Each item has a slot that holds the first eight bytes of its key as a number, the prefix. Only
 * slots are moved. A radix sort distributes them by the highest bits in which their prefixes
 * differ, and then sorts each bucket. Prefixes that turn out equal are then replaced by the first
 * eight bytes in which their keys differ, and sorted again. Equal keys come in no set order. */
#ifndef ETIDE_BASE_CONTAINERS_PREFIX_SORT_H
#define ETIDE_BASE_CONTAINERS_PREFIX_SORT_H

#include "base/slice.h"

struct sort_slot {
    uint64_t prefix;
    void *item;
};

typedef struct slice sort_key_getter(const void *item);

/* The eight bytes of `key` from `depth` on, padded with zeros, as a number that sorts as they do.
 */
static inline uint64_t sort_prefix(struct slice key, size_t depth)
{
    if (key.size <= depth)
        return 0;
    struct slice bytes = {key.data + depth, MIN(key.size - depth, 8)};
    return __builtin_bswap64(load_short(bytes));
}

/* Without `key_of`, the prefixes are all there is to sort by. With it, they may be overwritten. */
void prefix_sort(struct sort_slot *slots, size_t count, sort_key_getter *key_of);

/* The same, with the help of any free threads (base/tasks.h) if there are many slots. */
void prefix_sort_in_tasks(struct sort_slot *slots, size_t count, sort_key_getter *key_of);

#endif
