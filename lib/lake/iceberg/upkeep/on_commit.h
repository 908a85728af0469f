/* Expiry that follows a commit, in a table that asks for it. Every commit writes the list of all
 * snapshots again, so only a short list keeps commits cheap. Snapshots go ten or more at a time,
 * and their files become leftovers (leftovers.h), which a later round removes. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_ON_COMMIT_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_ON_COMMIT_H

#include "lake/table_format.h"

/* For `struct commit_operations`. */
bool iceberg_expiry_is_due(const struct table_snapshot *snapshot);
bool iceberg_expire_on_commit(struct table_snapshot *snapshot, struct reporter *reporter,
                              struct error *error);

#endif
