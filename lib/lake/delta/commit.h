/* A change as the actions of one commit, and that commit's file. */
#ifndef ETIDE_LAKE_DELTA_COMMIT_H
#define ETIDE_LAKE_DELTA_COMMIT_H

#include "lake/table_format.h"

/* As in `struct commit_operations`. */
bool delta_commit_check(const struct table_snapshot *snapshot, const struct table_change *change,
                        struct error *error);
void delta_commit_warn(const struct table_snapshot *snapshot, const struct table_change *change,
                       struct reporter *reporter);
bool delta_commit(const struct table_snapshot *snapshot, const struct table_change *change,
                  struct storage_receipt *receipt, struct error *error);

#endif
