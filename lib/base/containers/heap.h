/* A priority queue: least `priority` first, then least `order`. A zeroed heap is empty.
 * It does not own the pointers it holds. */
#ifndef ETIDE_BASE_CONTAINERS_HEAP_H
#define ETIDE_BASE_CONTAINERS_HEAP_H

#include "base/slice.h"

struct heap_item {
    int64_t priority;
    uint64_t order;
    void *pointer;
};

struct heap {
    struct heap_item *items; /* items[0] is the least. */
    size_t count, capacity;
};

static inline bool heap_has_at_most(const struct heap *heap, int64_t priority)
{
    return heap->count && heap->items[0].priority <= priority;
}

void heap_push(struct heap *heap, struct heap_item item);
/* The heap must not be empty. */
struct heap_item heap_pop(struct heap *heap);
struct heap heap_copy(const struct heap *heap);
void heap_release(struct heap *heap);

#endif
