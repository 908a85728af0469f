/* A checkpoint is a snapshot's actions in a Parquet file, so that the commits before it need no
 * replay. */
#ifndef ETIDE_LAKE_DELTA_CHECKPOINT_H
#define ETIDE_LAKE_DELTA_CHECKPOINT_H

#include "lake/delta/snapshot.h"

/* Appends the actions of all its parts, which follow `first` in the listing. */
bool delta_checkpoint_read(const char *folder, const struct delta_entry *first, json_t *actions,
                           struct error *error);

/* Does nothing if this version has one. One is due if the table's properties ask for one at this
 * version, of a kind that we write. */
bool delta_checkpoint_write(const struct table_snapshot *snapshot, bool only_if_due,
                            struct error *error);

#endif
