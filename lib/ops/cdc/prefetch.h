/* Starts the cache misses of applying changes before their turn. Another core has often made their
 * digests (log/digest.h), and the rows that they change may be anywhere in a large table. */
#ifndef ETIDE_OPS_CDC_PREFETCH_H
#define ETIDE_OPS_CDC_PREFETCH_H

#include "ops/cdc/replica.h"

/* Fetches the prepared changes a little after `index`, and their rows in `replica`. Call it for
 * each entry. */
void prefetch_changes(const struct entries *entries, size_t index, const struct replica *replica);

#endif
