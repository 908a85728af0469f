/* Whether a change is new to a row. The stamps settle most of it (ops/cdc/stamp.h). Where they
 * cannot, this asks the old row and the order of the log, and raises a doubt if those cannot tell
 * either.
 */
#include "ops/cdc/edit.h"

#include "base/hash.h"

/* Two machines' clocks are taken to agree within this. */
#define MOST_SKEW HOUR

/* Few snapshots take longer. */
#define USUAL_SNAPSHOT (10 * MINUTE)

/* A statement may wait this long for a lock, and MySQL gives its change the time that it began. */
#define MOST_WAIT MINUTE

static struct slice stamps_of(const struct keyed_row *row)
{
    return row ? keyed_row_contents(row).version : SLICE("");
}

static struct stamp message_stamp(const struct edit *edit)
{
    return stamp_of_message(&edit->change->message, edit->stamp.print);
}

/* A change with no position is placed by its message, if it has one. */
static struct stamp placing_stamp(const struct edit *edit)
{
    bool by_message = !stamp_is_placed(&edit->stamp) && edit->change->message.topic;
    return by_message ? message_stamp(edit) : edit->stamp;
}

static bool is_far_before(int64_t time, int64_t other, int64_t margin)
{
    return time < other && (uint64_t)other - (uint64_t)time > (uint64_t)margin;
}

enum fit {
    FIT_NO,
    FIT_UNKNOWN,
    FIT_YES
};

/* Whether the row is as the change says that it found it. */
static enum fit fit_of(struct edit *edit, const struct keyed_row *row, unsigned role)
{
    const struct change *change = edit->change;
    if (role & STAMP_INSERTS)
        return row->live ? FIT_NO : FIT_YES;
    if (change->flags & (CHANGE_SNAPSHOT | CHANGE_HAS_PLACEHOLDERS))
        return FIT_UNKNOWN;
    if (!row->live)
        return change->flags & CHANGE_NO_OLD_ROWS ? FIT_UNKNOWN : FIT_NO;
    if (!change->before.data)
        return FIT_UNKNOWN;
    struct record current = keyed_row_contents(row).record;
    return matcher_compare(&edit->replica->matcher, &change->before, &current) ? FIT_YES : FIT_NO;
}

/* The change before this one */

bool replay_shares_place(const struct edit *edit)
{
    struct slice stamps = buffer_slice(&edit->replica->new_stamps);
    struct stamp stamp;
    return edit->replica->previous.was_applied && stamp_take(&stamps, &stamp) &&
           stamp_same_place(&stamp, &edit->stamp);
}

bool replay_continues_run(const struct edit *edit)
{
    const struct previous_change *previous = &edit->replica->previous;
    uint64_t line = record_line(edit->delivery->record);
    bool goes_on =
        line > previous->line || (line == previous->line && !edit->delivery->opens_record);
    return previous->is_of_this_run && previous->transaction == edit->delivery->transaction &&
           goes_on && replay_shares_place(edit);
}

/* Ties: changes to one key at one place. Each is remembered by its place, its print and the key. */

static uint64_t place_of(const struct stamp *stamp)
{
    return hash_checksum(stamp_place(stamp)) ^ (stamp->flags & STAMP_NUMBERED ? stamp->commit : 0);
}

static struct map_key tie_key(struct replica *replica, struct slice key, const struct stamp *stamp)
{
    struct buffer *text = &replica->text;
    text->size = 0;
    bytes_put_number(text, place_of(stamp), sizeof(uint64_t));
    bytes_put_number(text, stamp->print, sizeof(uint32_t));
    buffer_add(text, key);
    return map_key_of(buffer_slice(text));
}

static void remember_ties(struct replica *replica, struct slice key, struct slice list,
                          const struct stamp *stamp)
{
    for (struct stamp held; stamp_take(&list, &held);) {
        if (!stamp_same_place(&held, stamp))
            continue;
        struct map_key tie = tie_key(replica, key, &held);
        keyed_table_row(&replica->ties, &tie, 0);
    }
}

