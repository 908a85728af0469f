/* What a file of --scd2 rows cannot hold. The rows themselves are written through journal.h. */
#ifndef ETIDE_OPS_UPSERT_SCD2_H
#define ETIDE_OPS_UPSERT_SCD2_H

#include "ops/upsert/journal.h"

/* Counts the deletes that close no version, and so leave no trace in the rows. */
bool scd2_count_traceless_deletes(struct journal *journal, struct keyed_table *current,
                                  uint64_t *count, struct error *error);

#endif
