/* Dealing a keyed table's rows out to several tables by key, so that a thread can work on each, and
 * gathering them again. No row moves in memory. */
#ifndef ETIDE_STORE_TABLE_SHARDS_H
#define ETIDE_STORE_TABLE_SHARDS_H

#include "store/keyed_table.h"

enum {
    MOST_SHARDS = 64
};

/* It goes by the hash's highest byte, which a map does not use. */
static inline size_t shard_of_hash(uint64_t hash, size_t shard_count)
{
    return (size_t)(hash >> 56) * shard_count >> 8;
}

/* Begin with `{.rows = table}`, where that is empty, set up as the whole one is, and never spills.
 */
struct table_shard {
    struct keyed_table *rows;
    /* If it is ordered: for each row that was added here, the number of its first record. */
    uint64_t *arrivals;
    size_t arrival_count, arrival_capacity;
    uint64_t dealt_count;
};

/* Whether all its rows are in memory, and only there or in segments. */
bool keyed_table_can_deal(const struct keyed_table *whole);

/* The whole table must then be left alone until it has gathered them. */
void keyed_table_deal(struct keyed_table *whole, struct table_shard **shards, size_t count);

/* Call this after each record, which may have added one row. */
static inline void table_shard_note_record(struct table_shard *shard, uint64_t number)
{
    if (shard->rows->timers || shard->rows->count == shard->dealt_count + shard->arrival_count)
        return;
    ARRAY_RESERVE(shard->arrivals, shard->arrival_capacity, shard->arrival_count + 1);
    shard->arrivals[shard->arrival_count++] = number;
}

/* Leaves the shards empty, and releases all of them but their tables. Unless it
 * `needs_lookups`, an ordered table can then only be gone through, and released. */
void keyed_table_gather(struct keyed_table *whole, struct table_shard **shards, size_t count,
                        bool needs_lookups);

#endif
