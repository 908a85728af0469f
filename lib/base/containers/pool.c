#include "base/containers/pool.h"

#include "base/pages.h"

enum {
    FIRST_CHUNK = 16 << 10,
    MOST_PREFETCHED = 4 * CACHE_LINE
};

struct pool_link {
    struct pool_link *next;
};

/* The sanitizer can watch only what comes from malloc. */
static bool is_pooled(size_t size)
{
#ifdef __SANITIZE_ADDRESS__
    size += POOL_LARGEST + 1;
#endif
    return size <= POOL_LARGEST;
}

static void add_chunk(struct pool *pool)
{
    pool->chunk_size = pool->chunk_size ? MIN(pool->chunk_size * 2, HUGE_PAGE) : FIRST_CHUNK;
    struct pool_link *chunk = pages_alloc(pool->chunk_size);
    chunk->next = pool->chunks;
    pool->chunks = chunk;
    pool->next = (char *)chunk + CACHE_LINE;
    pool->left = pool->chunk_size - CACHE_LINE;
}

void *pool_alloc(struct pool *pool, size_t size)
{
    pool->outsized += !is_pooled(size);
    if (!is_pooled(size))
        return memory_alloc(size);
    size_t steps = (size + POOL_STEP - 1) / POOL_STEP;
    struct pool_link *reused = pool->free[steps];
    if (reused) {
        pool->free[steps] = reused->next;
        /* What has been freed lies all over the chunks, so the next is fetched ahead. */
        if (reused->next)
            prefetch_to_write(reused->next, MIN(size, (size_t)MOST_PREFETCHED) + CACHE_LINE / 2);
        return reused;
    }
    if (pool->left < steps * POOL_STEP)
        add_chunk(pool);
    pool->left -= steps * POOL_STEP;
    pool->next += steps * POOL_STEP;
    return pool->next - steps * POOL_STEP;
}

void pool_free(struct pool *pool, void *memory, size_t size)
{
    if (!is_pooled(size)) {
        memory_free(memory);
        pool->outsized--;
        return;
    }
    struct pool_link *link = memory, **list = &pool->free[(size + POOL_STEP - 1) / POOL_STEP];
    link->next = *list;
    *list = link;
}

void pool_take_over(struct pool *pool, struct pool *other)
{
    for (struct pool_link *chunk = other->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        chunk->next = pool->chunks;
        pool->chunks = chunk;
    }
    pool->outsized += other->outsized;
    *other = (struct pool){0};
}

void pool_release(struct pool *pool)
{
    for (struct pool_link *chunk = pool->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        memory_free(chunk);
    }
    *pool = (struct pool){0};
}
