/* From the statements of a catalog to their events, each after those that it depends on. */
#ifndef ETIDE_OPS_LINEAGE_SQL_EVENTS_H
#define ETIDE_OPS_LINEAGE_SQL_EVENTS_H

#include "operator/context.h"
#include "ops/lineage/sql/catalog.h"

/* Appends a line to `out` for each, with datasets in the namespace `space`. The job counts them,
 * and gets the warnings. */
void sql_events_write(struct sql_catalog *catalog, const char *space, struct context *context,
                      struct buffer *out);

#endif
