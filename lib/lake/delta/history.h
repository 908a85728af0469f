/* When each of a table's versions was made. That is the time of its commit's file, unless the table
 * has in-commit timestamps: from the version that turned those on, each commit states its time. */
#ifndef ETIDE_LAKE_DELTA_HISTORY_H
#define ETIDE_LAKE_DELTA_HISTORY_H

#include "lake/delta/snapshot.h"

/* Lists the log, with the time of each commit, and fills `history` from that. */
bool delta_history_list_log(struct table_history *history, struct delta_listing *listing,
                            const struct table_snapshot *snapshot, struct error *error);

/* If the table has in-commit timestamps after these actions, which begin with their commitInfo and
 * follow the snapshot's version, gives them a time that is later than any before. */
bool delta_history_stamp(const struct table_snapshot *snapshot, json_t *actions,
                         struct error *error);

/* As in `struct commit_operations`. */
bool delta_history_list(struct table_history *history, const struct table_snapshot *snapshot,
                        bool is_timed, struct error *error);
bool delta_history_is_newest(const char *folder, int64_t version);
bool delta_history_summarize(const char *folder, int64_t version, struct commit_summary *summary,
                             struct arena *arena, struct error *error);

#endif
