/* How a table takes each of efollow's batches exactly once.
 *
 * A commit moves two positions with its rows. APP is the batch's number, as with --txn.
 * APP/%job=ID says whose numbers those are, and holds a checksum of the batch's records.
 * The job's notes say how far the table should be, so one that was removed or put back is noticed.
 *
 * An operator opens this once its transaction has begun, shows it each record, and at the end plans
 * and commits only if followed_table_settle has set `is_to_commit`. */
#ifndef ETIDE_OPERATOR_FOLLOWED_TABLE_H
#define ETIDE_OPERATOR_FOLLOWED_TABLE_H

#include "base/hash.h"
#include "io/process/followed_notes.h"
#include "lake/transaction.h"
#include "operator/context.h"

struct followed_table {
    /* The table has this batch, from a run that did not get to its end. Nothing is to be committed,
     * but the operator's other outputs must be written as they were then. */
    bool is_repeat;
    bool is_to_commit; /* Once it is settled: the batch is no repeat, and is not empty. */

    /* Private. */
    struct context *context;
    struct table_transaction *transaction;
    struct job_note *note;
    const char *name; /* For messages. */
    struct position_move batch, mark;
    uint64_t checksum;
};

/* Only for a run that is followed. Without an `app`, the position is named after the tool and the
 * job. The context owns the result, which is NULL on failure. */
struct followed_table *followed_table_open(struct context *context,
                                           struct table_transaction *transaction, const char *app,
                                           struct error *error);

/* In its place, for a writer that commits positions of its own, such as offsets. It checks only
 * that the table has not gone, and that `app` is used once. */
bool followed_table_watch(struct context *context, const struct table_snapshot *snapshot,
                          const char *app, struct error *error);

/* Optional. A repeat that has other records than were committed then warns. Order does not count.
 */
static inline void followed_table_see(struct followed_table *table, const struct record *record)
{
    table->checksum += hash_checksum(record_text(record));
}

/* Sets `is_to_commit`, and if that is so adds the batch's positions to the transaction. */
bool followed_table_settle(struct followed_table *table, bool has_changes, struct error *error);

/* For a change that is made of no records, such as a deletion, and so may find nothing to do. A
 * later command may then add rows that it would concern, so it must not be tried a second time.
 * This returns whether it is still to be tried, and notes that it has been. */
bool followed_table_try_once(struct followed_table *table);

/* For any run: fails if `app` is that of an efollow job other than this run's. */
bool followed_table_check_owner(const struct table_snapshot *snapshot, const char *app,
                                struct error *error);

/* Whether a position's name is one of those that name a job, and so is no source's offset. */
bool followed_table_is_mark(struct slice name);

#endif
