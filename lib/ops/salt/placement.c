#include "ops/salt/placement.h"

#include "base/containers/heap.h"

/* A partition may pass its fair share by a twentieth before any key is moved. */
enum {
    TOLERANCE = 20
};

struct placement {
    struct salt_plan *plan;
    uint64_t *loads;
    uint64_t fair, tolerated;
    struct heap lightest; /* The partitions, by load. Each item's `order` is the partition. */
    struct salt *salts;   /* Room for one in each partition. */
};

static void offer(struct placement *self, size_t partition)
{
    heap_push(&self->lightest,
              (struct heap_item){(int64_t)self->loads[partition], partition, NULL});
}

static uint64_t least_load(const struct placement *self)
{
    return (uint64_t)self->lightest.items[0].priority;
}

/* Fills the lightest partitions to `level` in turn. Each salt but the last leaves its partition
 * full, and some partition is below the fair share while records remain, so none comes twice. */
static void place(struct placement *self, const struct frequent_key *key, uint64_t level)
{
    size_t count = 0;
    for (uint64_t left = key->records; left;) {
        uint64_t weight = MIN(left, level - least_load(self));
        size_t partition = heap_pop(&self->lightest).order;
        self->salts[count++] = (struct salt){partition, .weight = weight, .rows = weight};
        self->loads[partition] += weight;
        left -= weight;
        offer(self, partition);
    }
    if (count > 1 || self->salts[0].partition != salt_plan_home(self->plan, key->key.bytes))
        salt_plan_add(self->plan, key->key.bytes, self->salts, count)->records = key->records;
}

/* Takes the largest keys out of each overloaded partition, and returns how many in all. */
static size_t lift(struct placement *self, const struct census *census, struct frequent_key *lifted)
{
    size_t count = 0;
    for (size_t i = 0; i < census->frequent_count; i++) {
        uint64_t *load = &self->loads[salt_plan_home(self->plan, census->frequent[i].key.bytes)];
        if (*load > self->tolerated) {
            *load -= census->frequent[i].records;
            lifted[count++] = census->frequent[i];
        }
    }
    return count;
}

void placement_choose(struct salt_plan *plan, const struct census *census, uint64_t *loads)
{
    uint64_t total = census->total, fair = (total + plan->partitions - 1) / plan->partitions;
    struct placement self = {.plan = plan,
                             .loads = loads,
                             .fair = fair,
                             .tolerated = MAX(fair, (total + total / TOLERANCE) / plan->partitions),
                             .salts = memory_zeroed(plan->partitions, sizeof *self.salts)};
    struct frequent_key *lifted = memory_alloc(census->frequent_count * sizeof *lifted);
    size_t count = lift(&self, census, lifted), hot = 0;
    for (size_t i = 0; i < plan->partitions; i++)
        offer(&self, i);
    /* Those that fit whole go first, since each further salt costs a copy of a join's other side.
     */
    for (size_t i = 0; i < count; i++) {
        if (least_load(&self) + lifted[i].records <= self.tolerated)
            place(&self, &lifted[i], self.tolerated);
        else
            lifted[hot++] = lifted[i];
    }
    for (size_t i = 0; i < hot; i++)
        place(&self, &lifted[i], self.fair);
    memory_free(lifted);
    memory_free(self.salts);
    heap_release(&self.lightest);
}
