/* The checks of all that mask's input comes from, before any field is judged: whether each source
 * has tags, and whether those are on columns that it has. */
#ifndef ETIDE_OPS_LINEAGE_SOURCES_H
#define ETIDE_OPS_LINEAGE_SOURCES_H

#include "ops/lineage/verdicts.h"

/* The walk of `self` has reached everything upstream. This also fills in its `tagged_names`. */
bool sources_check(struct verdicts *self, struct context *context, struct error *error);

#endif
