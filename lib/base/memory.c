#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_MAPPED_AFTER_SPILL = 1 << 20
};

static _Thread_local struct memory_meter *charged;

static void discount(void *memory)
{
    if (charged)
        charged->now -= (int64_t)malloc_usable_size(memory);
}

void memory_exhausted(void)
{
    dprintf(STDERR_FILENO,
            "%s: out of memory: the system refused more; lower --memory so that the tool spills "
            "sooner, or raise ulimit -v and -d\n",
            program_invocation_short_name);
    _exit(1);
}

void *memory_charge(void *memory)
{
    if (!memory)
        memory_exhausted();
    if (charged) {
        charged->now += (int64_t)malloc_usable_size(memory);
        if (charged->now > charged->peak)
            charged->peak = charged->now;
    }
    return memory;
}

void *memory_alloc(size_t size)
{
    return memory_charge(malloc(size ? size : 1));
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_charge(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *memory, size_t size)
{
    discount(memory);
    return memory_charge(realloc(memory, size ? size : 1));
}

void *memory_aligned(size_t size, size_t alignment)
{
    void *memory = NULL;
    return memory_charge(posix_memalign(&memory, alignment, size) ? NULL : memory);
}

char *memory_copy_text(const char *text, size_t size)
{
    char *copy = memory_alloc(size + 1);
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

void memory_free(void *memory)
{
    discount(memory);
    free(memory);
}

struct memory_meter *memory_charge_to(struct memory_meter *meter)
{
    struct memory_meter *before = charged;
    charged = meter;
    return before;
}

void memory_map_blocks_from(size_t size)
{
    static atomic_size_t least_mapped = SIZE_MAX;
    if (size >= least_mapped)
        return;
    least_mapped = size;
    mallopt(M_MMAP_THRESHOLD, (int)size);
}

/* Once a large block has been freed, malloc would take the next ones from its heaps. Aligning a
 * huge page leaves gaps there, and a run that had spilled would hold twice what it had allocated.
 */
void memory_return(void)
{
    memory_map_blocks_from(LEAST_MAPPED_AFTER_SPILL);
    malloc_trim(0);
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = needed > *capacity * 2 ? needed : *capacity * 2;
    return memory_resize(array, *capacity * item_size);
}
