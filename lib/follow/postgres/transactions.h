/* Turns the messages of a replication stream into the lines to hand on, and counts what has been
 * taken. It does no I/O.
 *
 * The server sends whole transactions in the order of their commits, and can only start at one. So
 * after a batch that ended within a transaction, a new stream brings all of that again, and the
 * lines that were taken are passed over. Transactions with no change to the job's tables are left
 * out, as are logical messages: a COMMAND that wrote to the database would else never run dry. */
#ifndef ETIDE_FOLLOW_POSTGRES_TRANSACTIONS_H
#define ETIDE_FOLLOW_POSTGRES_TRANSACTIONS_H

#include "base/error.h"
#include "follow/postgres/special_values.h"

/* A transaction of any of the database's tables, by which a server's log can be recognised. */
struct landmark {
    uint64_t lsn;     /* Where its commit starts; or 0 if nothing is known. */
    int64_t checksum; /* Of its begin record. 0 says only that no commit starts from `lsn` on. */
};

/* How much of the log has been taken. */
struct log_progress {
    uint64_t lsn; /* All transactions whose commit starts before this. */
    /* And this many lines of the one whose commit starts at `open_commit`. Both are 0 if no
     * transaction has been taken in part. */
    uint64_t open_lines, open_commit;
    struct landmark last; /* The last transaction whose commit starts before `lsn`. */
};

static inline struct log_progress log_progress_at(uint64_t lsn)
{
    return (struct log_progress){.lsn = lsn, .last.lsn = lsn};
}

/* False if the line is no begin record. */
bool landmark_read(struct slice begin, struct landmark *landmark);

/* Where a transaction's commit record is. */
struct commit_place {
    uint64_t start, end;
    int64_t checksum; /* As a landmark's. */
};

/* Begin one with a designated initialiser that sets `progress`, which is borrowed. */
struct transactions {
    struct log_progress *progress;

    /* The stream has sent all commits that start before `sent`. */
    uint64_t sent;
    bool is_open, is_reply_wanted;
    struct commit_place commit;
    struct buffer begin;    /* The open transaction's first line, which waits for a change. */
    uint64_t line_count;    /* Of the open transaction. */
    struct landmark passed; /* The last transaction that had no line to give. */

    struct special_values special_values; /* The owner gives it the server's notices. */
    /* The start of the first line in which one of those has stayed null. The owner empties it. */
    struct buffer inexact;

    /* Lines of one transaction that are yet to be taken. They outlast their stream. */
    struct buffer ready;
    struct commit_place ready_commit;
    bool ready_has_commit;
};

/* A new stream has started, from `progress->lsn`. */
void transactions_restart(struct transactions *transactions);

/* Takes the stream's next message. Nothing may be ready. */
bool transactions_feed(struct transactions *transactions, struct slice message,
                       struct error *error);

/* Moves the progress over what the stream has shown to be empty, but not past `limit`. True once
 * it has got there; no message may then be fed until the limit is raised. Nothing may be ready. */
bool transactions_reach(struct transactions *transactions, uint64_t limit);

/* Takes whole lines from the start of `ready`. */
void transactions_take(struct transactions *transactions, size_t size);

void transactions_release(struct transactions *transactions);

#endif
