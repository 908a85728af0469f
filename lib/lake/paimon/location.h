/* Where a table's files are. Manifests do not name folders, so those are made from the partitions'
 * values, just as a writer made them. */
#ifndef ETIDE_LAKE_PAIMON_LOCATION_H
#define ETIDE_LAKE_PAIMON_LOCATION_H

#include "lake/paimon/manifest.h"
#include "lake/paimon/value.h"

/* Fills in a value for each partition column. They borrow from the entry. */
bool paimon_partition_read(const struct paimon_schema *schema, const struct paimon_entry *entry,
                           struct paimon_value *values, struct error *error);

/* Appends the path of a bucket's folder from the table's, as in day=20000/bucket-0. */
bool paimon_bucket_add_path(struct buffer *out, const struct paimon_schema *schema,
                            const struct paimon_value *partition, int64_t bucket,
                            struct error *error);

#endif
