#include "ops/cdc/gaps.h"

#include "ops/cdc/sequence.h"

#define CONSEQUENCE "if a part of the log was left out, the table lacks its changes"

/* The verdicts */

bool gaps_begin_is_replayed(const struct sequence *sequence, struct slice position, int64_t time)
{
    return position.size && slice_compare(position, buffer_slice(&sequence->reached.bytes)) < 0 &&
           time <= sequence->newest_time;
}

bool gaps_report_headless(struct context *context, const struct record *record, struct slice name,
                          enum interrupted interrupted, struct error *error)
{
    struct error gap;
    error_write(&gap, ERROR_DATA, "this commit ends the transaction %s, whose beginning is missing",
                phrase_quoted(name).text);
    record_locate(record, &gap);
    if (interrupted == INTERRUPTED_BY_ID)
        return error_data(error,
                          "%s, as is the end of the one before; read the log from a begin record, "
                          "such as the one at --position",
                          gap.message);
    context_warn(context, "%s; " CONSEQUENCE "%s", gap.message,
                 interrupted ? ", and has only the start of the one before" : "");
    return true;
}

void gaps_report_passed(struct context *context, const struct record *record, struct slice name)
{
    struct error gap;
    error_write(&gap, ERROR_DATA,
                "the log has gone past the transaction %s, whose end never came, so none of it was "
                "applied",
                phrase_quoted(name).text);
    if (record)
        record_locate(record, &gap);
    context_warn(context, "%s; " CONSEQUENCE, gap.message);
}

void gaps_report_bare_rows(struct context *context)
{
    context_warn(context,
                 "the log starts with no begin record, so its first changes were applied as they "
                 "came; if it starts within a transaction, the table has only a part of that, so "
                 "read the log from a begin record");
}

/* Watching a sequence */

void gaps_break_off(struct sequence *sequence)
{
    struct gaps *gaps = &sequence->gaps;
    bool is_awaited = sequence->is_open && sequence->is_framed && !gaps->is_replay;
    if (gaps->is_watching && is_awaited && !gaps->broken.size)
        buffer_add(&gaps->broken, buffer_slice(&sequence->transaction));
    gaps->is_named_by_position = gaps->is_replay = false;
}

/* A begin record has the position of its commit. */
void gaps_begin(struct sequence *sequence, const struct change *begin)
{
    struct gaps *gaps = &sequence->gaps;
    struct buffer *position = &sequence->version;
    position->size = 0;
    if (!gaps->is_watching || !begin->position.size || !position_add(position, begin->position))
        return;
    gaps->is_replay = gaps_begin_is_replayed(sequence, buffer_slice(position), begin->time);
    gaps->is_named_by_position = !begin->transaction.size;
    if (gaps->is_named_by_position)
        buffer_add(&sequence->transaction, begin->position);
}

static struct slice name_of(const struct change *commit)
{
    return commit->transaction.size ? commit->transaction : commit->commit_start;
}

/* Forgets the transaction that broke off, if this is its commit. */
static void mend(struct gaps *gaps, const struct change *commit)
{
    struct slice broken = buffer_slice(&gaps->broken);
    if (broken.size &&
        (slice_equal(broken, commit->transaction) || slice_equal(broken, commit->commit_start)))
        gaps->broken.size = 0;
}

static bool ends_another(const struct sequence *sequence, const struct change *commit)
{
    struct slice open = buffer_slice(&sequence->transaction);
    struct slice own =
        sequence->gaps.is_named_by_position ? commit->commit_start : commit->transaction;
    return open.size && own.size && !slice_equal(open, own);
}

void gaps_pass_commit(struct sequence *sequence, const struct change *commit)
{
    if (ends_another(sequence, commit))
        gaps_break_off(sequence);
    mend(&sequence->gaps, commit);
}

bool gaps_check_commit(struct sequence *sequence, const struct record *record,
                       const struct change *commit, struct error *error)
{
    struct gaps *gaps = &sequence->gaps;
    if (!gaps->is_watching || !sequence->is_framed)
        return true;
    mend(gaps, commit);
    if (gaps->broken.size)
        gaps_report_passed(sequence->context, record, buffer_slice(&gaps->broken));
    gaps->broken.size = 0;
    if (sequence->is_open && !ends_another(sequence, commit))
        return true;
    enum interrupted interrupted = INTERRUPTED_NONE;
    if (sequence->is_open)
        interrupted = gaps->is_named_by_position ? INTERRUPTED_BY_POSITION : INTERRUPTED_BY_ID;
    return gaps_report_headless(sequence->context, record, name_of(commit), interrupted, error);
}

void gaps_finish(struct sequence *sequence, bool is_saved)
{
    struct gaps *gaps = &sequence->gaps;
    struct slice broken = buffer_slice(&gaps->broken);
    bool is_being_resent =
        sequence->is_open && slice_equal(broken, buffer_slice(&sequence->transaction));
    if (broken.size && !is_being_resent && !sequence->has_stopped)
        context_warn(sequence->context,
                     "the transaction %s broke off and has not been sent again, so none of it was "
                     "applied; " CONSEQUENCE,
                     phrase_quoted(broken).text);
    if (gaps->is_watching && gaps->has_bare_rows && is_saved && !sequence->context->is_resumed)
        gaps_report_bare_rows(sequence->context);
}
