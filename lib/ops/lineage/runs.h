/* Adds up the events of other producers, as OpenLineage's specification asks.
 *
 * Events count in the order of their times. Those of one run add their datasets and facets to each
 * other, and a facet replaces an earlier one of its name, or removes it with `_deleted`. A run that
 * completes replaces what its job said before about the columns of the same output. One that has
 * failed or is still going may have written some rows, so it only adds to that. */
#ifndef ETIDE_OPS_LINEAGE_RUNS_H
#define ETIDE_OPS_LINEAGE_RUNS_H

#include "format/json/tree.h"

/* Returns a new array of events that no longer depend on each other. Each has either a `dataset`
 * with its schema and tags, or a `job` with its `inputs` and one of its `outputs`, and `failed` if
 * that run failed. */
json_t *runs_add_up(const json_t *events);

#endif
