/* Tasks whose results are used in the order in which they were started. The owner fills the next
 * slot and starts it; and once the ring is full, takes the oldest back before it fills another.
 * Slots are reused, and keep their buffers. */
#ifndef ETIDE_BASE_TASK_RING_H
#define ETIDE_BASE_TASK_RING_H

#include "base/tasks.h"

/* A zeroed one is empty, and can be released. */
struct task_ring {
    char *slots;
    size_t count, slot_size;
    uint64_t started, taken;
};

/* Each slot begins with a `struct task`, and is zeroed. */
void task_ring_init(struct task_ring *ring, size_t count, size_t slot_size);

/* Waits for all the tasks, and gives every slot to `release`. */
void task_ring_release(struct task_ring *ring, void (*release)(void *slot));

static inline bool task_ring_is_empty(const struct task_ring *ring)
{
    return ring->started == ring->taken;
}

static inline bool task_ring_is_full(const struct task_ring *ring)
{
    return ring->started - ring->taken == ring->count;
}

/* The slot to fill, in a ring that is not full. */
static inline void *task_ring_next(const struct task_ring *ring)
{
    return ring->slots + ring->started % ring->count * ring->slot_size;
}

void task_ring_start(struct task_ring *ring, void (*run)(struct task *task));

/* Waits for the oldest task, of which there must be one, and returns its slot. */
void *task_ring_take(struct task_ring *ring);

#endif
