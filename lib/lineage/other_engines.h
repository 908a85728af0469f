/* Notices the commits of other engines to a table, which leave no lineage. */
#ifndef ETIDE_LINEAGE_OTHER_ENGINES_H
#define ETIDE_LINEAGE_OTHER_ENGINES_H

#include "lineage/graph.h"

/* Warns, once for each dataset, if `version` is of a table that the tools have written and that
 * another engine has added rows to. */
void warn_of_other_engines(const struct version *version, struct job *job);

#endif
