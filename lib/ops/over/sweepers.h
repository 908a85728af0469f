/* Sweeps all the partitions of a batch. Those that fit in a thread's share of --memory are swept
 * side by side, and any others then one at a time, with all of it. */
#ifndef ETIDE_OPS_OVER_SWEEPERS_H
#define ETIDE_OPS_OVER_SWEEPERS_H

#include "ops/over/sweep.h"

/* As sweep_partition for each. Sets `has_met_fact` of `histories`. */
bool sweep_all(struct histories *histories, const struct event_sources *sources,
               struct error *error);

#endif
