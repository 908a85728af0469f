/* The newest of the records of one kind that a streaming join holds, in a queue.
 *
 * A stream lets go of its records in nearly the order in which they came. So they are written and
 * read here in sequence, and letting one go looks nothing up. To find those of a key, records whose
 * keys hash alike are chained, newest first. Nothing is ever taken out of a chain; it just ends
 * where the queue now begins.
 *
 * It neither spills nor is saved. held.h moves records from here to a table, which does both. */
#ifndef ETIDE_OPS_JOIN_RECENT_H
#define ETIDE_OPS_JOIN_RECENT_H

#include "base/containers/near_queue.h"
#include "value/entry.h"

/* What a join notes of a record that it holds, here or in the table. */
struct held {
    int64_t time;
    struct origin origin; /* Of a left record, for messages. It has no file once it was saved. */
    uint32_t line;
    bool is_usable; /* It has a key and a time. */
    bool is_listed; /* Under its key; otherwise it is to meet no more. */
    bool matched;
    bool is_gone; /* It has left the queue. */
};

struct recent {
    struct held held;
    uint64_t number;
    int64_t due;
    int64_t latest_due;        /* Of this one and all before it. */
    struct map_key key;        /* Its bytes are followed by `size` more. */
    const struct shape *shape; /* Those are a left record's text, or if this is NULL a right row. */
    uint32_t size;
    uint32_t older; /* The low bits of the next place in its chain. */
};

/* A record's place counts up from 1, and never changes. */
struct recent_queue {
    struct recent *ring; /* By place. */
    size_t capacity;
    uint64_t first, end;
    size_t count; /* Of those from `first` up to `end` that are not gone. */

    bool has_chains;
    uint32_t *chains; /* By hash: the low bits of the newest place. */
    size_t chain_count;

    bool lacks_timers; /* It may be set while the queue is empty. Then none is the soonest. */
    struct near_queue timers; /* Of places. Some are of gone records, but never the first. */
    struct near_item soonest; /* That one; or if there is none, its time is INT64_MAX. */

    struct recent_chunk *oldest_chunk, *newest_chunk;
    size_t chunk_bytes, room;
};

/* It is crowded once it takes more than `room` bytes. Only with chains can it be searched. */
void recent_init(struct recent_queue *queue, size_t room, bool has_chains);
void recent_release(struct recent_queue *queue);

/* Keeps copies of the key and `bytes`. The caller fills in `held`, `number` and `shape`. A pointer
 * to a record lasts until the next is added, and its bytes until it is removed. */
struct recent *recent_add(struct recent_queue *queue, const struct map_key *key, struct slice bytes,
                          int64_t due);

/* It must be the oldest or the soonest. */
void recent_remove(struct recent_queue *queue, struct recent *record);

/* Gives every record its timer, from now on too. */
void recent_use_timers(struct recent_queue *queue);

static inline bool recent_has_timer(const struct recent_queue *queue)
{
    return queue->count && !queue->lacks_timers;
}

static inline struct recent *recent_at(const struct recent_queue *queue, uint64_t place)
{
    return &queue->ring[place & (queue->capacity - 1)];
}

static inline struct slice recent_bytes(const struct recent *record)
{
    return (struct slice){slice_end(record->key.bytes), record->size};
}

/* These two need a record. Of those that are due at one time, the soonest is the oldest. */
static inline struct recent *recent_oldest(const struct recent_queue *queue)
{
    return recent_at(queue, queue->first);
}

static inline struct recent *recent_soonest(const struct recent_queue *queue)
{
    return recent_at(queue, queue->soonest.number);
}

static inline int64_t recent_next_due(const struct recent_queue *queue)
{
    return queue->soonest.time;
}

/* Whether its oldest should go: for room, or since that one keeps many gone ones in the queue. */
static inline bool recent_is_crowded(const struct recent_queue *queue)
{
    enum {
        FEW = 4096,
        SPARSENESS = 8
    };
    size_t length = queue->end - queue->first;
    if (length > FEW && length > SPARSENESS * queue->count)
        return true;
    return length && queue->chunk_bytes + 2 * length * sizeof(struct recent) > queue->room;
}

/* A chain has every record of a key, and maybe others, some of them gone. These give places, or 0
 * at its end. */
static inline uint64_t recent_place_before(const struct recent_queue *queue, uint64_t place,
                                           uint32_t low_bits)
{
    uint32_t distance = (uint32_t)place - low_bits;
    return distance && distance <= place - queue->first ? place - distance : 0;
}

static inline uint32_t *recent_chain(const struct recent_queue *queue, uint64_t hash)
{
    return &queue->chains[hash & (queue->chain_count - 1)];
}

static inline uint64_t recent_chain_start(const struct recent_queue *queue, uint64_t hash)
{
    return queue->count ? recent_place_before(queue, queue->end, *recent_chain(queue, hash)) : 0;
}

static inline uint64_t recent_chain_next(const struct recent_queue *queue, uint64_t place)
{
    return recent_place_before(queue, place, recent_at(queue, place)->older);
}

/* These start the cache misses of following a key's chain, each some time after the one before. */
static inline void recent_prefetch_chain(const struct recent_queue *queue, uint64_t hash)
{
    if (queue->chains)
        __builtin_prefetch(recent_chain(queue, hash));
}

/* For the record that is `steps` along it, and the bytes of the one before. */
void recent_prefetch_record(const struct recent_queue *queue, uint64_t hash, size_t steps);

#endif
