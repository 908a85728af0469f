/* Holds a transaction's changes until its commit, judges the commit, and saves a transaction that
 * is still open at the end of a run. */
#include "ops/cdc/sequence.h"

/* A held change once it has been read back, with the record that it came from. */
struct held_item {
    struct change change;
    struct record record;
    struct origin origin;
    bool counts;
};

static bool holds_changes(const struct sequence *sequence)
{
    return sequence->held_bytes || sequence->borrowed_count;
}

/* The record itself is held only if it may have to be set aside. */
static struct slice text_to_hold(const struct sequence *sequence, const struct logged_change *item)
{
    return sequence->context->rejects && item->counts ? record_text(item->record) : SLICE("");
}

static struct record record_to_blame(struct slice held_text, const struct change *change)
{
    if (held_text.size)
        return record_of_json(held_text);
    if (change->after.data)
        return change->after;
    return record_of_json(change->before.data ? record_text(&change->before) : SLICE(""));
}

static bool hold_copy(struct sequence *sequence, const struct logged_change *item,
                      struct error *error)
{
    struct buffer *held = &sequence->item;
    held->size = 0;
    codec_put_count(held, item->counts);
    codec_put_bytes(held, slice_of(item->record->origin->file));
    codec_put_count(held, record_line(item->record));
    codec_put_bytes(held, text_to_hold(sequence, item));
    change_encode(item->change, held);
    sequence->held_bytes += held->size;
    return spool_add(&sequence->held, buffer_slice(held), error);
}

bool transaction_keep_borrowed(struct sequence *sequence, struct error *error)
{
    size_t count = sequence->borrowed_count;
    sequence->borrowed_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct logged_change item = sequence->borrowed[i];
        struct change room;
        item.change = prepared_original(item.prepared, &room);
        if (!hold_copy(sequence, &item, error))
            return false;
    }
    return true;
}

/* Most transactions end in the batch in which they begin, and so need no copy. */
static void borrow(struct sequence *sequence, const struct logged_change *item)
{
    sequence->held_records += item->counts;
    ARRAY_RESERVE(sequence->borrowed, sequence->borrowed_capacity, sequence->borrowed_count + 1);
    sequence->borrowed[sequence->borrowed_count++] = (struct logged_change){
        .record = item->record, .counts = item->counts, .prepared = item->prepared};
}

static bool hold(struct sequence *sequence, const struct logged_change *item, struct error *error)
{
    if (item->prepared) {
        borrow(sequence, item);
        return true;
    }
    sequence->held_records += item->counts;
    return transaction_keep_borrowed(sequence, error) && hold_copy(sequence, item, error);
}

static void take_held(struct sequence *sequence, struct byte_reader *reader, uint64_t format,
                      struct held_item *item)
{
    item->counts = codec_take_count(reader);
    arena_reset(&sequence->arena);
    item->origin.file = arena_copy(&sequence->arena, codec_take_bytes(reader)).data;
    item->origin.first_line = codec_take_count(reader);
    struct slice raw = codec_take_bytes(reader);
    item->change = change_decode(reader, format, &sequence->arena);
    item->record = record_to_blame(raw, &item->change);
    item->record.origin = &item->origin;
}

static void close_transaction(struct sequence *sequence, uint64_t *reason)
{
    if (reason)
        *reason += sequence->held_records;
    if (sequence->held_bytes)
        spool_clear(&sequence->held);
    sequence->borrowed_count = 0;
    sequence->held_bytes = sequence->transaction.size = sequence->carried_size =
        sequence->held_records = 0;
    sequence->is_open = sequence->is_headless = sequence->has_loose_changes = false;
}

void transaction_open(struct sequence *sequence, struct slice transaction, bool headless)
{
    gaps_break_off(sequence);
    close_transaction(sequence, sequence->unfinished);
    buffer_add(&sequence->transaction, transaction);
    sequence->is_open = true;
    sequence->is_headless = headless;
}

static bool apply_copies(struct sequence *sequence, int64_t commit_time, struct error *error)
{
    struct spool_reader reader = {.spool = &sequence->held};
    bool applied = true;
    while (applied && spool_has_more(&reader)) {
        bool carried = reader.offset < sequence->carried_size;
        struct byte_reader bytes = {.damaged = false};
        struct held_item item;
        applied = spool_read(&reader, &bytes.rest, error);
        if (!applied)
            break;
        take_held(sequence, &bytes, STATE_FORMAT, &item);
        if (commit_time != TIME_MIN)
            item.change.time = commit_time;
        struct logged_change logged = {
            .change = &item.change, .record = &item.record, .counts = item.counts && !carried};
        applied = sequence_apply(sequence, &logged, sequence->commits, error) &&
                  workspace_relieve(&sequence->context->workspace, error);
    }
    spool_reader_release(&reader);
    return applied;
}

