#include "base/task_ring.h"

#include <assert.h>

void task_ring_init(struct task_ring *ring, size_t count, size_t slot_size)
{
    *ring = (struct task_ring){
        .slots = memory_zeroed(count, slot_size), .count = count, .slot_size = slot_size};
}

void task_ring_release(struct task_ring *ring, void (*release)(void *slot))
{
    while (!task_ring_is_empty(ring))
        task_ring_take(ring);
    for (size_t i = 0; i < ring->count; i++)
        release(ring->slots + i * ring->slot_size);
    memory_free(ring->slots);
    *ring = (struct task_ring){0};
}

void task_ring_start(struct task_ring *ring, void (*run)(struct task *task))
{
    assert(!task_ring_is_full(ring));
    task_start(task_ring_next(ring), run);
    ring->started++;
}

void *task_ring_take(struct task_ring *ring)
{
    assert(!task_ring_is_empty(ring));
    void *slot = ring->slots + ring->taken++ % ring->count * ring->slot_size;
    task_wait(slot);
    return slot;
}
