/* An entry is a record as an operator sees it: with its key and the cells that were requested. */
#ifndef ETIDE_VALUE_ENTRY_H
#define ETIDE_VALUE_ENTRY_H

#include "value/cell.h"
#include "value/record.h"
#include "value/request.h"

struct entry {
    struct record record;
    struct map_key key;
    struct cell cells[];
};

/* Consecutive entries of a batch, borrowed for the length of a call. */
struct entries {
    const char *bytes;
    size_t count, cell_count;
};

static inline size_t entry_size(size_t cell_count)
{
    return sizeof(struct entry) + cell_count * sizeof(struct cell);
}

static inline const struct entry *entries_at(struct entries entries, size_t index)
{
    return (const struct entry *)(entries.bytes + index * entry_size(entries.cell_count));
}

static inline struct entries entries_range(struct entries entries, size_t first, size_t count)
{
    return (struct entries){(const char *)entries_at(entries, first), count, entries.cell_count};
}

/* The time in that column, or TIME_MIN if it is null. */
static inline int64_t entry_time(const struct entry *entry, int column)
{
    const struct cell *cell = &entry->cells[column];
    return UNLIKELY(value_is_null(&cell->value)) ? TIME_MIN : cell->time;
}

/* Whether no part of the key is null. */
static inline bool entry_has_key(const struct entry *entry, const struct request *request)
{
    for (size_t i = 0; i < request->key_count; i++)
        if (value_is_null(&entry->cells[request->keys[i]].value))
            return false;
    return true;
}

/* Another core has often scanned the batch. This starts fetching the entries a little after
 * `index`, and any key that a lookup will read. */
ALWAYS_INLINE void entries_prefetch_cells(struct entries entries, size_t index)
{
    enum {
        ENTRY_AHEAD = 40,
        KEY_AHEAD = 8,
        GROUP = 4
    };
    if (index % GROUP || index + ENTRY_AHEAD + GROUP > entries.count)
        return;
    const char *end = (const char *)entries_at(entries, index + ENTRY_AHEAD + GROUP);
    const char *at = (const char *)entries_at(entries, LIKELY(index) ? index + ENTRY_AHEAD : 0);
    for (; at < end; at += CACHE_LINE)
        __builtin_prefetch(at);
    /* A lookup does not read a short key, and neighbours' keys are mostly of one sort. */
    if (entries_at(entries, index)->key.bytes.size <= HASH_EXACT_SIZE)
        return;
    for (size_t i = index + KEY_AHEAD; i < index + KEY_AHEAD + GROUP; i++)
        __builtin_prefetch(entries_at(entries, i)->key.bytes.data);
}

/* The same for their text, for an operator that reads whole records. */
ALWAYS_INLINE void entries_prefetch_text(struct entries entries, size_t index)
{
    enum {
        TEXT_AHEAD = 6,
        MOST_TEXT = 512
    };
    const struct record *record = index + TEXT_AHEAD < entries.count
                                      ? &entries_at(entries, index + TEXT_AHEAD)->record
                                      : NULL;
    for (size_t at = 0; record && at < MIN(record->size, MOST_TEXT); at += CACHE_LINE)
        __builtin_prefetch(record->data + at);
}

/* The same for just some of an entry's values. See `read_spellings` in a request. */
ALWAYS_INLINE void entry_prefetch_spellings(const struct entry *entry, uint32_t columns)
{
    for (; columns; columns &= columns - 1) {
        const struct value *value = &entry->cells[__builtin_ctz(columns)].value;
        __builtin_prefetch(value->data);
    }
}

ALWAYS_INLINE void entries_prefetch(struct entries entries, size_t index)
{
    entries_prefetch_cells(entries, index);
    entries_prefetch_text(entries, index);
}

/* A copy that outlives the batch, with the first `cell_count` cells. Free it with memory_free. */
struct entry *entry_copy(const struct entry *entry, size_t cell_count);

/* The same copy as bytes for a temporary file, which mean nothing to another process; and the entry
 * again. Each result is in `room`, whose contents it replaces. */
struct slice entry_pack(const struct entry *entry, size_t cell_count, struct buffer *room);
const struct entry *entry_unpack(struct slice packed, size_t cell_count, struct buffer *room);

#endif
