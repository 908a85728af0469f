/* What a change does to the table's definition: its schema, properties and protocol. It is worked
 * out for each attempt, since another writer may have made or changed the table meanwhile. */
#ifndef ETIDE_LAKE_DELTA_DEFINITION_H
#define ETIDE_LAKE_DELTA_DEFINITION_H

#include "lake/delta/snapshot.h"

/* Appends the protocol and metaData actions that the change needs, if any. Fails if the table does
 * not allow the change. */
bool delta_define(const struct table_snapshot *snapshot, const struct table_change *change,
                  json_t *actions, struct error *error);

#endif
