#include "lake/iceberg/deletes/cache.h"

#include <pthread.h>

#include "base/containers/map.h"
#include "base/memory.h"
#include "lake/reading_memory.h"

struct cache_slot {
    struct map_key key;
    struct cached *cached; /* NULL while it is being made. */
    size_t bytes, users;
    struct cache_slot *older, *newer; /* Among those that have no users. */
};

struct delete_cache {
    size_t references, limit;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct map slots;
    struct cache_slot *oldest, *newest;
    size_t bytes;
};

struct delete_cache *delete_cache_new(void)
{
    struct delete_cache *cache = memory_alloc(sizeof *cache);
    *cache = (struct delete_cache){.references = 1, .limit = table_reading_memory()};
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->changed, NULL);
    return cache;
}

struct delete_cache *delete_cache_share(struct delete_cache *cache)
{
    cache->references++;
    return cache;
}

size_t delete_cache_limit(const struct delete_cache *cache)
{
    return cache->limit;
}

static void unlist(struct delete_cache *cache, struct cache_slot *slot)
{
    if (slot->older)
        slot->older->newer = slot->newer;
    else
        cache->oldest = slot->newer;
    if (slot->newer)
        slot->newer->older = slot->older;
    else
        cache->newest = slot->older;
}

static void forget(struct delete_cache *cache, struct cache_slot *slot)
{
    if (slot->cached)
        slot->cached->release(slot->cached);
    cache->bytes -= slot->bytes;
    map_remove(&cache->slots, &slot->key);
    memory_free(slot);
}

static void drop_oldest(struct delete_cache *cache)
{
    struct cache_slot *slot = cache->oldest;
    unlist(cache, slot);
    forget(cache, slot);
}

void delete_cache_release(struct delete_cache *cache)
{
    if (--cache->references)
        return;
    while (cache->oldest)
        drop_oldest(cache);
    map_release(&cache->slots);
    pthread_mutex_destroy(&cache->mutex);
    pthread_cond_destroy(&cache->changed);
    memory_free(cache);
}

/* There is always room for one thing alone. */
static bool make_room(struct delete_cache *cache, size_t bytes)
{
    while (cache->oldest && cache->bytes + bytes > cache->limit)
        drop_oldest(cache);
    return !cache->slots.count || cache->bytes + bytes <= cache->limit;
}

/* The slot is empty if the caller is to fill it. The mutex is held. */
static struct cache_slot *find_or_reserve(struct delete_cache *cache,
                                          const struct cache_request *request)
{
    struct map_key key =
        map_key_of((struct slice){(const char *)request->key, sizeof request->key});
    for (;; pthread_cond_wait(&cache->changed, &cache->mutex)) {
        struct cache_slot *slot = map_find(&cache->slots, &key);
        if (slot && slot->cached) {
            if (!slot->users++)
                unlist(cache, slot);
            return slot;
        }
        if (!slot && make_room(cache, request->most_bytes)) {
            slot = map_add_copy(&cache->slots, key, sizeof *slot);
            slot->users = 1;
            slot->bytes = request->most_bytes;
            cache->bytes += slot->bytes;
            return slot;
        }
    }
}

static void fill(struct delete_cache *cache, struct cache_slot *slot, struct cached *made)
{
    if (made) {
        made->slot = slot;
        slot->cached = made;
        cache->bytes -= slot->bytes;
        slot->bytes = made->bytes + sizeof *slot;
        cache->bytes += slot->bytes;
    } else {
        forget(cache, slot);
    }
    pthread_cond_broadcast(&cache->changed);
}

struct cached *delete_cache_borrow(struct delete_cache *cache, const struct cache_request *request,
                                   struct error *error)
{
    struct memory_meter *meter = memory_charge_to(NULL);
    pthread_mutex_lock(&cache->mutex);
    struct cache_slot *slot = find_or_reserve(cache, request);
    struct cached *cached = slot->cached;
    if (!cached) {
        pthread_mutex_unlock(&cache->mutex);
        cached = request->make(request->context, error);
        pthread_mutex_lock(&cache->mutex);
        fill(cache, slot, cached);
    }
    pthread_mutex_unlock(&cache->mutex);
    memory_charge_to(meter);
    return cached;
}

void delete_cache_give_back(struct delete_cache *cache, struct cached *cached)
{
    struct cache_slot *slot = cached->slot;
    pthread_mutex_lock(&cache->mutex);
    if (!--slot->users) {
        slot->older = cache->newest;
        slot->newer = NULL;
        if (cache->newest)
            cache->newest->newer = slot;
        else
            cache->oldest = slot;
        cache->newest = slot;
        pthread_cond_broadcast(&cache->changed);
    }
    pthread_mutex_unlock(&cache->mutex);
}
