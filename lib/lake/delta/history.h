/* When each of a table's versions was made. That is the time of its commit's file, unless the table
 * has in-commit timestamps: from the version that turned those on, each commit states its time. */
#ifndef ETIDE_LAKE_DELTA_HISTORY_H
#define ETIDE_LAKE_DELTA_HISTORY_H

#include "lake/delta/snapshot.h"

/* Lists the log of the table, with the time of each commit. The snapshot needs only its folder and
 * version; if it is the newest, that saves loading it. Release the listing in any case. */
bool delta_history_list(struct delta_listing *listing, const struct table_snapshot *snapshot,
                        struct error *error);

/* Whether a commit's time is its file's, and is clearly later than `written`, the time by its
 * writer's own clock. A copy that does not keep the times of files has that effect. */
bool delta_history_is_retimed(const struct delta_entry *entry, int64_t written);

/* The time in milliseconds at which a commit's writer says that it wrote it; INT64_MAX if none. */
int64_t delta_history_written(const json_t *actions);

/* The end of a message about such a commit. */
#define DELTA_RETIMED_ADVICE \
    "a commit's time is its file's, so copy a table with cp -a, and choose versions of this one " \
    "with --snapshot"

#endif
