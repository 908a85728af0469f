/* The keyed table: a row (keyed_row.h) for each key, which is where operators keep what they
 * remember.
 *
 * A row has the owner's payload, of a fixed size, and may keep a record and some bytes beside it.
 * A table is of one of two kinds:
 *
 *   - As it begins, it is ordered: it goes through its rows in the order in which their keys came.
 *   - After keyed_table_use_timers it is timed: each row may have a timer (store/keyed_timers.h),
 *     and may be removed. It has no order of arrival.
 *
 * Rows live in a hash map. When memory is tight they all move to a temporary file, and each is
 * fetched back when it is asked for (overflow.c), so the owner works the same way at any size. A
 * pointer to a row is therefore good only until the next workspace_relieve or keyed_next, on any
 * table. If the disk fails, the row seems not to be there and the workspace has the error.
 *
 * Between runs a small table is part of a state file (keyed_table_state.c). A large one is in
 * segments beside that, and its rows too are fetched as they are asked for (saved_rows.h). */
#ifndef ETIDE_STORE_KEYED_TABLE_H
#define ETIDE_STORE_KEYED_TABLE_H

#include "base/containers/pool.h"
#include "store/row_map.h"
#include "store/state.h"
#include "store/workspace.h"
#include "value/entry.h"

/* How to store a payload. Without one of these, a payload is taken to be an array of int64_t.
 * `spill`, `recall` and `release` are only for one that points at more memory. */
struct payload_type {
    void (*save)(void *context, void *payload, struct buffer *out);
    void (*load)(void *context, void *payload, struct byte_reader *reader);
    void (*spill)(void *context, void *payload, struct buffer *out);
    void (*recall)(void *context, void *payload, struct byte_reader *reader);
    void (*release)(void *context, void *payload);
};

/* Brings rows up to date as they are loaded from a state of format 1. Either may be NULL. */
struct row_upgrader {
    struct slice (*key)(struct slice stored, struct arena *arena); /* By default key_upgrade. */
    void (*contents)(void *context, struct row_contents *contents);
    void *context;
};

/* Begin one with a designated initialiser that sets `workspace`, and any of the members up to
 * `upgrader`. It must not move once it has rows. */
struct keyed_table {
    struct spiller spiller;
    struct workspace *workspace;
    size_t payload_size; /* A multiple of 8. A new row's payload is zeroed. */
    const struct payload_type *payload_type;
    void *payload_context;
    /* If not 0, the notes of each row are this many values: its key as it was first spelled. */
    size_t value_count;
    /* Its rows hold those values and a payload, and never a record. They are saved more briefly. */
    bool holds_no_records;
    bool is_spilled_by_owner;    /* It stays in memory, since its owner has a better way to disk. */
    bool live_rows_have_records; /* A state that has one without is damaged. */
    bool is_read_whole; /* Every batch goes through all of it, so segments would only slow that. */
    /* Optional: chooses the rows of an ordered table to save, which is then saved whole. It is
     * given `payload_context`. */
    bool (*is_worth_saving)(void *context, struct keyed_row *row);
    /* Optional, for a payload that points at more memory: starts loading what taking a record will
     * need of that. It is given `payload_context`. */
    void (*prefetch_parts)(void *context, struct keyed_row *row);
    /* These two are for dealing a timed table among shards (table_shards.h), where each row must go
     * to the shard of its record's key. eover, for example, holds each waiting record under a key
     * of its own making, with the record's key as the row's version. Its frames are in a second
     * timed table, which has the records' keys and is dealt and gathered with the first. */
    bool version_is_record_key;
    struct keyed_table *second_table;
    struct row_upgrader upgrader;

    uint64_t count;
    bool is_partly_on_disk; /* It has an overflow, or saved rows. */
    size_t held_count;      /* The rows that take memory, among them some that have been removed. */
    /* Of the newest row, as a guess at how much to prefetch: its key, and that with its room. */
    uint32_t usual_key_size, usual_front_size;
    struct row_map map; /* The rows in memory. */
    bool is_list_only;  /* They are not in the map; see keyed_table_can_look_up. */
    struct pool pool;   /* A payload may allocate from it too. It is emptied when the rows spill. */
    struct keyed_row *first, *last; /* If it is ordered: the rows that have never been on disk. */
    struct overflow *overflow;      /* NULL until it first spills. */
    struct keyed_timers *timers;    /* NULL if it is ordered. */
    int64_t next_due;               /* If it is timed: no timer is due before this. */
    struct buffer scratch;