/* It is applied just as its copy would be, so that it does not matter where a batch ends. */
static bool apply_borrowed(struct sequence *sequence, const struct logged_change *item,
                           int64_t commit_time, struct error *error)
{
    struct plain_delivery delivery = {item->prepared, item->record, sequence->commits, commit_time};
    enum replica_result result = sequence_apply_plain(sequence, &delivery, error);
    if (LIKELY(result != REPLICA_DECLINED))
        return result == REPLICA_APPLIED;
    struct change change;
    if (prepared_original(item->prepared, &change) != &change)
        change_copy(&change, item->prepared->change);
    change.transaction = SLICE("");
    if (commit_time != TIME_MIN)
        change.time = commit_time;
    struct record record = record_to_blame(text_to_hold(sequence, item), &change);
    record.origin = item->record->origin;
    record.line = item->record->line;
    struct logged_change logged = {&change, &record, item->counts, item->prepared};
    return sequence_apply(sequence, &logged, sequence->commits, error);
}

static bool apply_held(struct sequence *sequence, int64_t commit_time, struct error *error)
{
    sequence->commits++;
    bool applied = !sequence->held_bytes || apply_copies(sequence, commit_time, error);
    for (size_t i = 0; applied && i < sequence->borrowed_count; i++)
        applied = apply_borrowed(sequence, &sequence->borrowed[i], commit_time, error) &&
                  workspace_relieve(&sequence->context->workspace, error);
    close_transaction(sequence, NULL);
    return applied;
}

/* A position to stop at may be where a commit starts, or where the log goes on after it. */
static bool stops_before(struct sequence *sequence, const struct change *commit)
{
    struct slice until = buffer_slice(&sequence->until.bytes);
    struct position start = {0};
    bool past = sequence_is_past_until(sequence);
    if (past && commit->commit_start.size && position_set(&start, commit->commit_start))
        past = slice_compare(buffer_slice(&start.bytes), until) > 0 ||
               slice_equal(buffer_slice(&sequence->reached.bytes), until);
    buffer_release(&start.text);
    buffer_release(&start.bytes);
    sequence->has_stopped |= past || commit->time > sequence->as_of;
    return sequence->has_stopped;
}

/* The stamp of a commit whose position is in `version`. Transaction IDs mostly grow, so where
 * there are no times, one that is greater than any before it shows that this is no replay. */
static struct stamp stamp_of_commit(const struct sequence *sequence, const struct change *commit)
{
    struct stamp stamp = {.position = buffer_slice(&sequence->version), .time = commit->time};
    if (commit->time == TIME_MIN)
        stamp.commit = position_read_number(commit->transaction);
    else
        stamp.print = (uint32_t)(commit->time / MICROSECOND); /* A restore may reuse a position. */
    return stamp;
}

static bool commit_is_replayed(struct sequence *sequence, const struct record *record,
                               const struct stamp *stamp)
{
    struct tables *tables = sequence->tables;
    struct slice reached = buffer_slice(&sequence->reached.bytes);
    if (!sequence->commit_stamps.size && reached.size)
        stamp_put(&sequence->commit_stamps, &(struct stamp){.position = reached, .time = TIME_MIN});
    struct judgement judgement = stamps_judge(buffer_slice(&sequence->commit_stamps), stamp);
    if (judgement.is_unproven && holds_changes(sequence))
        doubts_raise(&tables->doubts,
                     "this transaction was skipped as a replay, but only its position says so, and "
                     "a new one after a restore would look the same; ask wal2json for "
                     "include-timestamp (state from etide 0.1 has no times)");
    bool goes_back =
        judgement.verdict == VERDICT_NEW && slice_compare(stamp->position, reached) < 0;
    if (goes_back)
        doubts_raise(&tables->doubts,
                     "the log's positions go back here while its commits go on, as after a "
                     "failover or a restore, and this transaction was applied; the table keeps any "
                     "changes that the database lost then, until it starts from a new snapshot");
    tables_warn_of_doubts(tables, record);
    return judgement.verdict != VERDICT_NEW;
}

static void remember_commit(struct sequence *sequence, const struct change *commit,
                            const struct stamp *stamp)
{
    stamps_add(&sequence->stamps, buffer_slice(&sequence->commit_stamps), stamp);
    sequence->commit_stamps.size = 0;
    buffer_add(&sequence->commit_stamps, buffer_slice(&sequence->stamps));
    sequence_reach(sequence, commit->position, stamp->position, commit->time);
}

