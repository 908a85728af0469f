/* From the replica to the table: settles the columns, and gives the rows that have changed to
 * etable's merge planner.
 *
 * A column is widened by a commit of its own, before that of the rows. It changes no value, so a
 * crash between the two leaves nothing to undo. */
#ifndef ETIDE_OPS_INTO_WRITING_H
#define ETIDE_OPS_INTO_WRITING_H

#include "ops/into/fetch.h"
#include "ops/table/columns/declaration.h"
#include "ops/table/merge.h"

/* Begin one with a designated initialiser that sets the first three. It must not move, and must
 * last until the transaction has committed. */
struct into_writing {
    struct row_fetch *fetch;
    struct table_transaction *transaction;
    const struct table_declaration *declaration;

    struct table_config config; /* The options, with the key. */
    struct table_schema schema;
    struct column_binder binder;
    struct table_merge merge;
    struct arena arena;
};

/* Whether the replica has a row that the table lacks, or lacks one that it has. */
bool into_writing_has_changes(struct into_writing *self);

/* Sets the transaction's schema and planner, unless there is no table and nothing to make one of.
 */
bool into_writing_prepare(struct into_writing *self, struct error *error);
void into_writing_release(struct into_writing *self);

#endif
