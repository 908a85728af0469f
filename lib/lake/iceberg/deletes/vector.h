/* Deletion vectors, which lie in Puffin files. The manifest says where, so a file's footer is never
 * needed. */
#ifndef ETIDE_LAKE_ICEBERG_DELETES_VECTOR_H
#define ETIDE_LAKE_ICEBERG_DELETES_VECTOR_H

#include "lake/iceberg/manifest.h"
#include "lake/row_set.h"

/* Fills an empty set, for a data file that has `rows` rows. */
bool iceberg_vector_load(const struct iceberg_metadata *metadata,
                         const struct iceberg_entry *vector, uint64_t rows, struct row_set *deleted,
                         struct error *error);

#endif
