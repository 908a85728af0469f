/* Gives a job the transaction of a verb that changes a table. */
#ifndef ETIDE_OPS_TABLE_WRITING_H
#define ETIDE_OPS_TABLE_WRITING_H

#include "lake/transaction.h"
#include "operator/context.h"
#include "ops/table/config.h"

/* Fails under efollow, for a verb that is no part of any batch. */
bool table_writing_check_unfollowed(struct error *error);

/* It belongs to the job, which commits it at the end. NULL on failure. */
struct table_transaction *table_writing_begin(struct context *context,
                                              const struct table_config *config,
                                              enum table_operation operation, struct error *error);

/* Makes `schema` ready for the transaction's rows. What that needs goes in `arena`. */
bool table_writing_settle_schema(const struct table_transaction *transaction,
                                 struct table_schema *schema, struct arena *arena,
                                 struct error *error);

#endif