static void doubt_empty_transaction(struct sequence *sequence, const struct record *record)
{
    struct tables *tables = sequence->tables;
    if (!tables->count || !(replica_has_had_rows(tables->items[0]) || tables->items[0]->base.count))
        return;
    doubts_raise(&tables->doubts,
                 "this transaction is empty, which is all that format 1 of wal2json shows of a "
                 "TRUNCATE; if there was one, its rows are still here. Ask for format-version=2");
    tables_warn_of_doubts(tables, record);
}

bool transaction_commit_at(struct sequence *sequence, struct slice position, int64_t time,
                           struct error *error)
{
    bool is_past_until = sequence->until.text.size &&
                         sequence_read_position(sequence, position, error) &&
                         sequence_is_past_until(sequence);
    if (time > sequence->as_of || is_past_until)
        close_transaction(sequence, sequence->after_stop);
    return apply_held(sequence, TIME_MIN, error);
}

bool transaction_commit(struct sequence *sequence, const struct record *record,
                        const struct change *change, struct error *error)
{
    if (!(change->flags & CHANGE_FRAMED))
        return transaction_commit_at(sequence, change->position, change->time, error);
    if (change->flags & CHANGE_NO_TRUNCATES)
        doubt_empty_transaction(sequence, record);
    if (!holds_changes(sequence) && !change->position.size && !sequence->has_loose_changes)
        return gaps_check_commit(sequence, record, change, error) &&
               apply_held(sequence, TIME_MIN, error);
    if (!sequence_read_position(sequence, change->position, error))
        return record_locate(record, error);
    struct stamp stamp = stamp_of_commit(sequence, change);
    bool replayed = change->position.size && !sequence->has_loose_changes &&
                    commit_is_replayed(sequence, record, &stamp);
    if (replayed || stops_before(sequence, change)) {
        gaps_pass_commit(sequence, change);
        close_transaction(sequence, replayed ? sequence->replayed : sequence->after_stop);
        return true;
    }
    if (sequence->has_loose_changes || (sequence->is_headless && holds_changes(sequence))) {
        error_write(error, ERROR_DATA,
                    "this commit ends a transaction whose beginning is missing; read the log from "
                    "a begin record, such as the one at --position");
        return record_locate(record, error);
    }
    if (!gaps_check_commit(sequence, record, change, error))
        return false;
    sequence->lacks_positions |= !change->position.size;
    if (change->position.size)
        remember_commit(sequence, change, &stamp);
    return apply_held(sequence, change->time, error);
}

static bool continues_open(const struct sequence *sequence, struct slice transaction)
{
    return sequence->is_open && (!transaction.size || !sequence->transaction.size ||
                                 sequence->gaps.is_named_by_position ||
                                 map_same_bytes(transaction, buffer_slice(&sequence->transaction)));
}

/* Without begin records, the next transaction shows that the last one is over. */
static bool ends_open(const struct sequence *sequence, unsigned flags, bool continues)
{
    return sequence->is_open && !sequence->is_framed &&
           !(flags & CHANGE_AWAITS_COMMIT && continues);
}

static bool must_wait(const struct sequence *sequence, unsigned flags)
{
    return flags & CHANGE_AWAITS_COMMIT || (flags & CHANGE_FRAMED && sequence->is_framed);
}

/* For a change that must wait: opens its transaction, unless that is open. */
static void enter(struct sequence *sequence, unsigned flags, struct slice transaction,
                  bool continues)
{
    bool opens = flags & CHANGE_OPENS;
    if (!continues || (opens && !sequence->awaits_opener)) {
        transaction_open(sequence, transaction, flags & CHANGE_FRAMED && sequence->is_framed);
        sequence->awaits_opener = true;
    }
    sequence->awaits_opener &= !opens;
}

bool transaction_take_change(struct sequence *sequence, const struct logged_change *item,
                             struct error *error)
{
    const struct change *change = item->change;
    bool continues = continues_open(sequence, change->transaction);
    if (ends_open(sequence, change->flags, continues) && !apply_held(sequence, TIME_MIN, error))
        return false;
    if (!must_wait(sequence, change->flags)) {
        sequence->has_loose_changes = change->flags & CHANGE_FRAMED;
        sequence->gaps.has_bare_rows |= sequence->has_loose_changes;
        return sequence_apply(sequence, item, 0, error);
    }
    enter(sequence, change->flags, change->transaction, continues);
    return hold(sequence, item, error);
}

bool transaction_hold_plain(struct sequence *sequence, const struct logged_change *item)
{
    const struct prepared_change *change = item->prepared;
    bool continues = continues_open(sequence, change->transaction);
    if (ends_open(sequence, change->flags, continues) || !must_wait(sequence, change->flags))
        return false;
    enter(sequence, change->flags, change->transaction, continues);
    borrow(sequence, item);
    return true;
}

