/* A large table's rows between batches, as bytes: a stack of files that never change.
 *
 * A batch saves only what it has changed, as a new segment. A key's entry in the newest segment
 * that has one is its row, unless that is empty, which says that the key was removed. To keep the
 * stack low, the new segment takes in those before it until the next is over twice its size, so a
 * row is copied once for each time that its segment grows by half. And once over half of all the
 * bytes are dead, all the segments become one, so that removed rows leave the disk.
 *
 * The caller keeps the rows that it has found. Each then counts as dead, unless the caller says
 * that it is to stay as it is.
 *
 * In a timed table a row starts with the time of its timer, and each segment also lists its rows'
 * timers in order. The state remembers how far each list has been used up. A timer may belong to a
 * row that has been replaced since, so it only says when to look at its key. */
#ifndef ETIDE_STORE_SEGMENTS_H
#define ETIDE_STORE_SEGMENTS_H

#include "store/block_tree.h"
#include "store/sorter.h"
#include "store/state.h"
#include "store/timer_runs.h"

enum {
    MOST_SEGMENTS = 64 /* Each is over twice the size of the next. */
};

struct segment {
    uint64_t id;
    struct tree_file file;
    struct block_tree rows;
    struct tree_cursor timers;
    struct buffer next_timer; /* The key in `timers` of the first that is left, or empty. */
    uint64_t bytes;           /* Of all its entries. */
    uint64_t live_bytes;      /* Of those that are rows still. */
    unsigned char *removed;   /* A bit for each entry, once this run has removed any. */
};

/* Begin one with a designated initialiser that sets `workspace` and `has_timers`. It must not move.
 */
struct segments {
    struct spiller spiller; /* It forgets the blocks that it has read. */
    struct workspace *workspace;
    bool has_timers;
    struct segment *items; /* The oldest first. */
    size_t count;
    size_t lookups; /* Since the blocks were last forgotten. */
    struct arena arena;
};

/* A row in one of the segments. It borrows from whatever found it. */
struct segment_row {
    struct tree_entry entry;
    size_t segment;
};

/* Damage to the state's own bytes is left in its reader. */
bool segments_load(struct segments *segments, struct state *state, struct error *error);
void segments_release(struct segments *segments);

uint64_t segments_live_bytes(const struct segments *segments);
uint64_t segments_reads(const struct segments *segments);

/* Finds the key's row, unless that has been removed. */
bool segments_find(struct segments *segments, struct slice key, bool *is_found,
                   struct segment_row *row, struct error *error);

/* False for the entry of a key that was removed, by an earlier run or by this one. */
bool segments_is_row(const struct segments *segments, const struct segment_row *row);

void segments_take(struct segments *segments, const struct segment_row *row);

/* The row that was taken from that entry is not to be found again. */
void segments_remove(struct segments *segments, size_t segment, uint64_t number);

/* A row that was taken from that segment is to stay there. */
void segments_keep(struct segments *segments, size_t segment, struct slice key, struct slice value);

/* The least timer, and the segment that has it. False if there is none. */
bool segments_first_timer(const struct segments *segments, struct stored_timer *timer,
                          size_t *segment);
bool segments_drop_timer(struct segments *segments, size_t segment, struct error *error);

/* For prefetching: the key of a later timer's row, or nothing. */
struct slice segments_peek_timer(const struct segments *segments, size_t segment, size_t ahead);

/* Goes through the newest entry of each key, in order of key, in the segments from `oldest` on.
 * Among them are those of removed keys. */
struct segment_scan {
    bool has_row;
    struct segment_row row;
    struct scan_source *sources, **queue; /* The queue is sorted, and has those with entries. */
    size_t source_count, queue_count;
};

bool segment_scan_start(struct segment_scan *scan, struct segments *segments, size_t oldest,
                        struct error *error);
bool segment_scan_advance(struct segment_scan *scan, struct error *error);
void segment_scan_release(struct segment_scan *scan);

/* For prefetching: a key that comes at least so much later than its row, or nothing. */
struct slice segment_scan_peek(const struct segment_scan *scan, size_t ahead);

/* In segments_save.c. `changes` has been given the rows that are new or changed, and an empty value
 * for each key that was removed, whether or not it came back; `bytes` is the sum of their
 * segment_entry_size. This writes any new segment, and describes the stack in the state. The old
 * stack can still be read. */
bool segments_save(struct segments *segments, struct sorter *changes, uint64_t bytes,
                   struct state *state, struct error *error);

/* What an entry counts for, with the bytes that frame it. */
static inline uint64_t segment_entry_size(struct slice key, struct slice value)
{
    return key.size + value.size + 5;
}

#endif
