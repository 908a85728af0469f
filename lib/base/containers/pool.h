/* Small objects that come and go by the million. They are cut from large chunks on huge pages,
 * because with many keys the cost of a lookup is mostly misses in the address cache. What is freed
 * is reused for the same size, and returned only by pool_release. A zeroed pool is empty. */
#ifndef ETIDE_BASE_CONTAINERS_POOL_H
#define ETIDE_BASE_CONTAINERS_POOL_H

#include "base/slice.h"

enum {
    POOL_STEP = 8,
    POOL_LARGEST = 2048
};

struct pool {
    struct pool_link *chunks, *free[POOL_LARGEST / POOL_STEP + 1];
    char *next;
    size_t left, chunk_size;
    size_t outsized; /* Objects too large for a chunk, which pool_release does not free. */
};

/* Uninitialised. Any size will do; pool_free needs to be told it again. */
void *pool_alloc(struct pool *pool, size_t size) __attribute__((returns_nonnull));
void pool_free(struct pool *pool, void *memory, size_t size);

/* Leaves `other` empty. Its objects are then this pool's, but its free room is not used again. An
 * object may be freed to any pool, if all of those are then joined in this way. */
void pool_take_over(struct pool *pool, struct pool *other);

void pool_release(struct pool *pool);

#endif
