/* Many allocations that end together. A zeroed arena is empty, and what it gives never moves. */
#ifndef ETIDE_BASE_ARENA_H
#define ETIDE_BASE_ARENA_H

#include "base/slice.h"

struct arena {
    struct arena_chunk *chunk;
    size_t used;
};

/* Uninitialised, and aligned to eight bytes. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_zeroed(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* The copy has a NUL after it. */
struct slice arena_copy(struct arena *arena, struct slice bytes);

/* Adds `text`, itself not copied, to a list that only this function has grown. */
void arena_append(struct arena *arena, struct text_list *list, struct slice text);

/* Forgets every allocation, keeping the newest chunk for reuse. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);

#endif