    struct saved_rows *saved; /* NULL unless it was loaded from segments. */
    uint64_t unfetched_count; /* The part of `count` that is only there. */
    uint64_t loaded_bytes;    /* About what its rows took in the state. */
    /* In a shard, which has no `saved`: the origin and key of each such row that was removed. */
    struct buffer removed_origins;
};

/* A key for rows that are known by a number, whose bytes sort as that does. It borrows `room`. */
static inline struct map_key keyed_table_key_of_number(uint64_t number, uint64_t *room)
{
    *room = __builtin_bswap64(number);
    return map_key_of((struct slice){(const char *)room, sizeof *room});
}

/* The row from disk, or NULL. */
struct keyed_row *keyed_table_fetch(struct keyed_table *table, const struct map_key *key);

/* In overflow.c. The bytes that it takes in temporary files. */
uint64_t keyed_table_spilled_size(const struct keyed_table *table);

static inline struct keyed_row *keyed_table_find(struct keyed_table *table,
                                                 const struct map_key *key)
{
    struct keyed_row *row = row_map_find(&table->map, key);
    if (LIKELY(row))
        return row;
    return UNLIKELY(table->is_partly_on_disk) ? keyed_table_fetch(table, key) : NULL;
}

/* An ordered table that is gathered from its shards at the end of a run is mostly only written out,
 * so its rows are not put back in its map. It can then be gone through, but no key can be found. */
static inline bool keyed_table_can_look_up(const struct keyed_table *table)
{
    return !table->is_list_only;
}

/* The row that has the same key as one of another table, or NULL. */
static inline struct keyed_row *keyed_table_find_like(struct keyed_table *table,
                                                      const struct keyed_row *other)
{
    struct map_key key = keyed_row_map_key(other);
    return keyed_table_find(table, &key);
}

/* The key's row. A new one is empty and not live, with room for about `size` bytes. */
struct keyed_row *keyed_table_row(struct keyed_table *table, const struct map_key *key,
                                  size_t size);

/* A row for a key that has none, with `value_count` values. */
struct keyed_row *keyed_table_add(struct keyed_table *table, const struct map_key *key,
                                  const struct value *values);

/* Sets those values again. They borrow from the row. */
void keyed_row_values(const struct keyed_table *table, const struct keyed_row *row,
                      struct value *values);

/* `contents` may borrow its version from the row itself, but nothing else. */
void keyed_table_set(struct keyed_table *table, struct keyed_row *row,
                     const struct row_contents *contents);

/* Keeps a copy of `record` in the row, and makes it live. Its version and notes stay. */
void keyed_table_set_record(struct keyed_table *table, struct keyed_row *row,
                            const struct record *record);

/* Takes a row out of a timed table, with its timer. */
void keyed_table_remove(struct keyed_table *table, struct keyed_row *row);

/* Takes the oldest row out of an ordered table that is all in memory. */
void keyed_table_drop_first(struct keyed_table *table);

/* Leaves it empty, and ordered. */
void keyed_table_release(struct keyed_table *table);

/* Goes through the rows of an ordered table. They may change meanwhile, but none may be added. */
struct keyed_cursor {
    struct keyed_table *table;
    struct keyed_row *row;
    uint64_t saved_offset; /* The rows that earlier batches saved come first, */
    uint64_t visited;      /* and then the table's own. */
    bool on_disk;
};

/* NULL at the end, and on failure. */
struct keyed_row *keyed_next(struct keyed_cursor *cursor);

/* Calls `visit` for each row of either kind of table, in no order that output may depend on. It
 * may change the row, but not add or remove one, or relieve the workspace. */
typedef bool keyed_visitor(void *context, struct keyed_row *row, struct error *error);
bool keyed_table_each(struct keyed_table *table, keyed_visitor *visit, void *context,
                      struct error *error);

/* Whether it has too many rows to stay in the cache by itself. */
static inline bool keyed_table_is_large(const struct keyed_table *table)
{
    return table->map.count > 2048;
}

