/* The operator of ecdc-apply --into: folds a change log into a lake table, which is the only copy
 * of the rows.
 *
 * The rules for replays, changes of key and unchanged values are those of the replica in ops/cdc.
 * Here that is given only the rows that a run concerns:
 *
 * 1. The changes gather in a `backlog`. A transaction that is open at the end stays there.
 * 2. The rows with their keys are `fetch`ed from the table, and those keys' stamps from the
 *    `stamp_files`.
 * 3. The replica applies the changes. `columns` respells their values as the table would, and
 *    follows their types.
 * 4. The rows that differ go to etable's merge planner (`writing`), and all that is not a row
 *    to the `ledger`. One commit publishes both. */
#ifndef ETIDE_OPS_INTO_INTO_H
#define ETIDE_OPS_INTO_INTO_H

#include "ops/cdc/apply.h"
#include "ops/table/config.h"

struct into_config {
    struct cdc_config cdc;
    struct table_config table; /* Its folder is NULL without --into. */
    const char *name;          /* As it was given, which with --catalog is not the folder. */
};

/* In options.c. Each takes an into_config. Without --into they do what ecdc-apply does otherwise.
 */
bool into_find_table(void *options, struct error *error);
struct stream_operator *into_open(struct context *context, const void *options,
                                  struct error *error);

/* For that, once it has checked the options. */
struct stream_operator *into_open_table(struct context *context, const struct into_config *config,
                                        struct error *error);

#endif
