/* Gives a job the transaction of a verb that changes a table. */
#ifndef ETIDE_OPS_TABLE_WRITING_H
#define ETIDE_OPS_TABLE_WRITING_H

#include "lake/transaction.h"
#include "operator/context.h"
#include "ops/table/config.h"

/* It belongs to the job, which commits it at the end. NULL on failure. */
struct table_transaction *table_writing_begin(struct context *context,
                                              const struct table_config *config,
                                              enum table_operation operation, struct error *error);

#endif
