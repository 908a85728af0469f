#include "store/partitions.h"

#include <assert.h>

#include "base/bytes.h"

enum {
    CHUNK_SIZE = 15 << 10, /* With the item that ends it, a chunk mostly fits in CHUNK_ROOM. */
    CHUNK_ROOM = 16 << 10,
    BUDGET_PARTS = 16,
    MOST_HELD = 8 << 20 /* Of chunks, before a file is worth making. */
};

struct partition {
    struct buffer tail; /* The items after the last chunk. Each is its size and its bytes. */
    uint64_t *chunks;   /* Their offsets in the spool. */
    size_t chunk_count, chunk_capacity;
    uint64_t unread;

    size_t chunks_read;
    struct spool_reader reader;
    struct byte_reader chunk; /* What is left of the one that is being read. */
};

void partitions_init(struct partitions *partitions, const struct budget *budget)
{
    size_t share = budget_share(budget, BUDGET_PARTS);
    *partitions = (struct partitions){.count = MIN(MAX(share / CHUNK_ROOM, 1), MOST_PARTITIONS),
                                      .chunks.patience = MIN(share / 2, MOST_HELD)};
    partitions->items = memory_zeroed(partitions->count, sizeof *partitions->items);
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
    partition->chunks[partition->chunk_count++] = spool_size(&partitions->chunks);
    bool added = spool_add(&partitions->chunks, buffer_slice(&partition->tail), error);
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
    bytes_put_varint(tail, item.size);
    buffer_add(tail, item);
    /* There are too many tails for the processor to see that each is written in order. */
    prefetch_to_write(tail->data + MIN(tail->size + CACHE_LINE, tail->capacity - 1), 1);
    partition->unread++;
    return tail->size < CHUNK_SIZE || end_chunk(partitions, partition, error);
}

uint64_t partitions_unread(const struct partitions *partitions, size_t index)
{
    return partitions->items[index].unread;
}

static bool read_chunk(struct partitions *partitions, struct partition *partition,
                       struct error *error)
{
    if (partition->chunks_read == partition->chunk_count) {
        partition->chunk.rest = buffer_slice(&partition->tail);
        return true;
    }
    partition->reader.spool = &partitions->chunks;
    partition->reader.read_size = CHUNK_ROOM - CACHE_LINE;
    partition->reader.offset = partition->chunks[partition->chunks_read++];
    return spool_read(&partition->reader, &partition->chunk.rest, error);
}

bool partitions_read(struct partitions *partitions, size_t index, struct slice *item,
                     struct error *error)
{
    struct partition *partition = &partitions->items[index];
    struct byte_reader *chunk = &partition->chunk;
    assert(partition->unread);
    if (!chunk->rest.size && !read_chunk(partitions, partition, error))
        return false;
    *item = bytes_take(chunk, bytes_take_varint(chunk));
    __builtin_prefetch(chunk->rest.data + MIN(chunk->rest.size, CACHE_LINE));
    partition->unread--;
    return true;
}
