/* Finds a keyed table's rows by key. A zeroed one is empty.
 *
 * It probes linearly, as base/containers/map.h does, but its slots are half the size, since with
 * millions of keys they are a large part of the memory and of the cache misses. A slot is 0, or
 * has:
 *
 *     the row's address, less its three zero bits      45 bits
 *     how far the slot is from the hash's own          5 bits, up to SLOT_FAR
 *     a part of the hash, the tag                      14 bits
 *
 * The rest of a hash is not kept anywhere, so growing the map reads every row's key. */
#ifndef ETIDE_STORE_ROW_MAP_H
#define ETIDE_STORE_ROW_MAP_H

#include "store/keyed_row.h"

enum {
    SLOT_TAG_BITS = 14,
    SLOT_DISTANCE_BITS = 5,
    SLOT_ADDRESS_SHIFT = SLOT_TAG_BITS + SLOT_DISTANCE_BITS,
    SLOT_TAG_MASK = (1 << SLOT_TAG_BITS) - 1,
    SLOT_FAR = (1 << SLOT_DISTANCE_BITS) - 1,
    SLOTS_NEAR = 8 /* How many from a hash's own are looked at ahead of time. */
};

struct row_map {
    uint64_t *slots;
    size_t mask, count;
};

/* The lowest bits of a hash choose its slot, and the highest byte its shard. */
static inline uint64_t slot_tag_of(uint64_t hash)
{
    return hash >> 40 & SLOT_TAG_MASK;
}

/* NULL for an empty slot. */
static inline struct keyed_row *slot_row(uint64_t slot)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (struct keyed_row *)(uintptr_t)(slot >> SLOT_ADDRESS_SHIFT << 3);
}

/* A short key's bytes are not read, since they are often in the cache of another core. */
ALWAYS_INLINE bool keyed_row_has_key(const struct keyed_row *row, const struct map_key *key)
{
    if (key->bytes.size > HASH_EXACT_SIZE)
        return map_same_bytes(keyed_row_key(row), key->bytes);
    return row->key_size == key->bytes.size &&
           hash_short(load_short(keyed_row_key(row)), row->key_size) == key->hash;
}

ALWAYS_INLINE struct keyed_row *row_map_find(const struct row_map *map, const struct map_key *key)
{
    if (!map->slots)
        return NULL;
    uint64_t tag = slot_tag_of(key->hash);
    for (size_t i = key->hash & map->mask; map->slots[i]; i = (i + 1) & map->mask) {
        struct keyed_row *row = slot_row(map->slots[i]);
        if ((map->slots[i] & SLOT_TAG_MASK) == tag && LIKELY(keyed_row_has_key(row, key)))
            return row;
    }
    return NULL;
}

/* Starts loading the slots that a later lookup will read. */
ALWAYS_INLINE void row_map_prefetch(const struct row_map *map, uint64_t hash)
{
    if (!map->slots)
        return;
    __builtin_prefetch(&map->slots[hash & map->mask]);
    __builtin_prefetch(&map->slots[(hash + SLOTS_NEAR - 1) & map->mask]);
}

/* Some row of the map, most likely the one with this hash, or NULL. It is for prefetching: no row
 * is read, and there is no branch on the slots. */
ALWAYS_INLINE struct keyed_row *row_map_guess(const struct row_map *map, uint64_t hash)
{
    uint64_t tag = slot_tag_of(hash), found = 0;
    if (!map->slots)
        return NULL;
#pragma GCC unroll 8
    for (size_t i = SLOTS_NEAR; i > 0; i--) {
        uint64_t slot = map->slots[(hash + i - 1) & map->mask];
        found = (slot & SLOT_TAG_MASK) == tag ? slot : found;
    }
    return slot_row(found);
}

/* Makes room for `count` rows in all. Do this before filling one map from another: rows that come
 * in slot order would crowd into one end of a smaller map. */
void row_map_reserve(struct row_map *map, size_t count);

/* `hash` is that of the row's key, which must not be in the map already. */
void row_map_insert(struct row_map *map, struct keyed_row *row, uint64_t hash);

void row_map_remove(struct row_map *map, const struct keyed_row *row);

/* Visits the rows in no useful order, and loads their keys and headers ahead of time. Start with
 * *cursor 0; NULL is the end. */
struct keyed_row *row_map_next(const struct row_map *map, size_t *cursor);

void row_map_release(struct row_map *map);

#endif
