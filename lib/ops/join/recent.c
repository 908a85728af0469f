#include "ops/join/recent.h"

#include "base/pages.h"

enum {
    FIRST_CAPACITY = 16,
    LEAST_CHAINS = 2048,
    LARGEST_CHUNK = 64 << 10,
    LEAST_CHUNKS = 8,     /* In its room. */
    MOST_ROOM = 1U << 30, /* So that the low bits of a place tell it from all the others. */
    RECORDS_AHEAD = 16
};

/* It has the bytes of some consecutive records, those before the place `end`. */
struct recent_chunk {
    struct recent_chunk *newer;
    uint64_t end;
    size_t used, capacity;
    char bytes[];
};

void recent_init(struct recent_queue *queue, size_t room, bool has_chains)
{
    *queue = (struct recent_queue){.first = 1,
                                   .end = 1,
                                   .soonest.time = INT64_MAX,
                                   .has_chains = has_chains,
                                   .room = MIN(room, MOST_ROOM)};
}

/* Bytes */

static void add_chunk(struct recent_queue *queue, size_t least)
{
    size_t capacity = MAX(least, MIN(queue->room / LEAST_CHUNKS, LARGEST_CHUNK));
    struct recent_chunk *chunk = memory_alloc(sizeof *chunk + capacity);
    *chunk = (struct recent_chunk){.capacity = capacity};
    *(queue->newest_chunk ? &queue->newest_chunk->newer : &queue->oldest_chunk) = chunk;
    queue->newest_chunk = chunk;
    queue->chunk_bytes += capacity;
}

/* For the record that is about to be added. */
static char *take_bytes(struct recent_queue *queue, size_t size)
{
    struct recent_chunk *chunk = queue->newest_chunk;
    if (UNLIKELY(!chunk || size > chunk->capacity - chunk->used)) {
        add_chunk(queue, size);
        chunk = queue->newest_chunk;
    }
    chunk->end = queue->end + 1;
    chunk->used += size;
    prefetch_to_write(chunk->bytes + MIN(chunk->used + 4 * CACHE_LINE, chunk->capacity),
                      2 * CACHE_LINE);
    return chunk->bytes + chunk->used - size;
}

static void free_oldest_chunk(struct recent_queue *queue)
{
    struct recent_chunk *chunk = queue->oldest_chunk;
    queue->oldest_chunk = chunk->newer;
    if (!chunk->newer)
        queue->newest_chunk = NULL;
    queue->chunk_bytes -= chunk->capacity;
    memory_free(chunk);
}

/* The newest stays if it is of the usual size, since the queue may be empty after every record. */
static void free_passed_chunks(struct recent_queue *queue)
{
    while (queue->oldest_chunk && queue->oldest_chunk->end <= queue->first) {
        if (queue->oldest_chunk == queue->newest_chunk &&
            queue->newest_chunk->capacity <= queue->room / LEAST_CHUNKS)
            return;
        free_oldest_chunk(queue);
    }
}

void recent_release(struct recent_queue *queue)
{
    while (queue->oldest_chunk)
        free_oldest_chunk(queue);
    memory_free(queue->ring);
    memory_free(queue->chains);
    near_queue_release(&queue->timers);
    recent_init(queue, queue->room, queue->has_chains);
}

/* The ring */

static void add_to_chain(struct recent_queue *queue, uint64_t place)
{
    struct recent *record = recent_at(queue, place);
    uint32_t *chain = recent_chain(queue, record->key.hash);
    record->older = *chain;
    *chain = (uint32_t)place;
}

static void grow(struct recent_queue *queue)
{
    struct recent_queue old = *queue;
    queue->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
    size_t size = queue->capacity * sizeof *queue->ring;
    queue->ring = size < HUGE_PAGE ? memory_alloc(size) : pages_alloc(size);
    for (uint64_t place = queue->first; place < queue->end; place++)
        *recent_at(queue, place) = *recent_at(&old, place);
    memory_free(old.ring);
    if (!queue->has_chains)
        return;
    memory_free(queue->chains);
    /* In a short queue a search costs most when it meets another key's chain, which the processor
     * cannot predict. So there are many more chains, where there is room for that. */
    queue->chain_count = 2 * queue->capacity;
    if (queue->room / LEAST_CHUNKS >= LEAST_CHAINS * sizeof *queue->chains)
        queue->chain_count = MAX(queue->chain_count, LEAST_CHAINS);
    queue->chains = memory_zeroed(queue->chain_count, sizeof *queue->chains);
    for (uint64_t place = queue->first; place < queue->end; place++)
        add_to_chain(queue, place);
}

