/* Once snapshots have left the metadata, nothing leads to their files. So before an expiry commits,
 * it writes down which snapshots it intends to remove, and it removes that intent only after it has
 * dealt with their files. If it is killed in between, the next expiry does the rest.
 *
 * An intent is data/_expired/TIME-UUID.intent.avro. It has no records, and the header's key
 * "metadata" is a table's metadata that has only those snapshots. It never says which files are to
 * go, since that depends on what the table needs by then. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_INTENT_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_INTENT_H

#include "lake/iceberg/metadata.h"

struct expiry_intent {
    struct slice path;
    int64_t time; /* In milliseconds. */
    struct iceberg_metadata *metadata;
};

/* A zeroed list is empty. */
struct intent_list {
    struct expiry_intent *items;
    size_t count, capacity;
    struct arena arena;
};

/* `ids` is an array of some of the metadata's snapshots. The empty `path` becomes the intent's. */
bool iceberg_intent_write(const char *folder, const struct iceberg_metadata *metadata,
                          const json_t *ids, struct buffer *path, struct error *error);

/* Reads those of the table that has this metadata. Release the list even on failure. */
bool iceberg_intents_read(struct intent_list *list, const char *folder,
                          const struct iceberg_metadata *table, struct error *error);
void iceberg_intents_release(struct intent_list *list);

/* Whether all its snapshots have left the table. Where there are no locks, the table's metadata may
 * be older than the intent, and a snapshot that it has yet to gain does not count as gone. */
bool iceberg_intent_is_met(const struct expiry_intent *intent,
                           const struct iceberg_metadata *table);

#endif
