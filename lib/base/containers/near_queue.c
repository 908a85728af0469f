#include "base/containers/near_queue.h"

#include "base/memory.h"

enum {
    MOST_MOVED = 192 /* Moving more items aside would take longer than the heap does. */
};

static void make_room(struct near_queue *queue)
{
    size_t count = queue->end - queue->first;
    if (queue->first > count) {
        memcpy(queue->run, queue->run + queue->first, count * sizeof *queue->run);
        queue->first = 0;
        queue->end = count;
    }
    ARRAY_RESERVE(queue->run, queue->capacity, queue->end + 1);
}

void near_queue_add(struct near_queue *queue, struct near_item item)
{
    if (queue->end - queue->first > MOST_MOVED &&
        UNLIKELY(queue->run[queue->end - MOST_MOVED].time > item.time)) {
        heap_push(&queue->strays, (struct heap_item){.priority = item.time, .order = item.number});
        return;
    }
    if (UNLIKELY(queue->end == queue->capacity))
        make_room(queue);
    const struct near_item *first = queue->run + queue->first;
    struct near_item *place = queue->run + queue->end++;
    for (; place > first && place[-1].time > item.time; place--)
        *place = place[-1];
    *place = item;
}

void near_queue_release(struct near_queue *queue)
{
    memory_free(queue->run);
    heap_release(&queue->strays);
    *queue = (struct near_queue){0};
}
