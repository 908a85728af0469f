#include "base/containers/heap.h"

#include "base/memory.h"

/* Four children halve the levels, and so the cache misses, of a binary heap. */
enum {
    CHILDREN = 4
};

static inline bool before(const struct heap_item *a, const struct heap_item *b)
{
    return (a->priority < b->priority) | ((a->priority == b->priority) & (a->order < b->order));
}

void heap_push(struct heap *heap, struct heap_item item)
{
    ARRAY_RESERVE(heap->items, heap->capacity, heap->count + 1);
    size_t at = heap->count++;
    for (; at && before(&item, &heap->items[(at - 1) / CHILDREN]); at = (at - 1) / CHILDREN)
        heap->items[at] = heap->items[(at - 1) / CHILDREN];
    heap->items[at] = item;
}

struct heap_item heap_pop(struct heap *heap)
{
    struct heap_item *items = heap->items;
    struct heap_item top = items[0], last = items[--heap->count];
    size_t at = 0, count = heap->count;
    for (size_t first = 1; first < count; first = at * CHILDREN + 1) {
        size_t least = first;
        for (size_t child = first + 1; child < MIN(first + CHILDREN, count); child++)
            least = before(&items[child], &items[least]) ? child : least;
        if (!before(&items[least], &last))
            break;
        items[at] = items[least];
        at = least;
    }
    items[at] = last;
    return top;
}

struct heap heap_copy(const struct heap *heap)
{
    struct heap copy = {0};
    for (size_t i = 0; i < heap->count; i++)
        heap_push(&copy, heap->items[i]);
    return copy;
}

void heap_release(struct heap *heap)
{
    memory_free(heap->items);
    *heap = (struct heap){0};
}
