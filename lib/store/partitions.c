#include "store/partitions.h"

#include <assert.h>

#include "base/pages.h"

struct partition_chunk {
    char *data;      /* NULL once it is in the file, */
    uint64_t offset; /* where it starts here. */
    size_t size;     /* That of a partition's last chunk is not kept up to date. */
    size_t capacity; /* If this is more than the usual size, it is an allocation of its own. */
};

struct spare_chunk {
    struct spare_chunk *next;
};

void partitions_init(struct partitions *partitions, size_t count, size_t chunk_size,
                     size_t most_held)
{
    assert(chunk_size < HUGE_PAGE && chunk_size % CACHE_LINE == 0);
    *partitions =
        (struct partitions){.count = count, .chunk_size = chunk_size, .most_held = most_held};
    size_t size = count * sizeof *partitions->items;
    partitions->items = memset(memory_aligned(size, CACHE_LINE), 0, size);
    pthread_mutex_init(&partitions->lock, NULL);
}

/* The next four need the lock. */

/* Slabs grow to huge pages, on which writing to many partitions misses the address cache less. */
static void add_slab(struct partitions *partitions)
{
    enum {
        LEAST_SLABS = 8 /* Within the limit, so that the last wastes little of it. */
    };
    size_t larger = 2 * partitions->slab_size;
    if (!partitions->slab_count)
        partitions->slab_size = (size_t)2 << (63 - __builtin_clzll(partitions->chunk_size - 1));
    else if (larger <= MIN(partitions->most_held / LEAST_SLABS, HUGE_PAGE))
        partitions->slab_size = larger;
    ARRAY_RESERVE(partitions->slabs, partitions->slab_capacity, partitions->slab_count + 1);
    partitions->slabs[partitions->slab_count++] = pages_alloc(partitions->slab_size);
    partitions->slab_used = 0;
}

static char *take_memory(struct partitions *partitions, size_t capacity)
{
    partitions->held += capacity;
    if (capacity > partitions->chunk_size)
        return memory_alloc(capacity);
    struct spare_chunk *spare = partitions->spares;
    if (spare) {
        partitions->spares = spare->next;
        return (char *)spare;
    }
    if (partitions->slab_used + capacity > partitions->slab_size)
        add_slab(partitions);
    partitions->slab_used += capacity;
    return partitions->slabs[partitions->slab_count - 1] + partitions->slab_used - capacity;
}

static void give_up_memory(struct partitions *partitions, struct partition_chunk *chunk)
{
    if (!chunk->data)
        return;
    partitions->held -= chunk->capacity;
    if (chunk->capacity > partitions->chunk_size) {
        memory_free(chunk->data);
    } else {
        struct spare_chunk *spare = (void *)chunk->data;
        spare->next = partitions->spares;
        partitions->spares = spare;
    }
    chunk->data = NULL;
}

static bool move_to_file(struct partitions *partitions, struct partition_chunk *chunk,
                         struct error *error)
{
    chunk->offset = partitions->file_size;
    partitions->file_size += chunk->size;
    struct slice bytes = {chunk->data, chunk->size};
    bool written = scratch_write(&partitions->file, chunk->offset, bytes, error);
    give_up_memory(partitions, chunk);
    return written;
}

static struct partition_chunk *end_last_chunk(struct partition *partition)
{
    struct partition_chunk *last = &partition->chunks[partition->chunk_count - 1];
    if (last->data)
        last->size = last->capacity - partition->free_size;
    return last;
}

bool partitions_add_chunk(struct partitions *partitions, struct partition *partition, size_t size,
                          struct error *error)
{
    size_t capacity = MAX(size, partitions->chunk_size);
    ARRAY_RESERVE(partition->chunks, partition->chunk_capacity, partition->chunk_count + 1);
    struct partition_chunk *last = partition->chunk_count ? end_last_chunk(partition) : NULL;
    bool has_room = true;
    pthread_mutex_lock(&partitions->lock);
    if (last && last->data && partitions->held + capacity > partitions->most_held)
        has_room = move_to_file(partitions, last, error);
    partition->free = take_memory(partitions, capacity);
    pthread_mutex_unlock(&partitions->lock);
    partition->free_size = capacity;
    partition->chunks[partition->chunk_count++] =
        (struct partition_chunk){.data = partition->free, .capacity = capacity};
    return has_room;
}

static void free_slabs(struct partitions *partitions)
{
    for (size_t i = 0; i < partitions->slab_count; i++)
        memory_free(partitions->slabs[i]);
    partitions->slab_count = partitions->slab_size = partitions->slab_used = 0;
    partitions->spares = NULL;
}

bool partitions_move_to_disk(struct partitions *partitions, size_t most_held, struct error *error)
{
    partitions->most_held = most_held;
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        assert(!partition->chunks_read);
        if (partition->chunk_count)
            end_last_chunk(partition);
        partition->free_size = 0;
        for (size_t j = 0; j < partition->chunk_count; j++)
            if (partition->chunks[j].data &&
                !move_to_file(partitions, &partition->chunks[j], error))
                return false;
    }
    free_slabs(partitions);
    return true;
}

static const char *read_from_file(struct partitions *partitions, struct buffer *window,
                                  const struct partition_chunk *chunk, struct error *error)
{
    pthread_mutex_lock(&partitions->lock);
    struct scratch file = partitions->file;
    pthread_mutex_unlock(&partitions->lock);
    /* One large item must not leave the window large for good. */
    if (window->capacity <= chunk->capacity || window->capacity > 2 * chunk->capacity)
        buffer_release(window);
    char *to = buffer_reserve(window, chunk->capacity);
    return scratch_read(&file, chunk->offset, to, chunk->size, error) ? to : NULL;
}

bool partitions_read_chunk(struct partitions *partitions, struct partition *partition,
                           struct error *error)
{
    assert(partition->unread && partition->chunks_read < partition->chunk_count);
    end_last_chunk(partition);
    const struct partition_chunk *chunk = &partition->chunks[partition->chunks_read++];
    const char *data = chunk->data;
    if (!data)
        data = read_from_file(partitions, &partition->window, chunk, error);
    if (!data)
        return false;
    partition->next = data;
    partition->end = data + chunk->size;
    return true;
}

void partitions_drop(struct partitions *partitions, size_t index)
{
    struct partition *partition = &partitions->items[index];
    pthread_mutex_lock(&partitions->lock);
    for (size_t i = 0; i < partition->chunk_count; i++)
        give_up_memory(partitions, &partition->chunks[i]);
    pthread_mutex_unlock(&partitions->lock);
    buffer_release(&partition->window);
    memory_free(partition->chunks);
    *partition = (struct partition){0};
}

void partitions_release(struct partitions *partitions)
{
    if (!partitions->items)
        return;
    for (size_t i = 0; i < partitions->count; i++)
        partitions_drop(partitions, i);
    free_slabs(partitions);
    memory_free(partitions->slabs);
    memory_free(partitions->items);
    scratch_release(&partitions->file);
    pthread_mutex_destroy(&partitions->lock);
    *partitions = (struct partitions){0};
}
