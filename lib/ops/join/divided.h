/* The right side of a batch join, divided by key into partitions. Each is small enough to be worked
 * on within one core's cache, and needs nothing of the others.
 *
 * The whole join and each of its shards add rows to a source of their own, so a partition has a
 * piece in each. The whole one takes over a shard's source when that has ended. */
#ifndef ETIDE_OPS_JOIN_DIVIDED_H
#define ETIDE_OPS_JOIN_DIVIDED_H

#include "ops/join/right.h"
#include "store/partitions.h"
#include "value/entry.h"

enum {
    /* Partitions fill at one pace. Were this a power of two, their ends would all compete for the
     * same few sets of the cache. */
    DIVIDED_CHUNK = (16 << 10) - 3 * CACHE_LINE
};

struct divided_rows {
    struct partitions **sources; /* The first is its own. */
    size_t source_count, source_capacity;
    size_t count; /* Of partitions. */
    uint64_t rows, bytes;
    bool has_places; /* Each row is kept with its file and line. */
};

/* How many partitions a join with this --memory can afford. */
size_t divided_count_for(int64_t limit);

/* Its own source goes to disk past `most_held` bytes. A zeroed one may be released too. */
void divided_init(struct divided_rows *divided, size_t count, size_t most_held, bool has_places);
void divided_release(struct divided_rows *divided);

/* `entry` is the row's. A row that is not `usable` is kept without its key. */
bool divided_add(struct divided_rows *divided, const struct entry *entry,
                 const struct right_row *row, bool usable, struct error *error);

/* Leaves `other` fit only to be released. */
void divided_take_over(struct divided_rows *divided, struct divided_rows *other);

/* Moves all its rows to disk, and from then on holds no more than `most_held` bytes. */
bool divided_move_to_disk(struct divided_rows *divided, size_t most_held, struct error *error);

struct divided_size {
    uint64_t rows, bytes;
};

struct divided_size divided_size_of(const struct divided_rows *divided, size_t partition);
void divided_drop(const struct divided_rows *divided, size_t partition);

/* An item of a partition starts with its row, and these find the rest from that. The key's data is
 * NULL if the row has none. */
struct slice divided_key_of(const struct right_row *row);
struct origin divided_place_of(const struct right_row *row);

#endif