bool replay_keeps_tie(void *context, struct keyed_row *tie)
{
    struct replica *replica = context;
    if (tie->key_size < TIE_HEAD)
        return false;
    struct map_key key = map_key_of(slice_from(keyed_row_key(tie), TIE_HEAD));
    struct slice list = stamps_of(keyed_table_find(&replica->upsert.table, &key));
    for (struct stamp held; stamp_take(&list, &held);)
        if (place_of(&held) == load_word(keyed_row_key(tie).data))
            return true;
    return false;
}

/* Judging */

static void doubt_skipping(struct edit *edit)
{
    doubts_raise(edit->replica->doubts,
                 "this change was skipped as a replay, but only its position says so, and a new "
                 "change after a failover would look the same; have the log include its commit "
                 "times (state from etide 0.1 has none), or start again from a snapshot");
}

/* The same change twice at one place is a replay, unless the row went there and back. */
static bool repeat_is_new(struct edit *edit, const struct keyed_row *row, unsigned role)
{
    if (!replay_shares_place(edit) || fit_of(edit, row, role) == FIT_NO)
        return false;
    bool applies = replay_continues_run(edit);
    doubts_raise(edit->replica->doubts,
                 "the same change came before at this position, and the log cannot tell a replay "
                 "from a transaction that made it twice; it was %s. Debezium's "
                 "provide.transaction.metadata and Maxwell's output_xoffset settle that",
                 applies ? "applied" : "skipped");
    return applies;
}

static bool tie_is_new(struct edit *edit, const struct keyed_row *row, const struct stamp *stamp,
                       const struct stamp *held)
{
    unsigned role = stamp->flags & (STAMP_INSERTS | STAMP_DELETES);
    /* A stamp from state of format 1 has no print. A delete came before an insert there. */
    if (!held->print) {
        bool follows_delete = held->flags & STAMP_DELETES && !(role & STAMP_DELETES);
        if (!follows_delete && !(stamp->flags & (STAMP_INTERLEAVES | STAMP_SNAPSHOT)))
            doubt_skipping(edit);
        return follows_delete;
    }
    struct map_key tie = tie_key(edit->replica, keyed_row_key(row), stamp);
    if (keyed_table_find(&edit->replica->ties, &tie))
        return repeat_is_new(edit, row, role);
    /* The halves of a change of primary key go to two partitions, and may swap on the way. */
    bool is_first_half =
        role & STAMP_DELETES && held->flags & STAMP_INSERTS && fit_of(edit, row, role) == FIT_NO;
    return !is_first_half;
}

/* A lower position with a later time follows a restore. But a snapshot's rows have the time when
 * they were read, so one that merely comes after newer changes looks like that too. */
static bool going_back_is_new(struct edit *edit)
{
    struct replica *replica = edit->replica;
    bool follows_restore = replica->snapshots.follows_restore && snapshots_is_of_newest(edit);
    if (edit->stamp.flags & STAMP_SNAPSHOT && !follows_restore &&
        edit->stamp.time <= replica->newest_time)
        return false;
    replica->went_back = true;
    doubts_raise(replica->doubts,
                 "the log's positions go back here while its times go on, as after a failover or "
                 "a restore, and this change was applied; the table keeps any changes that the "
                 "database lost then, until a new snapshot with --resnapshot replace");
    return true;
}

/* A transaction that overlapped the snapshot found the row as the snapshot has it. A delete's old
 * row cannot show that, since Debezium fills the columns outside the key with zeros. */