ALWAYS_INLINE void keyed_row_prefetch_from(const struct keyed_table *table,
                                           const struct keyed_row *row, size_t before)
{
    enum {
        MOST_BEFORE = 6 * CACHE_LINE,
        MOST_PAYLOAD = 6 * CACHE_LINE
    };
    before = MIN(before, (size_t)MOST_BEFORE);
    size_t size = before + sizeof *row + MIN(table->payload_size, (size_t)MOST_PAYLOAD);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may be before the row's allocation. */
    const char *start = (const char *)((uintptr_t)row - before);
    prefetch_to_write(start, size - 1);
    prefetch_to_write(start + size - 1, 1);
}

/* These start loading a row without reading it: its key and header; all of it; or what taking a
 * record needs. */
ALWAYS_INLINE void keyed_row_prefetch_key(const struct keyed_table *table,
                                          const struct keyed_row *row)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)row - table->usual_key_size));
    __builtin_prefetch(&row->due);
}

ALWAYS_INLINE void keyed_row_prefetch_all(const struct keyed_table *table,
                                          const struct keyed_row *row)
{
    keyed_row_prefetch_from(table, row, table->usual_front_size);
}

ALWAYS_INLINE void keyed_row_prefetch(const struct keyed_table *table, const struct keyed_row *row)
{
    keyed_row_prefetch_from(
        table, row, table->holds_no_records ? table->usual_key_size : table->usual_front_size);
}

/* The step after keyed_row_prefetch, for a table that has `prefetch_parts`. */
ALWAYS_INLINE void keyed_table_prefetch_parts(const struct keyed_table *table, uint64_t hash)
{
    struct keyed_row *row = row_map_guess(&table->map, hash);
    if (row)
        table->prefetch_parts(table->payload_context, row);
}

/* Starts the cache misses of looking up the entries a little after `index`. Call it for each.
 *
 * In a large table each slot and row is on another page, and a prefetch waits until its page has
 * been looked up. Those of a few entries are started together, so that the waits overlap. With
 * sixteen at once the processor drops some. */
ALWAYS_INLINE void keyed_table_prefetch_rows(const struct keyed_table *table,
                                             struct entries entries, size_t index)
{
    enum {
        SLOT_AHEAD = 24,
        ROW_AHEAD = 12,
        GROUP = 4
    };
    if (index % GROUP)
        return;
    size_t slots_end = MIN(index + SLOT_AHEAD + GROUP, entries.count);
    for (size_t i = LIKELY(index) ? index + SLOT_AHEAD : 0; i < slots_end; i++)
        row_map_prefetch(&table->map, entries_at(entries, i)->key.hash);
    size_t rows_end = MIN(index + ROW_AHEAD + GROUP, entries.count);
    for (size_t i = index + ROW_AHEAD; i < rows_end; i++) {
        const struct map_key *key = &entries_at(entries, i)->key;
        const struct keyed_row *row = row_map_guess(&table->map, key->hash);
        if (row)
            keyed_row_prefetch(table, row);
        else
            __builtin_prefetch(key->bytes.data); /* A new row copies them. */
    }
    size_t parts_end = table->prefetch_parts ? MIN(index + GROUP + GROUP, entries.count) : 0;
    for (size_t i = index + GROUP; i < parts_end; i++)
        keyed_table_prefetch_parts(table, entries_at(entries, i)->key.hash);
}

/* The same, and those of reading the entries themselves. */
ALWAYS_INLINE void keyed_table_prefetch(const struct keyed_table *table, struct entries entries,
                                        size_t index)
{
    entries_prefetch(entries, index);
    keyed_table_prefetch_rows(table, entries, index);
}

/* In keyed_table_state.c. Loading leaves damage for the caller to find in the state's reader. */
bool keyed_table_save(struct keyed_table *table, struct state *state, struct error *error);
void keyed_table_load(struct keyed_table *table, struct state *state);

/* Shows `see` the keys of the live rows of an ordered table that has just been loaded; or if that
 * is in segments, the first few thousand keys. */
void keyed_table_sample_keys(struct keyed_table *table, key_watcher *see, void *watcher);

#endif
