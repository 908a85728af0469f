#include "ops/salt/plan.h"

#include "base/memory.h"
#include "value/exact.h"

static bool coprime(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* The salts share a circle by their weights, and a key's records step around it. A stride with no
 * factor of the circle's visits each point once a lap, so the weights are met exactly; one near the
 * golden section keeps close to them all along the way. */
static uint64_t stride_for(uint64_t circle)
{
    uint64_t stride = (uint64_t)((int128)circle * 618033988749894848 / 1000000000000000000);
    while (!coprime(circle, stride))
        stride++;
    return stride;
}

struct listed_key *salt_plan_add(struct salt_plan *plan, struct slice key, const struct salt *salts,
                                 size_t count)
{
    struct listed_key *listed = arena_alloc(&plan->arena, sizeof *listed);
    *listed = (struct listed_key){.key = map_key_of(arena_copy(&plan->arena, key)),
                                  .salts = arena_alloc(&plan->arena, count * sizeof *salts),
                                  .count = count};
    uint64_t circle = 0;
    for (size_t i = 0; i < count; i++) {
        listed->salts[i] = salts[i];
        listed->salts[i].end = circle += salts[i].weight;
    }
    listed->stride = stride_for(circle);
    map_insert(&plan->index, &listed->key);
    if (plan->count == plan->capacity)
        plan->keys = memory_grow(plan->keys, &plan->capacity, plan->count + 1, sizeof(void *));
    return plan->keys[plan->count++] = listed;
}

size_t listed_key_next_salt(struct listed_key *key)
{
    size_t low = 0, high = key->count - 1;
    uint64_t circle = key->salts[high].end;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (key->position < key->salts[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    key->position += key->stride;
    if (key->position >= circle)
        key->position -= circle;
    return low;
}

void salt_plan_release(struct salt_plan *plan)
{
    memory_free(plan->keys);
    map_release(&plan->index);
    arena_release(&plan->arena);
}
