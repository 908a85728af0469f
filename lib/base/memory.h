/* Allocation that cannot fail. Running out of memory ends the process with status 1, the one
 * exit in library code: staged outputs are unpublished until the end, so nothing is half done. */
#ifndef ETIDE_BASE_MEMORY_H
#define ETIDE_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#define MEMORY_RESULT __attribute__((returns_nonnull, warn_unused_result))

MEMORY_RESULT void *memory_alloc(size_t size);
MEMORY_RESULT void *memory_zeroed(size_t count, size_t size);
MEMORY_RESULT void *memory_resize(void *memory, size_t size);

MEMORY_RESULT void *memory_aligned(size_t size, size_t alignment);

MEMORY_RESULT char *memory_copy_text(const char *text, size_t size);
void memory_free(void *memory);

/* For when a library's own allocation has failed. */
_Noreturn void memory_exhausted(void);

/* Bytes allocated less bytes freed: now, and at most. */
struct memory_meter {
    int64_t now, peak;
};

/* From here on, this thread's allocations are charged to `meter`, or with NULL to nothing. Returns
 * the one before. This is how --memory is enforced without a counter that threads share. */
struct memory_meter *memory_charge_to(struct memory_meter *meter);

/* Charges what was allocated with no meter, and returns it. */
MEMORY_RESULT void *memory_charge(void *memory);

/* Gives what has been freed back to the system, so that another thread can have it. */
void memory_return(void);

/* From now on, a block of this size or more is mapped by itself, and not cut from malloc's heaps. A
 * smaller size from an earlier call stays in force. */
void memory_map_blocks_from(size_t size);

/* Grows `array`, an lvalue with room for `capacity` items, to hold at least `needed`. */
#define ARRAY_RESERVE(array, capacity, needed) \
    (!(array) || (size_t)(needed) > (capacity) \
         ? (void)((array) = memory_grow(array, &(capacity), needed, sizeof(*(array)))) \
         : (void)0)

MEMORY_RESULT void *memory_grow(void *array, size_t *capacity, size_t needed, size_t item_size);

#endif
