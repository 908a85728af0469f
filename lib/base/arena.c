#include "base/arena.h"

#include "base/pages.h"

enum {
    FIRST_CHUNK = 1024,
    LARGEST_CHUNK = HUGE_PAGE
};

struct arena_chunk {
    struct arena_chunk *older;
    size_t capacity;
    char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->chunk || size > arena->chunk->capacity - arena->used) {
        size_t header = sizeof(struct arena_chunk);
        size_t doubled =
            arena->chunk ? MIN((header + arena->chunk->capacity) * 2, LARGEST_CHUNK) : FIRST_CHUNK;
        size_t total = MAX(doubled, header + size);
        struct arena_chunk *chunk =
            total == LARGEST_CHUNK ? pages_alloc(total) : memory_alloc(total);
        chunk->older = arena->chunk;
        chunk->capacity = total - header;
        *arena = (struct arena){chunk, 0};
    }
    arena->used += size;
    return arena->chunk->bytes + arena->used - size;
}

void *arena_zeroed(struct arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

struct slice arena_copy(struct arena *arena, struct slice bytes)
{
    char *copy = arena_alloc(arena, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (struct slice){copy, bytes.size};
}

void arena_append(struct arena *arena, struct text_list *list, struct slice text)
{
    bool full = (list->count & (list->count - 1)) == 0; /* Capacities are the powers of two. */
    if (full) {
        struct slice *items = arena_alloc(arena, MAX(list->count * 2, 1) * sizeof *items);
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = text;
}

void arena_reset(struct arena *arena)
{
    while (arena->chunk && arena->chunk->older) {
        struct arena_chunk *older = arena->chunk->older;
        arena->chunk->older = older->older;
        memory_free(older);
    }
    arena->used = 0;
}

void arena_release(struct arena *arena)
{
    arena_reset(arena);
    memory_free(arena->chunk);
    arena->chunk = NULL;
}
