/* Reads a log's records into changes on the workers.
 *
 * What a record with an envelope says does not depend on the records before it, so any thread can
 * read it. The rest are left to the ordered stage: flat rows, tombstones, records with no change,
 * bad ones, and all that a worker took for another dialect than the log turns out to have. */
#ifndef ETIDE_OPS_CDC_LOG_DIGEST_H
#define ETIDE_OPS_CDC_LOG_DIGEST_H

#include "ops/cdc/log/log.h"

struct log_digester {
    struct digester base;
    const struct log *log;
    const struct log_dialect *dialect; /* As far as it is known before the first record. */
};

/* Call it once `log` has any dialect that the options or the state give it. */
void log_digester_init(struct log_digester *digester, const struct log *log);

struct digest {
    const struct log_dialect *dialect;
    uint32_t count;
    bool is_mongo;
    struct change changes[];
};

/* The entry's changes, as log_read would give them; or NULL if that must be called. */
static inline const struct digest *log_take_digest(struct log *log, const struct entry *entry)
{
    const struct digest *digest = entry->cells->digest;
    if (!digest || digest->dialect != log->dialect)
        return NULL;
    if (log->dialect == &debezium_dialect)
        debezium_note_envelope(log->debezium, digest->is_mongo);
    log->has_metadata |= log->dialect == &dms_dialect;
    return digest;
}

/* Starts the cache misses of taking the digests a little after `index`. */
ALWAYS_INLINE void log_prefetch_digests(struct entries entries, size_t index)
{
    enum {
        ENTRY_AHEAD = 32,
        DIGEST_AHEAD = 12,
        ROW_AHEAD = 4
    };
    if (index + ENTRY_AHEAD >= entries.count)
        return;
    const struct entry *entry = entries_at(entries, index + ENTRY_AHEAD);
    __builtin_prefetch(entry);
    __builtin_prefetch(&entry->cells->digest);
    const char *bytes = entries_at(entries, index + DIGEST_AHEAD)->cells->digest;
    for (size_t at = 0; bytes && at < sizeof(struct change) + 2 * CACHE_LINE; at += CACHE_LINE)
        __builtin_prefetch(bytes + at);
    const struct record *record = &entries_at(entries, index + ROW_AHEAD)->record;
    for (size_t at = 0; at < MIN(record->size, 4 * CACHE_LINE); at += CACHE_LINE)
        __builtin_prefetch(record->data + at);
}

#endif
