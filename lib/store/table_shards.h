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

#define LONG_GAP UINT32_MAX

/* Begin with `{.rows = table}`, where that is empty, set up as the whole one is, and never spills.
 */
struct table_shard {
    struct keyed_table *rows;
    /* If it is ordered, each row that is added here has in `arrival_gap` how many records after the
     * one before it came. Where that is LONG_GAP or more, the gap is in this list instead. */
    struct buffer long_gaps;
    uint64_t last_arrival, noted_count;
};

/* Whether all its rows are in memory, and only there or in segments. */
bool keyed_table_can_deal(const struct keyed_table *whole);

/* The whole table must then be left alone until it has gathered them. */
void keyed_table_deal(struct keyed_table *whole, struct table_shard **shards, size_t count);

/* Call this after each record, which may have added one row. */
static inline void table_shard_note_record(struct table_shard *shard, uint64_t number)
{
    if (shard->rows->timers || shard->rows->count == shard->noted_count)
        return;
    uint64_t gap = number - shard->last_arrival;
    if (UNLIKELY(gap >= LONG_GAP))
        bytes_put_varint(&shard->long_gaps, gap);
    shard->rows->last->arrival_gap = (uint32_t)MIN(gap, LONG_GAP);
    shard->last_arrival = number;
    shard->noted_count++;
}

/* Leaves the shards empty, and releases all of them but their tables. Unless it
 * `needs_lookups`, an ordered table can then only be gone through, and released. */
void keyed_table_gather(struct keyed_table *whole, struct table_shard **shards, size_t count,
                        bool needs_lookups);

#endif