static bool overlap_is_new(struct edit *edit, const struct keyed_row *row,
                           const struct stamp *stamp, const struct stamp *snapshot)
{
    enum fit fit = stamp->flags & STAMP_DELETES ? FIT_UNKNOWN : fit_of(edit, row, stamp->flags);
    bool is_far = is_far_before(stamp->time, snapshot->time, USUAL_SNAPSHOT);
    bool is_doubtful = fit == FIT_NO ? !is_far : is_far; /* The row and the time disagree. */
    if (is_doubtful)
        doubts_raise(edit->replica->doubts,
                     "this change is earlier than the snapshot of its row, and the log does not "
                     "show whether the snapshot has it already; it was %s. Check the order of the "
                     "files",
                     fit == FIT_NO ? "skipped" : "applied");
    return fit != FIT_NO;
}

/* It is earlier than a stamp whose position says nothing about it. */
static bool earlier_is_new(struct edit *edit, const struct keyed_row *row,
                           const struct stamp *stamp, const struct stamp *held)
{
    if (held->flags & STAMP_SNAPSHOT && stamp->flags & STAMP_INTERLEAVES)
        return overlap_is_new(edit, row, stamp, held);
    if (held->flags & STAMP_SNAPSHOT && (!held->server || held->server == stamp->server))
        return true; /* A snapshot's time is when the row was read, long after its position. */
    if (is_far_before(stamp->time, held->time, MOST_SKEW))
        return false;
    enum fit fit = fit_of(edit, row, stamp->flags);
    if (fit != FIT_YES || is_far_before(stamp->time, held->time, MOST_WAIT))
        doubts_raise(edit->replica->doubts,
                     "this change has an earlier time than its row's last, which may have come "
                     "from another server, so their positions do not show their order; it was %s. "
                     "Check the order of the files",
                     fit == FIT_NO ? "skipped" : "applied");
    return fit != FIT_NO;
}

static bool message_is_new(const struct edit *edit, const struct keyed_row *row)
{
    struct stamp message = message_stamp(edit);
    enum verdict verdict = stamps_judge(stamps_of(row), &message).verdict;
    return verdict == VERDICT_NEW || verdict == VERDICT_TIE;
}

/* A tombstone has no position, so one that a connector sends again deletes a newer row. That row's
 * own change is then sent again too, and brings it back. */
static bool undoes_tombstone(const struct edit *edit, const struct keyed_row *row,
                             const struct stamp *held)
{
    if (row->live || !edit->change->message.topic || held->flags & (STAMP_DELETES | STAMP_MESSAGE))
        return false;
    struct slice list = stamps_of(row);
    for (struct stamp newest; stamp_take(&list, &newest);)
        if (newest.position.size)
            return stamp_same_place(&newest, held) && message_is_new(edit, row);
    return false;
}

/* With no positions, changes apply as they come, and only a time that goes back shows a replay. */
static void doubt_unplaced(struct edit *edit, const struct keyed_row *row, unsigned role)
{
    struct stamp newest;
    int64_t time = edit->stamp.time;
    if (time == TIME_MIN || !stamps_newest(stamps_of(row), false, &newest) || time >= newest.time ||
        (newest.flags | edit->stamp.flags) & STAMP_SNAPSHOT)
        return;
    if (is_far_before(time, newest.time, MOST_WAIT) || fit_of(edit, row, role) != FIT_YES)
        doubts_raise(edit->replica->doubts,
                     "this change has an earlier time than its row's last, so it may be a replay, "
                     "but with no position it was applied as it came; have the log include "
                     "positions, or read it on to its end");
}

