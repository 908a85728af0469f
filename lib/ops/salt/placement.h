/* Chooses the keys to list in a plan, and their partitions. */
#ifndef ETIDE_OPS_SALT_PLACEMENT_H
#define ETIDE_OPS_SALT_PLACEMENT_H

#include "ops/salt/census.h"

/* `loads` has each partition's records by hash alone, and is left with those under the plan. */
void placement_choose(struct salt_plan *plan, const struct census *census, uint64_t *loads);

#endif
