/* Cutting the start off the log: at an expiry, or now and then after a commit if the table's owner
 * has set a retention for it. The latter removes no data file. */
#ifndef ETIDE_LAKE_DELTA_UPKEEP_CUTTING_H
#define ETIDE_LAKE_DELTA_UPKEEP_CUTTING_H

#include "lake/delta/snapshot.h"

/* Appends the paths of the log's files that no version from `oldest_kept` on needs, in an order
 * that never leaves a gap. */
bool delta_cutting_list(const char *folder, const struct delta_listing *listing,
                        int64_t oldest_kept, struct text_list *paths, struct arena *arena,
                        struct error *error);

/* As in `struct commit_operations`. */
bool delta_cutting_is_due(const struct table_snapshot *snapshot);
bool delta_cutting_run(struct table_snapshot *snapshot, struct reporter *reporter,
                       struct error *error);

#endif
