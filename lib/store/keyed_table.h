/* The keyed table: one kept record for each key, in the order in which the keys first came.
 *
 * Past its budget it moves its rows to disk and fetches each back when it is asked for, so its
 * owner works the same way, and as promptly, at any size. A row therefore lasts only until
 * workspace_relieve or keyed_next is called, for any table. A failure of the disk shows in the next
 * workspace_relieve; until then the row seems not to be there. */
#ifndef ETIDE_STORE_KEYED_TABLE_H
#define ETIDE_STORE_KEYED_TABLE_H

#include "base/containers/pool.h"
#include "store/state.h"
#include "store/workspace.h"
#include "value/entry.h"

/* The owner's payload follows it, then the key's bytes.  */
struct keyed_row {
    struct map_key key;
    struct keyed_row *next;
    const struct shape *shape; /* NULL while it has never had a record. */
    char *data;                /* The version, the notes, then the record's text. */
    uint32_t version_size, notes_size, text_size;
    uint32_t capacity : 29;
    uint32_t moved_out : 1; /* `data` is an allocation of its own. */
    uint32_t live : 1;      /* A row that is not live remembers a delete. */
    uint32_t marked : 1;    /* For the owner; not saved. */
};

/* What a row holds. The version sorts with memcmp; the notes are the owner's. */
struct row_contents {
    struct slice version, notes;
    struct record record;
};

/* What to do with a payload. The last three are for one that points at more memory. */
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

/* Zero it, and set the first group, to begin. It must not move once it has rows. */
struct keyed_table {
    struct spiller spiller;
    struct workspace *workspace;
    size_t payload_size;                     /* A multiple of 8. */
    const struct payload_type *payload_type; /* Needed only to save one. */
    void *payload_context;
    struct row_upgrader upgrader;

    uint64_t count;
    struct map map; /* The rows in memory. */
    struct pool pool;
    struct keyed_row *first, *last; /* Those that have never been on disk. */
    struct overflow *overflow;
};

static inline void *keyed_row_payload(struct keyed_row *row)
{
    return row + 1;
}

static inline struct row_contents keyed_row_contents(const struct keyed_row *row)
{
    const char *text = row->data + row->version_size + row->notes_size;
    return (struct row_contents){{row->data, row->version_size},
                                 {row->data + row->version_size, row->notes_size},
                                 {text, row->text_size, 0, row->shape, NULL}};
}

/* In overflow.c. The row from disk, or NULL. */
struct keyed_row *keyed_table_fetch(struct keyed_table *table, const struct map_key *key);

static inline struct keyed_row *keyed_table_find(struct keyed_table *table,
                                                 const struct map_key *key)
{
    struct keyed_row *row = map_find(&table->map, key);
    return row || LIKELY(!table->overflow) ? row : keyed_table_fetch(table, key);
}

/* Goes through the rows in order. They may change meanwhile, but none may be added. */
struct keyed_cursor {
    struct keyed_table *table;
    struct keyed_row *row;
    uint64_t visited;
    bool on_disk;
};

/* NULL at the end, and on failure. */
struct keyed_row *keyed_next(struct keyed_cursor *cursor);

/* The key's row. A new one is empty and not live, with room for about `size` bytes. */
struct keyed_row *keyed_table_row(struct keyed_table *table, const struct map_key *key,
                                  size_t size);

/* `contents` may borrow its version from the row itself, but nothing else. */
void keyed_table_set(struct keyed_table *table, struct keyed_row *row,
                     const struct row_contents *contents);

/* Only while there is no `overflow`. */
void keyed_table_drop_first(struct keyed_table *table);

/* Leaves it empty. */
void keyed_table_release(struct keyed_table *table);

/* Starts the cache misses of looking up the entries a little after `index`. */
ALWAYS_INLINE void keyed_table_prefetch_rows(const struct keyed_table *table,
                                             struct entries entries, size_t index)
{
    enum {
        SLOT_AHEAD = 16,
        ROW_AHEAD = 8
    };
    entries_prefetch_slots(entries, index, SLOT_AHEAD, &table->map);
    const char *row = index + ROW_AHEAD < entries.count
                          ? map_guess(&table->map, entries_at(entries, index + ROW_AHEAD)->key.hash)
                          : NULL;
    if (row)
        prefetch_to_write(row, 4 * CACHE_LINE);
}

/* The same, and those of reading the entries themselves. */
ALWAYS_INLINE void keyed_table_prefetch(const struct keyed_table *table, struct entries entries,
                                        size_t index)
{
    entries_prefetch(entries, index);
    keyed_table_prefetch_rows(table, entries, index);
}

/* In table_state.c. `keeps`, if not NULL, is given the payload's context and chooses the rows.
 * Damage is left for the caller to find in the state's reader. */
bool keyed_table_save(struct keyed_table *table,
                      bool (*keeps)(void *context, struct keyed_row *row), struct state *state,
                      struct error *error);
void keyed_table_load(struct keyed_table *table, struct state *state);

#endif
