/* A priority queue for items that come nearly in order, such as the records of a stream. The least
 * `time` comes out first, and then the least `number`.
 *
 * An item that belongs near the end of a sorted run is put there, and costs next to nothing to take
 * out. Only the others go to a heap. A zeroed queue is empty. */
#ifndef ETIDE_BASE_CONTAINERS_NEAR_QUEUE_H
#define ETIDE_BASE_CONTAINERS_NEAR_QUEUE_H

#include "base/containers/heap.h"

struct near_item {
    int64_t time;
    uint64_t number;
};

struct near_queue {
    struct near_item *run; /* Its items are those from `first` up to `end`. */
    size_t first, end, capacity;
    struct heap strays;
};

/* Its number must be above those of the items in the queue. */
void near_queue_add(struct near_queue *queue, struct near_item item);
void near_queue_release(struct near_queue *queue);

static inline size_t near_queue_count(const struct near_queue *queue)
{
    return queue->end - queue->first + queue->strays.count;
}

static inline bool near_queue_has_stray_first(const struct near_queue *queue)
{
    if (LIKELY(!queue->strays.count))
        return false;
    if (queue->first == queue->end)
        return true;
    const struct heap_item *stray = queue->strays.items;
    const struct near_item *next = &queue->run[queue->first];
    return stray->priority != next->time ? stray->priority < next->time
                                         : stray->order < next->number;
}

/* These two need an item. */
static inline struct near_item near_queue_first(const struct near_queue *queue)
{
    if (near_queue_has_stray_first(queue))
        return (struct near_item){queue->strays.items->priority, queue->strays.items->order};
    return queue->run[queue->first];
}

static inline void near_queue_drop_first(struct near_queue *queue)
{
    if (near_queue_has_stray_first(queue))
        heap_pop(&queue->strays);
    else
        queue->first++;
}

/* For prefetching: the number of an item that will come out after `ahead` others or more. False if
 * it knows of none. */
static inline bool near_queue_peek(const struct near_queue *queue, size_t ahead, uint64_t *number)
{
    enum {
        RUN_AHEAD = 32
    };
    size_t index = queue->first + ahead;
    if (index >= queue->end)
        return false;
    __builtin_prefetch(&queue->run[MIN(index + RUN_AHEAD, queue->end)]);
    *number = queue->run[index].number;
    return true;
}

#endif
