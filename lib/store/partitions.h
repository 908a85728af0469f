/* Many sequences of items, in chunks that stay in memory up to a limit, and past it share one
 * temporary file. Dividing a large input among them by key lets each part be worked on within the
 * processor's cache.
 *
 * Add all the items of a partition first; they are then read once, in the order in which they were
 * added. Once it has been dropped it may be filled again, and its memory is used again. Threads may
 * work on partitions of their own at the same time. */
#ifndef ETIDE_STORE_PARTITIONS_H
#define ETIDE_STORE_PARTITIONS_H

#include <pthread.h>

#include "base/buffer.h"
#include "io/scratch.h"

enum {
    MOST_PARTITIONS = 256,
    /* An item comes after a byte with its size, or else after this byte and a size_t. */
    LONG_ITEM_MARK = 255
};

/* What adding and reading an item need is in its first cache line. */
struct partition {
    _Alignas(CACHE_LINE) char *free; /* In the last chunk. */
    size_t free_size;
    const char *next, *end; /* What is left of the chunk that is being read. */
    uint64_t unread, bytes;

    struct partition_chunk *chunks;
    size_t chunk_count, chunk_capacity, chunks_read;
    struct buffer window; /* A chunk from the file. */
};

struct partitions {
    struct partition *items;
    size_t count, chunk_size, most_held;

    pthread_mutex_t lock; /* It guards the rest. */
    size_t held;          /* In chunks that are in use. */
    struct spare_chunk *spares;
    char **slabs; /* Chunks are cut from these. */
    size_t slab_count, slab_capacity, slab_size, slab_used;
    struct scratch file;
    uint64_t file_size;
};

/* `chunk_size` is a multiple of CACHE_LINE, and less than a huge page. Each partition holds one
 * chunk, whatever `most_held` says. It must not move. A zeroed one may be released too. */
void partitions_init(struct partitions *partitions, size_t count, size_t chunk_size,
                     size_t most_held);
void partitions_release(struct partitions *partitions);

/* Moves all its items to the file and frees their memory, before any has been read. From then on
 * it has this limit. */
bool partitions_move_to_disk(struct partitions *partitions, size_t most_held, struct error *error);

static inline size_t partition_among(size_t count, uint64_t hash)
{
    return (size_t)((hash >> 32) * count >> 32);
}

static inline size_t partition_of_hash(const struct partitions *partitions, uint64_t hash)
{
    return partition_among(partitions->count, hash);
}

/* The slow parts of adding and reading. */
bool partitions_add_chunk(struct partitions *partitions, struct partition *partition, size_t size,
                          struct error *error);
bool partitions_read_chunk(struct partitions *partitions, struct partition *partition,
                           struct error *error);

static inline size_t partition_head_size(size_t most)
{
    return most < LONG_ITEM_MARK ? 1 : 1 + sizeof most;
}

/* Room for an item of at most that size, or NULL on failure. Write it, and then give its end and
 * the same `most` to partitions_end_item. */
ALWAYS_INLINE char *partitions_begin_item(struct partitions *partitions, size_t index, size_t most,
                                          struct error *error)
{
    struct partition *partition = &partitions->items[index];
    size_t size = partition_head_size(most) + most;
    if (UNLIKELY(size > partition->free_size) &&
        !partitions_add_chunk(partitions, partition, size, error))
        return NULL;
    return partition->free + partition_head_size(most);
}

ALWAYS_INLINE void partitions_end_item(struct partitions *partitions, size_t index, size_t most,
                                       char *end)
{
    struct partition *partition = &partitions->items[index];
    char *head = partition->free;
    size_t used = (size_t)(end - head), size = used - partition_head_size(most);
    partition->free = end;
    partition->free_size -= used;
    partition->unread++;
    partition->bytes += size;
    /* There are too many partitions for the processor to see that each is written in order. */
    prefetch_to_write(end + MIN(partition->free_size, 2 * CACHE_LINE), 1);
    if (most < LONG_ITEM_MARK) {
        *head = (char)size;
        return;
    }
    *head = (char)LONG_ITEM_MARK;
    memcpy(head + 1, &size, sizeof size);
}

ALWAYS_INLINE bool partitions_add(struct partitions *partitions, size_t index, struct slice item,
                                  struct error *error)
{
    char *to = partitions_begin_item(partitions, index, item.size, error);
    if (!to)
        return false;
    partitions_end_item(partitions, index, item.size, slice_copy(to, item));
    return true;
}

/* How many of its items have not been read. */
static inline uint64_t partitions_unread(const struct partitions *partitions, size_t index)
{
    return partitions->items[index].unread;
}

/* The bytes of all that has been added to it. */
static inline uint64_t partitions_bytes(const struct partitions *partitions, size_t index)
{
    return partitions->items[index].bytes;
}

/* There must be an item. It lasts until the next call for the same partition. On failure its data
 * is NULL. */
ALWAYS_INLINE struct slice partitions_read(struct partitions *partitions, size_t index,
                                           struct error *error)
{
    struct partition *partition = &partitions->items[index];
    if (UNLIKELY(partition->next == partition->end) &&
        !partitions_read_chunk(partitions, partition, error))
        return (struct slice){0};
    struct slice item = {partition->next + 1, (uint8_t)*partition->next};
    if (item.size == LONG_ITEM_MARK) {
        memcpy(&item.size, item.data, sizeof item.size);
        item.data += sizeof item.size;
    }
    partition->next = slice_end(item);
    partition->unread--;
    __builtin_prefetch(partition->next + MIN(partition->end - partition->next, 2 * CACHE_LINE));
    return item;
}

/* Leaves a partition empty. */
void partitions_drop(struct partitions *partitions, size_t index);

#endif
