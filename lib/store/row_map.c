#include "store/row_map.h"

#include <assert.h>

#include "base/pages.h"

#define DISTANCE_MASK ((uint64_t)SLOT_FAR << SLOT_TAG_BITS)

static uint64_t with_distance(uint64_t slot, size_t distance)
{
    return (slot & ~DISTANCE_MASK) | MIN(distance, (size_t)SLOT_FAR) << SLOT_TAG_BITS;
}

static size_t distance_at(const struct row_map *map, size_t index)
{
    uint64_t slot = map->slots[index];
    size_t distance = slot >> SLOT_TAG_BITS & SLOT_FAR;
    if (LIKELY(distance < SLOT_FAR))
        return distance;
    return (index - keyed_row_map_key(slot_row(slot)).hash) & map->mask;
}

static inline void place(struct row_map *map, struct keyed_row *row, uint64_t hash)
{
    uint64_t slot = (uintptr_t)row >> 3 << SLOT_ADDRESS_SHIFT | slot_tag_of(hash);
    assert(slot_row(slot) == row);
    size_t distance = 0;
    while (map->slots[(hash + distance) & map->mask])
        distance++;
    map->slots[(hash + distance) & map->mask] = with_distance(slot, distance);
}

static inline struct keyed_row *next_row(const struct row_map *map, size_t *cursor)
{
    enum {
        AHEAD = 32,
        USUAL_KEY = 16
    };
    while (map->slots && *cursor <= map->mask) {
        size_t index = (*cursor)++;
        uint64_t later = map->slots[(index + AHEAD) & map->mask];
        /* Prefetching a page that is not mapped is slow, so an empty slot gives the map instead. */
        const char *header = later ? (const char *)slot_row(later) : (const char *)(map + 1);
        __builtin_prefetch(header - USUAL_KEY);
        __builtin_prefetch(header);
        if (map->slots[index])
            return slot_row(map->slots[index]);
    }
    return NULL;
}

struct keyed_row *row_map_next(const struct row_map *map, size_t *cursor)
{
    return next_row(map, cursor);
}

static void resize(struct row_map *map, size_t mask)
{
    struct row_map old = *map;
    size_t size = (mask + 1) * sizeof *map->slots, cursor = 0;
    map->mask = mask;
    map->slots = memset(size < HUGE_PAGE ? memory_alloc(size) : pages_alloc(size), 0, size);
    for (struct keyed_row *row; (row = next_row(&old, &cursor));)
        place(map, row, keyed_row_map_key(row).hash);
    memory_free(old.slots);
}

void row_map_reserve(struct row_map *map, size_t count)
{
    if (UNLIKELY(count > map_most_items(map->mask)))
        resize(map, map_mask_for(count));
}

void row_map_insert(struct row_map *map, struct keyed_row *row, uint64_t hash)
{
    row_map_reserve(map, map->count + 1);
    place(map, row, hash);
    map->count++;
}

void row_map_remove(struct row_map *map, const struct keyed_row *row)
{
    size_t hole = keyed_row_map_key(row).hash & map->mask;
    while (slot_row(map->slots[hole]) != row)
        hole = (hole + 1) & map->mask;
    /* Later rows of the same run move back, so that no tombstones build up in a long stream. */
    for (size_t i = (hole + 1) & map->mask; map->slots[i]; i = (i + 1) & map->mask) {
        size_t distance = distance_at(map, i), gap = (i - hole) & map->mask;
        if (distance >= gap) {
            map->slots[hole] = with_distance(map->slots[i], distance - gap);
            hole = i;
        }
    }
    map->slots[hole] = 0;
    map->count--;
}

void row_map_release(struct row_map *map)
{
    memory_free(map->slots);
    *map = (struct row_map){0};
}
