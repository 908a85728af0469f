/* Notices the commits to a table that left no lineage: another engine's, and those of a run that
 * was killed or had no ETIDE_LINEAGE. */
#ifndef ETIDE_OPS_LINEAGE_UNTRACED_H
#define ETIDE_OPS_LINEAGE_UNTRACED_H

#include "ops/lineage/graph.h"

/* Warns, once for each dataset, if `version` is of a table that the tools have written and that
 * such a commit has added rows to. */
void warn_of_untraced_commits(const struct version *version, struct context *context);

#endif
