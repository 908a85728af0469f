/* A hash table of items that the caller owns. Each item begins with a `struct map_key`.
 * A zeroed map is empty. */
#ifndef ETIDE_BASE_CONTAINERS_MAP_H
#define ETIDE_BASE_CONTAINERS_MAP_H

#include "base/hash.h"

struct map_key {
    struct slice bytes;
    uint64_t hash;
};

struct map_slot {
    uint64_t hash;
    struct map_key *item;
};

struct map {
    struct map_slot *slots;
    size_t mask, count;
};

static inline struct map_key map_key_of(struct slice bytes)
{
    return (struct map_key){bytes, hash_bytes(bytes)};
}

/* Most keys are short enough to compare without a call. */
ALWAYS_INLINE bool map_same_bytes(struct slice a, struct slice b)
{
    if (a.size != b.size || a.size > 32)
        return slice_equal(a, b);
    if (a.size < 8)
        return load_short(a) == load_short(b);
    /* Four words that overlap cover any size from 8 to 32, with no branch on it. */
    size_t last = a.size - 8, second = MIN(last, (size_t)8), third = MIN(last, (size_t)16);
    uint64_t differing = load_word(a.data) ^ load_word(b.data);
    differing |= load_word(a.data + second) ^ load_word(b.data + second);
    differing |= load_word(a.data + third) ^ load_word(b.data + third);
    differing |= load_word(a.data + last) ^ load_word(b.data + last);
    return !differing;
}

/* For keys whose hashes are equal. The bytes of a short one need not even be fetched. */
static inline bool map_confirm(const struct map_key *a, const struct map_key *b)
{
    return a->bytes.size <= HASH_EXACT_SIZE ? a->bytes.size == b->bytes.size
                                            : map_same_bytes(a->bytes, b->bytes);
}

static inline void *map_find(const struct map *map, const struct map_key *key)
{
    if (!map->slots)
        return NULL;
    for (size_t i = key->hash & map->mask; map->slots[i].item; i = (i + 1) & map->mask)
        if (map->slots[i].hash == key->hash && map_confirm(map->slots[i].item, key))
            return map->slots[i].item;
    return NULL;
}

/* How many slots from a hash's own are looked at ahead of time. Few items lie further. */
enum {
    MAP_NEAR = 4
};

/* Starts loading the slots that a later map_find will read. */
ALWAYS_INLINE void map_prefetch(const struct map *map, uint64_t hash)
{
    if (!map->slots)
        return;
    __builtin_prefetch(&map->slots[hash & map->mask]);
    __builtin_prefetch(&map->slots[(hash + MAP_NEAR - 1) & map->mask]);
}

/* The item that map_find would most likely give, without touching it: for prefetching. It has no
 * branch on the slots, and gives no other key's item, whose page would cost a miss for nothing. */
static inline void *map_guess(const struct map *map, uint64_t hash)
{
    uintptr_t found = 0;
    if (!map->slots)
        return NULL;
#pragma GCC unroll 4
    for (size_t i = 0; i < MAP_NEAR; i++) {
        const struct map_slot *slot = &map->slots[(hash + i) & map->mask];
        found |= (uintptr_t)slot->item & -(uintptr_t)(slot->hash == hash);
    }
    return (void *)found; /* NOLINT(performance-no-int-to-ptr) */
}

/* A larger table is let fill further: doubling it costs more than the collisions. */
static inline size_t map_most_items(size_t mask)
{
    if (mask < 1 << 18)
        return mask / 2;
    return mask < 1 << 20 ? mask / 8 * 5 : mask / 4 * 3;
}

/* That of the smallest table that takes `count` items. */
size_t map_mask_for(size_t count);

/* Makes room for `count` items in all. Do this before filling one map from another: items that
 * come in slot order would crowd into one end of a smaller table. */
void map_reserve(struct map *map, size_t count);

/* The item's key must not be in the map already. */
void map_insert(struct map *map, struct map_key *item);

/* Inserts a new zeroed item of `size` bytes, followed by its own copy of the key's bytes. The
 * caller frees it with memory_free, or all such items with map_release_items. */
void *map_add_copy(struct map *map, struct map_key key, size_t size);

void map_remove(struct map *map, const struct map_key *item);

/* Visits the items in no useful order. Start with *cursor 0; NULL is the end. */
void *map_next(const struct map *map, size_t *cursor);

void map_release(struct map *map);
void map_release_items(struct map *map);

#endif