void recent_prefetch_record(const struct recent_queue *queue, uint64_t hash, size_t steps)
{
    uint64_t place = recent_chain_start(queue, hash);
    for (; place && steps; steps--) {
        const struct recent *record = recent_at(queue, place);
        if (steps == 1 && record->key.hash == hash)
            prefetch_to_write(record->key.bytes.data, 3 * CACHE_LINE);
        place = recent_chain_next(queue, place);
    }
    if (place)
        prefetch_to_write(recent_at(queue, place), sizeof(struct recent) + CACHE_LINE / 2);
}

/* Timers */

/* A gone record's timer is dropped when it comes first. With times that run backwards that never
 * happens, so the timers are made anew once most are of gone records. */
static void renew_timers(struct recent_queue *queue)
{
    near_queue_release(&queue->timers);
    for (uint64_t place = queue->first; place < queue->end; place++)
        if (!recent_at(queue, place)->held.is_gone)
            near_queue_add(&queue->timers, (struct near_item){recent_at(queue, place)->due, place});
}

static void find_soonest(struct recent_queue *queue)
{
    uint64_t later;
    if (near_queue_peek(&queue->timers, RECORDS_AHEAD, &later))
        prefetch_to_write(recent_at(queue, later), sizeof(struct recent) + CACHE_LINE / 2);
    for (; near_queue_count(&queue->timers); near_queue_drop_first(&queue->timers)) {
        queue->soonest = near_queue_first(&queue->timers);
        if (LIKELY(queue->soonest.number >= queue->first))
            return;
    }
    queue->soonest.time = INT64_MAX;
}

void recent_use_timers(struct recent_queue *queue)
{
    if (!queue->lacks_timers)
        return;
    queue->lacks_timers = false;
    renew_timers(queue);
    find_soonest(queue);
}

/* Adding and removing */

struct recent *recent_add(struct recent_queue *queue, const struct map_key *key, struct slice bytes,
                          int64_t due)
{
    if (UNLIKELY(queue->end - queue->first == queue->capacity))
        grow(queue);
    int64_t latest_due = due;
    if (queue->count)
        latest_due = MAX(due, recent_at(queue, queue->end - 1)->latest_due);
    char *copy = take_bytes(queue, key->bytes.size + bytes.size);
    slice_copy(slice_copy(copy, key->bytes), bytes);

    struct recent *record = recent_at(queue, queue->end);
    prefetch_to_write(recent_at(queue, queue->end + RECORDS_AHEAD), sizeof *record);
    record->due = due;
    record->latest_due = latest_due;
    record->key = (struct map_key){{copy, key->bytes.size}, key->hash};
    record->size = (uint32_t)bytes.size;
    record->held.is_gone = false;
    if (queue->has_chains)
        add_to_chain(queue, queue->end);
    struct near_item timer = {.time = due, .number = queue->end++};
    queue->count++;
    if (queue->lacks_timers)
        return record;
    near_queue_add(&queue->timers, timer);
    if (queue->count == 1 || due < queue->soonest.time)
        queue->soonest = timer;
    return record;
}

void recent_remove(struct recent_queue *queue, struct recent *record)
{
    record->held.is_gone = true;
    queue->count--;
    if (!queue->lacks_timers && record == recent_soonest(queue))
        near_queue_drop_first(&queue->timers);
    if (record == recent_oldest(queue)) {
        while (queue->first < queue->end && recent_oldest(queue)->held.is_gone)
            queue->first++;
        free_passed_chunks(queue);
    }
    if (queue->lacks_timers) {
        prefetch_to_write(recent_at(queue, queue->first + RECORDS_AHEAD), sizeof *record);
        return;
    }
    find_soonest(queue);
    if (UNLIKELY(near_queue_count(&queue->timers) > 2 * queue->count + FIRST_CAPACITY))
        renew_timers(queue);
}
