/* The keyed table: one kept record for each key, in the order in which the keys first came. */
#ifndef ETIDE_STORE_TABLE_H
#define ETIDE_STORE_TABLE_H

#include "base/pool.h"
#include "store/state.h"

/* The owner's payload follows it, then the key's bytes. A row never moves. */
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

/* Zero it, and set `payload_size`, a multiple of 8, to begin. */
struct keyed_table {
    size_t payload_size;
    struct map map;
    struct pool pool;
    struct keyed_row *first, *last;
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

/* The key's row. A new one is empty and not live, with room for about `size` bytes. */
struct keyed_row *keyed_table_row(struct keyed_table *table, const struct map_key *key,
                                  size_t size);

/* `contents` may borrow its version from the row itself, but nothing else. */
void keyed_table_set(struct keyed_table *table, struct keyed_row *row,
                     const struct row_contents *contents);

void keyed_table_drop_first(struct keyed_table *table);
void keyed_table_release(struct keyed_table *table);

/* Starts the cache misses of looking up the entries a little after `index`. */
ALWAYS_INLINE void keyed_table_prefetch(const struct keyed_table *table, struct entries entries,
                                        size_t index)
{
    enum {
        SLOT_AHEAD = 16,
        ROW_AHEAD = 8
    };
    entries_prefetch(entries, index);
    if (index + SLOT_AHEAD < entries.count)
        map_prefetch(&table->map, entries_at(entries, index + SLOT_AHEAD)->key.hash);
    const char *row = index + ROW_AHEAD < entries.count
                          ? map_guess(&table->map, entries_at(entries, index + ROW_AHEAD)->key.hash)
                          : NULL;
    for (int line = 0; row && line < 4; line++)
        __builtin_prefetch(row + line * 64, 1);
}

/* Saves and loads a payload, for owners that have one. */
struct payload_codec {
    void *context;
    void (*save)(void *context, void *payload, struct buffer *out);
    void (*load)(void *context, void *payload, struct codec_reader *reader);
};

/* `payloads` may be NULL. Damage is left for the caller to find in `reader`. */
bool keyed_table_save(struct keyed_table *table, const struct payload_codec *payloads,
                      struct state *state, struct error *error);
void keyed_table_load(struct keyed_table *table, const struct payload_codec *payloads,
                      struct codec_reader *reader, struct job *job);

#endif
