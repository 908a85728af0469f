/* Reads a log's records into changes on the workers.
 *
 * What most records say does not depend on the records before them, so any thread can read them.
 * The rest are left to the ordered stage: tombstones, records with no change, bad ones, and all
 * that a worker took for another dialect or form than the log turns out to have. */
#ifndef ETIDE_OPS_CDC_LOG_DIGEST_H
#define ETIDE_OPS_CDC_LOG_DIGEST_H

#include "ops/cdc/log/debezium.h"
#include "ops/cdc/prepared.h"

struct log_digester {
    struct digester base;
    struct log *log;
    /* Its owner may set this after log_digester_init, to have each change prepared. */
    const struct cdc_config *prepares_for;
};

/* Call it once `log` has any dialect that the options or the state give it. */
void log_digester_init(struct log_digester *digester, struct log *log);

/* Every entry has one. */
struct digest {
    const struct log_dialect *dialect; /* NULL if the record was left to the ordered stage. */
    const struct cell *cells;          /* The entry's, unless log_read is sure not to need them. */
    struct change *changes;            /* NULL if they were prepared. */
    uint32_t count;
    bool is_flat, is_mongo, deletes;
    struct prepared_change prepared[]; /* One for each change, if they were asked for. */
};

static inline const struct digest *digest_of(const struct entry *entry)
{
    return entry->cells->digest;
}

/* The entry's changes, as log_read would give them; or NULL if that must be called. */
static inline const struct digest *log_take_digest(struct log *log, const struct entry *entry)
{
    const struct digest *digest = digest_of(entry);
    if (UNLIKELY(digest->dialect != log->dialect || !log->dialect))
        return NULL;
    if (UNLIKELY(digest->is_flat && log->has_envelopes))
        return NULL;
    log->has_envelopes |= !digest->is_flat;
    log->is_mongo |= digest->is_mongo;
    if (digest->is_flat && log->dialect == &debezium_dialect)
        debezium_note_flattened(log->debezium, digest->deletes);
    return digest;
}

#endif
