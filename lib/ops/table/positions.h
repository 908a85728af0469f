/* Exactly once: how far --app has come is committed with the rows, and whatever is at or below that
 * is skipped. With --txn a position is a whole batch's; with --offset-field each source has one.
 * Under efollow, a batch's position is left to operator/followed_table.h. */
#ifndef ETIDE_OPS_TABLE_POSITIONS_H
#define ETIDE_OPS_TABLE_POSITIONS_H

#include "lake/respell.h"
#include "lake/transaction.h"
#include "operator/followed_table.h"
#include "ops/table/config.h"
#include "store/keyed_table.h"

/* A zeroed one is ready for table_positions_init, and can be released without that call. */
struct table_positions {
    struct table_transaction *transaction;
    struct context *context;
    const struct table_config *config;
    struct followed_table *followed; /* NULL unless the position is efollow's batch. */
    bool is_repeat;                  /* This batch has been committed before. */
    bool is_resumed; /* The table had a position for one of the sources that have been seen. */
    bool has_warned_of_lapse;
    uint64_t earlier_rejects; /* The records in the --rejects file that this run replaces. */
    int64_t batch;
    size_t offset_column, *source_columns;
    uint64_t *skipped, reported;
    struct map sources;
    struct keyed_table seen; /* The offsets since the last commit, which may come in any order. */
    struct position_source *source;
    int64_t offset;
    struct datum_caster caster;
    struct buffer key;
    struct arena arena;
};

/* Checks the options, and requests the fields. Release it even if this fails. */
bool table_positions_init(struct table_positions *positions, struct table_transaction *transaction,
                          struct context *context, const struct table_config *config,
                          struct error *error);
void table_positions_release(struct table_positions *positions);

/* Sets *is_new unless the table, or this run, has the entry already. Failure means a bad record. */
bool table_positions_read(struct table_positions *positions, const struct entry *entry,
                          bool *is_new, struct error *error);

/* The new entry that was just read is going into the table. */
void table_positions_accept(struct table_positions *positions);

/* Gives the transaction the positions that are to be committed now. It clears *is_to_commit for a
 * repeat, and under efollow for a batch with no changes. */
bool table_positions_hand_over(struct table_positions *positions, bool has_changes,
                               bool *is_to_commit, struct error *error);

/* All of the above, for a verb that reads no records: it makes the transaction's plan, unless it
 * sets *is_repeat. */
bool table_positions_plan_once(struct table_transaction *transaction, struct context *context,
                               const struct table_config *config, bool *is_repeat,
                               struct error *error);

/* Warns if more has been skipped. */
void table_positions_report(struct table_positions *positions);

/* At the end of the input: warns if an earlier run's dead letters are lost. */
void table_positions_report_rejects(const struct table_positions *positions);

#endif