bool transaction_end_open(struct sequence *sequence, struct error *error)
{
    if (!sequence->is_open)
        return true;
    if (!sequence->is_framed)
        return apply_held(sequence, TIME_MIN, error);
    close_transaction(sequence, sequence->unfinished);
    return true;
}

/* State */

/* These numbers are stored. */
enum {
    IS_FRAMED = 1 << 0,
    IS_OPEN = 1 << 1,
    IS_HEADLESS = 1 << 2,
    HAS_LOOSE_CHANGES = 1 << 3,
    HAS_STOPPED = 1 << 4,
    AWAITS_OPENER = 1 << 5,
    IS_NAMED_BY_POSITION = 1 << 6,
    OPEN_IS_REPLAY = 1 << 7
};

static uint64_t flags_of(const struct sequence *sequence)
{
    const struct gaps *gaps = &sequence->gaps;
    uint64_t flags = sequence->is_framed ? IS_FRAMED : 0;
    flags |= sequence->is_open ? IS_OPEN : 0;
    flags |= sequence->is_headless ? IS_HEADLESS : 0;
    flags |= sequence->has_loose_changes ? HAS_LOOSE_CHANGES : 0;
    flags |= sequence->has_stopped ? HAS_STOPPED : 0;
    flags |= sequence->awaits_opener ? AWAITS_OPENER : 0;
    flags |= gaps->is_named_by_position ? IS_NAMED_BY_POSITION : 0;
    flags |= sequence->is_open && gaps->is_replay ? OPEN_IS_REPLAY : 0;
    return flags;
}

void sequence_encode(const struct sequence *sequence, struct buffer *out)
{
    codec_put_bytes(out, buffer_slice(&sequence->reached.text));
    codec_put_count(out, flags_of(sequence));
    codec_put_integer(out, sequence->as_of);
    codec_put_count(out, sequence->commits);
    codec_put_bytes(out, buffer_slice(&sequence->transaction));
    codec_put_integer(out, sequence->newest_time);
    codec_put_bytes(out, buffer_slice(&sequence->commit_stamps));
}

bool sequence_save(const struct sequence *sequence, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    sequence_encode(sequence, out);
    codec_put_count(out, sequence->held_bytes);
    struct spool_reader reader = {.spool = &sequence->held};
    bool saved = true;
    while (saved && spool_has_more(&reader)) {
        struct slice bytes;
        saved = spool_read(&reader, &bytes, error);
        if (!saved)
            break;
        buffer_add(out, bytes);
        saved = state_drain(state, error);
    }
    spool_reader_release(&reader);
    return saved;
}

void sequence_decode(struct sequence *sequence, struct byte_reader *reader, uint64_t format)
{
    reader->damaged |= !position_set(&sequence->reached, codec_take_text(reader));
    uint64_t flags = codec_take_count(reader);
    sequence->is_framed = flags & IS_FRAMED;
    sequence->is_open = flags & IS_OPEN;
    sequence->is_headless = flags & IS_HEADLESS;
    sequence->has_loose_changes = flags & HAS_LOOSE_CHANGES;
    sequence->awaits_opener = flags & AWAITS_OPENER;
    sequence->gaps.is_named_by_position = flags & IS_NAMED_BY_POSITION;
    sequence->gaps.is_replay = flags & OPEN_IS_REPLAY;
    /* A run with the same --as-of stays stopped. Commit times need not rise, so a later transaction
     * could otherwise be applied ahead of the one that the last run stopped at. */
    bool has_same_stop =
        codec_take_integer(reader) == sequence->as_of && sequence->as_of != TIME_MAX;
    sequence->has_stopped = has_same_stop && flags & HAS_STOPPED;
    sequence->commits = codec_take_count(reader);
    buffer_add(&sequence->transaction, codec_take_bytes(reader));
    if (format > 1) {
        sequence->newest_time = codec_take_integer(reader);
        buffer_add(&sequence->commit_stamps, codec_take_bytes(reader));
    }
}

bool sequence_load(struct sequence *sequence, struct state *state, struct error *error)
{
    struct byte_reader *reader = state_reader(state);
    sequence_decode(sequence, reader, state_version(state));
    size_t size = codec_take_length(reader), size_after = reader->rest.size - size;
    while (reader->rest.size > size_after && !reader->damaged) {
        struct held_item item;
        take_held(sequence, reader, state_version(state), &item);
        struct logged_change logged = {
            .change = &item.change, .record = &item.record, .counts = item.counts};
        if (!hold_copy(sequence, &logged, error))
            return false;
        state_let_go(state);
    }
    reader->damaged |= reader->rest.size != size_after;
    sequence->carried_size = spool_size(&sequence->held);
    return true;
}
