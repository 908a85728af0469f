#include "base/containers/map.h"

#include "base/pages.h"

static void place(struct map *map, struct map_slot slot)
{
    size_t i = slot.hash & map->mask;
    while (map->slots[i].item)
        i = (i + 1) & map->mask;
    map->slots[i] = slot;
}

static void resize(struct map *map, size_t mask)
{
    struct map old = *map;
    map->mask = mask;
    size_t size = (map->mask + 1) * sizeof *map->slots;
    map->slots = memset(size < HUGE_PAGE ? memory_alloc(size) : pages_alloc(size), 0, size);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].item)
            place(map, old.slots[i]);
    memory_free(old.slots);
}

size_t map_mask_for(size_t count)
{
    size_t mask = 7;
    while (count > map_most_items(mask))
        mask = mask * 2 + 1;
    return mask;
}

void map_reserve(struct map *map, size_t count)
{
    if (UNLIKELY(count > map_most_items(map->mask)))
        resize(map, map_mask_for(count));
}

void map_insert(struct map *map, struct map_key *item)
{
    map_reserve(map, map->count + 1);
    place(map, (struct map_slot){item->hash, item});
    map->count++;
}

void *map_add_copy(struct map *map, struct map_key key, size_t size)
{
    char *item = memset(memory_alloc(size + key.bytes.size), 0, size);
    key.bytes.data = memcpy(item + size, key.bytes.data, key.bytes.size);
    map_insert(map, memcpy(item, &key, sizeof key));
    return item;
}

void map_remove(struct map *map, const struct map_key *item)
{
    size_t hole = item->hash & map->mask;
    while (map->slots[hole].item != item)
        hole = (hole + 1) & map->mask;
    /* Later items of the same run move back, so that no tombstones build up in a long stream. */
    for (size_t i = (hole + 1) & map->mask; map->slots[i].item; i = (i + 1) & map->mask) {
        if (((i - map->slots[i].hash) & map->mask) >= ((i - hole) & map->mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (struct map_slot){0};
    map->count--;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (map->slots && *cursor <= map->mask)
        if (map->slots[(*cursor)++].item)
            return map->slots[*cursor - 1].item;
    return NULL;
}

void map_release(struct map *map)
{
    memory_free(map->slots);
    *map = (struct map){0};
}

void map_release_items(struct map *map)
{
    size_t cursor = 0;
    for (void *item; (item = map_next(map, &cursor));)
        memory_free(item);
    map_release(map);
}
