/* Misra and Gries's summary of a stream of hashes: in fixed memory, it rules out most of those that
 * are rare, and never one that is frequent. */
#ifndef ETIDE_OPS_SALT_SKETCH_H
#define ETIDE_OPS_SALT_SKETCH_H

#include "base/slice.h"

struct sketch {
    struct sketch_slot *slots, *spare;
    size_t mask, count, capacity;
    uint64_t rounds; /* No count is short by more than this. */
};

/* Counts will be short by less than one `capacity`th of all that is added. */
void sketch_init(struct sketch *sketch, size_t capacity);
void sketch_release(struct sketch *sketch);

void sketch_add(struct sketch *sketch, uint64_t hash);

/* At least the number of times that `hash` was added. */
uint64_t sketch_at_most(const struct sketch *sketch, uint64_t hash);

#endif
