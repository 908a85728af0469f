/* Expiring snapshots. They leave the metadata by a commit of their own, and only then are files
 * removed: those that they have and that no snapshot of the newest metadata has. A racing writer
 * builds on the head of a branch, whose files stay, and brings no old file back. intent.h says
 * how an expiry that is killed after its commit gets finished. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_EXPIRY_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_EXPIRY_H

#include "lake/iceberg/upkeep/retention.h"

/* Commits an expiry, notes the files, and adds the ids of the snapshots to the array `ids`. On a
 * commit it notes only enough files to tell which of the expired snapshots' are needed, and it soon
 * gives way to other writers, which is no failure. */
bool iceberg_expire(struct expiry_plan *plan, enum expiry_cause cause, json_t *ids,
                    struct error *error);

/* For `struct commit_operations`. */
bool iceberg_allows_expiring(const struct table_snapshot *snapshot, struct error *error);
bool iceberg_plan_expiry(struct expiry_plan *plan, struct error *error);

#endif
