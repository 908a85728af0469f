/* One row of a keyed table (keyed_table.h), which owns it.
 *
 * There may be many millions, so a row is one small allocation with no pointers to its own parts.
 * They are found from its header, which lies between the two that every lookup reads:
 *
 *     origin | room for the contents | key | struct keyed_row | the owner's payload
 *
 * Only a row that came from a segment has an origin. The contents are a version, notes and a
 * record's text. If they do not fit, the room holds a pointer to a `struct moved_contents`. */
#ifndef ETIDE_STORE_KEYED_ROW_H
#define ETIDE_STORE_KEYED_ROW_H

#include "base/containers/map.h"
#include "value/record.h"

#define NO_TIMER INT64_MIN

enum {
    ROOM_BITS = 14
};

struct keyed_row {
    uint32_t key_size;
    union {
        uint32_t reminders;   /* If it is timed: how many reminders in memory point at it. */
        uint32_t arrival_gap; /* If it is ordered: see table_shards.h. */
    };
    /* The size of the room, and of what is in it. Read those through keyed_row_contents. */
    uint64_t room : ROOM_BITS;
    uint64_t version_in_room : ROOM_BITS;
    uint64_t notes_in_room : ROOM_BITS;
    uint64_t text_in_room : ROOM_BITS;
    uint64_t moved_out : 1;
    uint64_t is_fetched : 1; /* It is on disk too. */
    uint64_t is_removed : 1; /* It is freed once the timers and the overflow forget it. */
    uint64_t has_origin : 1;
    uint64_t live : 1;         /* For the owner. Upserts clear it to remember a delete. */
    uint64_t marked : 1;       /* For the owner; not saved. */
    const struct shape *shape; /* NULL while it has never had a record. */
    union {
        struct keyed_row *next; /* In an ordered table. */
        int64_t due;            /* In a timed one; NO_TIMER if it has none. */
    };
};

struct moved_contents {
    uint32_t capacity, version_size, notes_size, text_size;
    char bytes[];
};

/* What a row holds. The version sorts with memcmp; the notes are the owner's. */
struct row_contents {
    struct slice version, notes;
    struct record record;
};

static inline void *keyed_row_payload(struct keyed_row *row)
{
    return row + 1;
}

static inline struct slice keyed_row_key(const struct keyed_row *row)
{
    return (struct slice){(const char *)row - row->key_size, row->key_size};
}

/* The same with its hash, which is worked out again. */
static inline struct map_key keyed_row_map_key(const struct keyed_row *row)
{
    return map_key_of(keyed_row_key(row));
}

static inline char *keyed_row_room(const struct keyed_row *row)
{
    return (char *)row - row->key_size - row->room;
}

/* Only for a row that has `moved_out`. */
static inline struct moved_contents *keyed_row_moved(const struct keyed_row *row)
{
    return *(struct moved_contents **)keyed_row_room(row);
}

/* The owner may write over these bytes. */
ALWAYS_INLINE struct row_contents keyed_row_contents(const struct keyed_row *row)
{
    const char *version = keyed_row_room(row);
    uint32_t version_size = row->version_in_room, notes_size = row->notes_in_room;
    uint32_t text_size = row->text_in_room;
    if (UNLIKELY(row->moved_out)) {
        const struct moved_contents *moved = keyed_row_moved(row);
        version = moved->bytes;
        version_size = moved->version_size;
        notes_size = moved->notes_size;
        text_size = moved->text_size;
    }
    const char *notes = version + version_size;
    return (struct row_contents){
        .version = {version, version_size},
        .notes = {notes, notes_size},
        .record = {.data = notes + notes_size, .size = text_size, .shape = row->shape}};
}

static inline bool keyed_row_has_version(const struct keyed_row *row)
{
    return keyed_row_contents(row).version.size > 0;
}

/* Starts loading up to `size` bytes of the contents. Unlike keyed_row_contents, it does not wait
 * for those that have moved out. */
ALWAYS_INLINE void keyed_row_prefetch_contents(const struct keyed_row *row, size_t size)
{
    if (row->moved_out)
        prefetch_to_write(keyed_row_moved(row), size);
    else
        prefetch_to_write(keyed_row_room(row), MIN(size, (size_t)row->room));
}

#endif
