/* Notices where the marks of transactions show that a part of the log was left out.
 *
 * A transaction that breaks off is no gap yet, since a reader that reconnects is sent it again. It
 * is one once a later transaction commits first. A transaction is known by its ID or, in a log with
 * none, by the position that both of its marks have. */
#ifndef ETIDE_OPS_CDC_GAPS_H
#define ETIDE_OPS_CDC_GAPS_H

#include "operator/context.h"
#include "ops/cdc/change.h"

struct sequence;

struct gaps {
    bool is_watching; /* --into has its own record of what waits, and watches by that. */

    /* Of the open transaction. */
    bool is_named_by_position;
    bool is_replay;

    bool has_bare_rows;   /* Some changes came before any begin record. */
    struct buffer broken; /* Names the first transaction that has broken off and not come again. */
};

/* Call this before the open transaction, if there is one, is dropped for another. */
void gaps_break_off(struct sequence *sequence);

/* Call this once the transaction of a begin record has been opened. */
void gaps_begin(struct sequence *sequence, const struct change *begin);

/* For a commit that is not to be applied. */
void gaps_pass_commit(struct sequence *sequence, const struct change *commit);

/* For one that is. It fails if the changes that are held are surely another transaction's. */
bool gaps_check_commit(struct sequence *sequence, const struct record *record,
                       const struct change *commit, struct error *error);

/* At the end of input. */
void gaps_finish(struct sequence *sequence, bool is_saved);

/* The verdicts themselves, which --into comes to as well. */

/* Whether a begin record shows its transaction to be a replay. `position` is bytes that sort. */
bool gaps_begin_is_replayed(const struct sequence *sequence, struct slice position, int64_t time);

/* Whether another transaction was open, and how the log shows that it is another. */
enum interrupted {
    INTERRUPTED_NONE,
    INTERRUPTED_BY_POSITION,
    INTERRUPTED_BY_ID
};

/* The commit in `record` has had no begin. That fails if IDs prove it, and else only warns. */
bool gaps_report_headless(struct context *context, const struct record *record, struct slice name,
                          enum interrupted interrupted, struct error *error);

/* A later transaction has committed, in `record` unless that is NULL, and this one never did. */
void gaps_report_passed(struct context *context, const struct record *record, struct slice name);
void gaps_report_bare_rows(struct context *context);

#endif
