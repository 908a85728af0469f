/* One change to a table, which becomes one commit or leaves no trace. It is a staged output.
 *
 * A verb gives it files of new rows, or a planner that works out what to remove and add, or both.
 * If another writer gets there first, new rows just take the next version. A plan is made again if
 * the winner touched a file that it depends on, so the result is that of one after the other. */
#ifndef ETIDE_OPS_TABLE_TRANSACTION_H
#define ETIDE_OPS_TABLE_TRANSACTION_H

#include "base/uuid.h"
#include "lake/delta/snapshot.h"
#include "lake/writer_lease.h"
#include "operator/context.h"
#include "ops/table/config.h"

/* Actions, and the files that were written for them. */
struct table_draft {
    json_t *actions, *paths;
    uint64_t rows_added, rows_deleted;
};

struct table_planner {
    /* Fills the transaction's `planned`, from its snapshot. */
    bool (*plan)(struct table_planner *planner, struct error *error);
    /* Optional: whether the last plan might differ if this file came or went. */
    bool (*concerns)(struct table_planner *planner, const json_t *add);
};

struct table_transaction {
    struct staged staged;
    struct context *context;
    const struct table_config *config;
    struct table_snapshot snapshot;

    /* For the verb to set. */
    json_t *parameters;
    const struct table_schema *schema; /* Of the new rows, if there are to be any. */
    struct table_planner *planner;
    struct table_draft given, planned;
    json_t *metadata;  /* A plan's replacement for the table's. */
    json_t *positions; /* By appId: "from", unless there was none, and "to". */

    const char *operation;
    json_t *planned_files, *planned_metadata;
    struct uuid run;
    struct folder_lock log; /* It is opened when the lease is taken. */
    unsigned files_named;
};

/* It belongs to the job, which commits it at the end. NULL on failure. */
struct table_transaction *table_transaction_open(struct context *context,
                                                 const struct table_config *config,
                                                 const char *operation, struct error *error);

/* Looks at the table afresh, checks that the change fits it, and makes the plan. If its batch
 * turns out to have been committed, it is emptied, and `schema` becomes NULL. */
bool table_transaction_plan(struct table_transaction *transaction, struct error *error);

/* Commits now what has been planned, and leaves it empty for more. */
bool table_transaction_commit(struct table_transaction *transaction, struct error *error);

bool table_transaction_checkpoint(struct table_transaction *transaction, struct error *error);

/* Appends a new name for a data file, which expiry will spare for as long as this process lives. */
bool table_transaction_name_file(struct table_transaction *transaction, struct buffer *out,
                                 struct error *error);

bool table_transaction_merges_on_read(const struct table_transaction *transaction);

/* In definition.c. Appends the protocol and metaData actions that the change needs, if any. */
bool table_transaction_define(const struct table_transaction *transaction, json_t *actions,
                              struct error *error);

#endif
