#include "store/partitions.h"

#include <assert.h>

enum {
    CHUNK_SIZE = 15 << 10, /* With the item that ends it, a chunk mostly fits in CHUNK_ROOM. */
    CHUNK_ROOM = 16 << 10,
    BUDGET_PARTS = 16,
    MOST_HELD = 8 << 20 /* Of chunks, before a file is worth making. */
};

/* What adding needs is in one cache line, and what reading needs in the next. */
struct partition {
    struct buffer tail; /* The items after the last chunk. Each is its size and its bytes. */
    uint64_t count, bytes;
    uint64_t *chunks; /* Their offsets in the spool. */
    size_t chunk_count, chunk_capacity;

    _Alignas(CACHE_LINE) struct slice chunk; /* What is left of the one that is being read. */
    uint64_t read;
    size_t chunks_read;
    struct spool_reader reader;
};

typedef uint32_t item_size;

static void init(struct partitions *partitions, size_t count, size_t share)
{
    *partitions = (struct partitions){.count = count, .chunks.patience = MIN(share / 2, MOST_HELD)};
    size_t size = partitions->count * sizeof *partitions->items;
    partitions->items = memset(memory_aligned(size, CACHE_LINE), 0, size);
    pthread_mutex_init(&partitions->adding_chunk, NULL);
}

void partitions_init(struct partitions *partitions, const struct budget *budget)
{
    size_t share = budget_share(budget, BUDGET_PARTS);
    init(partitions, MIN(MAX(share / CHUNK_ROOM, 1), MOST_PARTITIONS), share);
}

void partitions_init_like(struct partitions *partitions, const struct budget *budget,
                          const struct partitions *model)
{
    init(partitions, model->count, budget_share(budget, BUDGET_PARTS));
}

void partitions_drop(struct partitions *partitions, size_t index)
{
    struct partition *partition = &partitions->items[index];
    buffer_release(&partition->tail);
    spool_reader_release(&partition->reader);
    memory_free(partition->chunks);
    *partition = (struct partition){0};
}

void partitions_release(struct partitions *partitions)
{
    if (!partitions->items)
        return;
    pthread_mutex_destroy(&partitions->adding_chunk);
    for (size_t i = 0; i < partitions->count; i++)
        partitions_drop(partitions, i);
    memory_free(partitions->items);
    spool_release(&partitions->chunks);
    *partitions = (struct partitions){0};
}

static bool end_chunk(struct partitions *partitions, struct partition *partition,
                      struct error *error)
{
    ARRAY_RESERVE(partition->chunks, partition->chunk_capacity, partition->chunk_count + 1);
    pthread_mutex_lock(&partitions->adding_chunk);
    partition->chunks[partition->chunk_count++] = spool_size(&partitions->chunks);
    bool added = spool_add(&partitions->chunks, buffer_slice(&partition->tail), error);
    pthread_mutex_unlock(&partitions->adding_chunk);
    partition->tail.size = 0;
    if (partition->tail.capacity > 2 * (size_t)CHUNK_ROOM)
        buffer_release(&partition->tail);
    return added;
}

bool partitions_add(struct partitions *partitions, size_t index, struct slice item,
                    struct error *error)
{
    struct partition *partition = &partitions->items[index];
    struct buffer *tail = &partition->tail;
    item_size size = (item_size)item.size;
    char *to = buffer_reserve(tail, sizeof size + item.size);
    size_t used = tail->size += sizeof size + item.size;
    partition->count++;
    partition->bytes += item.size;
    /* There are too many tails for the processor to see that each is written in order. */
    prefetch_to_write(tail->data + MIN(used + CACHE_LINE, tail->capacity - 1), 1);
    memcpy(to, &size, sizeof size);
    slice_copy(to + sizeof size, item);
    return used < CHUNK_SIZE || end_chunk(partitions, partition, error);
}

uint64_t partitions_unread(const struct partitions *partitions, size_t index)
{
    return partitions->items[index].count - partitions->items[index].read;
}

uint64_t partitions_bytes(const struct partitions *partitions, size_t index)
{
    return partitions->items[index].bytes;
}

static bool read_chunk(struct partitions *partitions, struct partition *partition,
                       struct error *error)
{
    if (partition->chunks_read == partition->chunk_count) {
        partition->chunk = buffer_slice(&partition->tail);
        return true;
    }
    partition->reader.spool = &partitions->chunks;
    partition->reader.read_size = CHUNK_ROOM - CACHE_LINE;
    partition->reader.offset = partition->chunks[partition->chunks_read++];
    return spool_read(&partition->reader, &partition->chunk, error);
}

struct slice partitions_read(struct partitions *partitions, size_t index, struct error *error)
{
    struct partition *partition = &partitions->items[index];
    assert(partition->read < partition->count);
    if (!partition->chunk.size && !read_chunk(partitions, partition, error))
        return (struct slice){0};
    const char *start = partition->chunk.data;
    item_size size;
    memcpy(&size, start, sizeof size);
    partition->chunk.data = start + sizeof size + size;
    partition->chunk.size -= sizeof size + size;
    partition->read++;
    __builtin_prefetch(partition->chunk.data + MIN(partition->chunk.size, CACHE_LINE));
    return (struct slice){start + sizeof size, size};
}