NEVER_INLINE bool weigh_evidence(struct edit *edit, const struct keyed_row *row, unsigned role)
{
    struct stamp stamp = placing_stamp(edit);
    stamp.flags |= (uint16_t)role;
    struct judgement judgement = stamps_judge(stamps_of(row), &stamp);
    if (UNLIKELY(stamp.flags & STAMP_BY_TIME))
        return judgement.verdict != VERDICT_OLD; /* At an equal time it is another event. */
    switch (judgement.verdict) {
    case VERDICT_OLD:
        if (judgement.is_unproven && !snapshots_is_of_newest(edit))
            doubt_skipping(edit);
        return false;
    case VERDICT_SAME:
        return undoes_tombstone(edit, row, &judgement.held);
    case VERDICT_TIE:
        edit->is_tie = true;
        return tie_is_new(edit, row, &stamp, &judgement.held);
    case VERDICT_RESENT:
        return fit_of(edit, row, role) == FIT_YES; /* It may not all have come the first time. */
    case VERDICT_NEW:
        break;
    }
    if (UNLIKELY(!stamp_is_placed(&edit->stamp))) {
        doubt_unplaced(edit, row, role);
        return true;
    }
    if (UNLIKELY(judgement.goes_back))
        return going_back_is_new(edit);
    return LIKELY(!judgement.is_earlier) || earlier_is_new(edit, row, &stamp, &judgement.held);
}

bool replay_is_new(struct edit *edit, const struct keyed_row *row, unsigned role)
{
    if (!row || !keyed_row_has_version(row) || edit->is_known_new)
        return true;
    if (UNLIKELY(!stamp_succeeds(stamps_of(row), &edit->stamp)))
        return weigh_evidence(edit, row, role);
    edit->succeeded = row;
    return true;
}

bool replay_is_truncated(struct edit *edit)
{
    struct judgement judgement =
        stamps_judge(buffer_slice(&edit->replica->truncates), &edit->stamp);
    if (judgement.verdict == VERDICT_OLD && judgement.is_unproven)
        doubt_skipping(edit);
    if (judgement.verdict == VERDICT_TIE || judgement.verdict == VERDICT_RESENT)
        return !judgement.held.print;
    return judgement.verdict != VERDICT_NEW;
}

bool replay_tombstone_is_new(struct edit *edit, const struct keyed_row *row)
{
    struct stamp last;
    bool follows_delete = stamps_newest(stamps_of(row), true, &last) && last.flags & STAMP_DELETES;
    return !follows_delete && message_is_new(edit, row);
}

/* Recording */

void replay_expect_tombstone(struct edit *edit, struct keyed_row *row)
{
    struct replica *replica = edit->replica;
    if (!edit->change->message.topic || !row->live || !message_is_new(edit, row))
        return;
    struct stamp message = message_stamp(edit);
    message.flags |= STAMP_DELETES;
    stamps_add(&replica->other_stamps, stamps_of(row), &message);
    struct row_contents contents = keyed_row_contents(row);
    contents.version = buffer_slice(&replica->other_stamps);
    contents.notes = arena_copy(&replica->scratch, contents.notes);
    contents.record = edit_copy(replica, contents.record);
    keyed_table_set(&replica->upsert.table, row, &contents);
}

struct slice replay_add_stamps(struct edit *edit, struct map_key key, const struct keyed_row *row,
                               unsigned role)
{
    struct replica *replica = edit->replica;
    struct slice list = stamps_of(row);
    struct stamp stamp = edit->stamp;
    stamp.flags |= (uint16_t)role;
    if (role & STAMP_DELETES && row && row->live)
        stamp.flags |= STAMP_REMOVED_ROW;
    stamp.snapshot = replica->snapshots.count;
    if (UNLIKELY(edit->is_tie)) {
        struct stamp placing = placing_stamp(edit);
        remember_ties(replica, key.bytes, list, &placing);
    }
    replica->new_stamps.size = 0;
    if (UNLIKELY(list.size && row != edit->succeeded))
        stamps_add(&replica->new_stamps, list, &stamp);
    else if (list.size || stamp_is_worth_keeping(&stamp))
        stamp_put(&replica->new_stamps, &stamp);
    edit->succeeded = NULL;
    if (LIKELY(!edit->change || !edit->change->message.topic))
        return buffer_slice(&replica->new_stamps);
    struct stamp message = message_stamp(edit);
    stamps_add(&replica->other_stamps, buffer_slice(&replica->new_stamps), &message);
    return buffer_slice(&replica->other_stamps);
}
