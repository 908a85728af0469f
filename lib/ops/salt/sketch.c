#include "ops/salt/sketch.h"

#include "base/memory.h"

struct sketch_slot {
    uint64_t hash, count; /* Free while the count is 0. */
};

void sketch_init(struct sketch *sketch, size_t capacity)
{
    size_t size = 2;
    while (size < capacity * 2)
        size *= 2;
    *sketch = (struct sketch){.slots = memory_zeroed(size, sizeof *sketch->slots),
                              .spare = memory_alloc(capacity * sizeof *sketch->spare),
                              .mask = size - 1,
                              .capacity = capacity};
}

void sketch_release(struct sketch *sketch)
{
    memory_free(sketch->slots);
    memory_free(sketch->spare);
    *sketch = (struct sketch){0};
}

static struct sketch_slot *slot_for(const struct sketch *sketch, uint64_t hash)
{
    size_t i = hash & sketch->mask;
    while (sketch->slots[i].count && sketch->slots[i].hash != hash)
        i = (i + 1) & sketch->mask;
    return &sketch->slots[i];
}

/* Each round undoes `capacity` additions, so its cost for each addition is constant. */
static void take_one_from_each(struct sketch *sketch)
{
    sketch->rounds++;
    sketch->count = 0;
    for (const struct sketch_slot *slot = sketch->slots; slot <= sketch->slots + sketch->mask;
         slot++)
        if (slot->count > 1)
            sketch->spare[sketch->count++] = (struct sketch_slot){slot->hash, slot->count - 1};
    memset(sketch->slots, 0, (sketch->mask + 1) * sizeof *sketch->slots);
    for (size_t i = 0; i < sketch->count; i++)
        *slot_for(sketch, sketch->spare[i].hash) = sketch->spare[i];
}

void sketch_add(struct sketch *sketch, uint64_t hash)
{
    struct sketch_slot *slot = slot_for(sketch, hash);
    if (slot->count) {
        slot->count++;
    } else if (sketch->count < sketch->capacity) {
        *slot = (struct sketch_slot){hash, 1};
        sketch->count++;
    } else {
        take_one_from_each(sketch);
    }
}

uint64_t sketch_at_most(const struct sketch *sketch, uint64_t hash)
{
    return slot_for(sketch, hash)->count + sketch->rounds;
}
