/* The table properties that keep a busy table small. A table that we make starts with them set. In
 * any other, nothing expires until its owner runs an expiry or sets ICEBERG_EXPIRES_ON_COMMIT. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_PROPERTIES_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_PROPERTIES_H

#include "lake/change.h"
#include "lake/iceberg/metadata.h"

#define ICEBERG_SNAPSHOT_AGE "history.expire.max-snapshot-age-ms"
#define ICEBERG_SNAPSHOTS_KEPT "history.expire.min-snapshots-to-keep"
#define ICEBERG_REFERENCE_AGE "history.expire.max-ref-age-ms"
#define ICEBERG_REMOVES_METADATA "write.metadata.delete-after-commit.enabled"
#define ICEBERG_METADATA_KEPT "write.metadata.previous-versions-max"
#define ICEBERG_EXPIRES_ON_COMMIT "etide.expire-on-commit"
#define ICEBERG_FILES_SPARED "etide.keep-expired-files-ms"
#define ICEBERG_MERGES_FILES "etide.merge-small-files"

/* Adds to a new table's properties those that it starts with. */
void iceberg_upkeep_add_defaults(json_t *properties);

/* Whether the name is one of those above; and, if it is, whether the value suits it. */
bool iceberg_upkeep_has_property(struct slice name);
bool iceberg_upkeep_check(const struct property_setting *setting, struct error *error);

/* Appends a JSON object of those that the table has set. */
void iceberg_upkeep_describe(const struct iceberg_metadata *metadata, struct buffer *out);

/* Leaves `number` as it is if the property is not set, and fails if it is no whole number. */
bool iceberg_upkeep_number(const struct iceberg_metadata *metadata, const char *name,
                           int64_t *number, struct error *error);

/* How many milliseconds a file stays once its last snapshot has expired on a commit. */
bool iceberg_files_spared_for(const struct iceberg_metadata *metadata, int64_t *time,
                              struct error *error);

bool iceberg_expires_on_commit(const struct iceberg_metadata *metadata);

/* For a message about a version that has gone. NULL unless the table expires on commit. */
const char *iceberg_expiry_note(const struct iceberg_metadata *metadata);

/* For `struct snapshot_operations`. */
bool iceberg_allows_tidying(const struct table_snapshot *snapshot);

#endif
