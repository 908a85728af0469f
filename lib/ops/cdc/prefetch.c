#include "ops/cdc/prefetch.h"

#include "ops/cdc/log/digest.h"

/* Each step needs what the one before it has fetched, so it is taken for a nearer entry. */
enum {
    ENTRY_AHEAD = 32,
    DIGEST_AHEAD = 24,
    SLOT_AHEAD = 16,
    ROW_AHEAD = 8,
    GROUP = 4,
    MOST_CHANGES = 16, /* Of one record. */
    MOST_TEXT = 512
};

ALWAYS_INLINE void prefetch_bytes(const void *start, size_t size)
{
    const char *end = (const char *)start + size;
    for (const char *at = (const char *)start - (uintptr_t)start % CACHE_LINE; at < end;
         at += CACHE_LINE)
        __builtin_prefetch(at);
}

ALWAYS_INLINE const struct map_key *key_to_find(const struct prepared_change *prepared)
{
    if (LIKELY(prepared->new_key.bytes.data))
        return &prepared->new_key;
    return prepared->op <= CHANGE_DELETE && prepared->old_key.bytes.data ? &prepared->old_key
                                                                         : NULL;
}

ALWAYS_INLINE void prefetch_digest(const struct entry *entry)
{
    prefetch_bytes(digest_of(entry),
                   sizeof(struct digest) + offsetof(struct prepared_change, before));
}

/* This fetches the rest of the digest too, and the text that will be read. */
ALWAYS_INLINE void prefetch_slots(const struct entry *entry, const struct keyed_table *table)
{
    const struct digest *digest = digest_of(entry);
    size_t count = MIN(digest->count, MOST_CHANGES);
    if (count > 1)
        prefetch_bytes(digest->prepared + 1, (count - 1) * sizeof *digest->prepared);
    /* A commit is the last of its record's changes, and has yet to be fetched. */
    if (count > 1 && digest->prepared->flags & CHANGE_IS_HELD)
        count--;
    for (size_t i = 0; i < count; i++) {
        const struct prepared_change *prepared = &digest->prepared[i];
        const struct map_key *key = key_to_find(prepared);
        if (key) {
            row_map_prefetch(&table->map, key->hash);
            __builtin_prefetch(key->bytes.data);
        }
        if (prepared->flags & CHANGE_IS_HELD)
            __builtin_prefetch(prepared->transaction.data);
        if (LIKELY(prepared->is_plain))
            prefetch_bytes(prepared->row.data, MIN(prepared->row.size, MOST_TEXT));
        else if (prepared->change)
            prefetch_bytes(prepared->change, sizeof *prepared->change);
    }
    if (count == 1 && !digest->prepared->is_plain)
        prefetch_bytes(entry->record.data, MIN(entry->record.size, MOST_TEXT));
}

ALWAYS_INLINE void prefetch_rows(const struct entry *entry, const struct keyed_table *table)
{
    const struct digest *digest = digest_of(entry);
    for (size_t i = 0; i < MIN(digest->count, MOST_CHANGES); i++) {
        const struct map_key *key = key_to_find(&digest->prepared[i]);
        const struct keyed_row *row = key ? row_map_guess(&table->map, key->hash) : NULL;
        if (row)
            keyed_row_prefetch(table, row);
    }
}

/* A row that has outgrown its room has its contents elsewhere. */
ALWAYS_INLINE void prefetch_contents(const struct entry *entry, const struct keyed_table *table)
{
    const struct digest *digest = digest_of(entry);
    if (!digest->count || !digest->prepared->is_plain)
        return;
    const struct keyed_row *row = row_map_find(&table->map, &digest->prepared->new_key);
    if (row)
        keyed_row_prefetch_contents(row, 3 * CACHE_LINE);
}

/* Each step is taken for a few entries together, so that their waits overlap. The steps take turns,
 * since the processor drops prefetches when there are too many at once. */
void prefetch_changes(const struct entries *entries, size_t index, const struct replica *replica)
{
    const struct keyed_table *table = &replica->upsert.table;
    size_t turn = index % GROUP, first = index - turn, end = first + GROUP, count = entries->count;
    if (UNLIKELY(!index)) {
        for (size_t i = 0; i < MIN(ENTRY_AHEAD, count); i++)
            prefetch_bytes(entries_at(*entries, i), entry_size(1));
        for (size_t i = 0; i < MIN(DIGEST_AHEAD, count); i++)
            prefetch_digest(entries_at(*entries, i));
        for (size_t i = 0; i < MIN(SLOT_AHEAD, count); i++)
            prefetch_slots(entries_at(*entries, i), table);
        for (size_t i = 0; i < MIN(ROW_AHEAD, count); i++)
            prefetch_rows(entries_at(*entries, i), table);
    }
    bool is_large = keyed_table_is_large(table);
    if (turn == 3 && is_large && replica->upsert.growth.moved_rows > table->count / 8)
        for (size_t i = end; i < MIN(end + GROUP, count); i++)
            prefetch_contents(entries_at(*entries, i), table);
    if (turn == 0)
        for (size_t i = first + ROW_AHEAD; is_large && i < MIN(end + ROW_AHEAD, count); i++)
            prefetch_rows(entries_at(*entries, i), table);
    else if (turn == 1)
        for (size_t i = first + ENTRY_AHEAD; i < MIN(end + ENTRY_AHEAD, count); i++)
            prefetch_bytes(entries_at(*entries, i), entry_size(1));
    else if (turn == 2)
        for (size_t i = first + SLOT_AHEAD; i < MIN(end + SLOT_AHEAD, count); i++)
            prefetch_slots(entries_at(*entries, i), table);
    else
        for (size_t i = first + DIGEST_AHEAD; i < MIN(end + DIGEST_AHEAD, count); i++)
            prefetch_digest(entries_at(*entries, i));
}
