#include "ops/cdc/sequence.h"

#include "store/state_file.h"
#include "value/order.h"

/* A change, and the record to count or blame for it. Of a record's changes only the first counts.
 */
struct item {
    const struct change *change;
    const struct record *record;
    bool counts;
};

/* What an item that was held points at. */
struct held_item {
    struct change change;
    struct record record;
    struct origin origin;
    bool counts;
};

static bool set_position(struct position *position, struct slice text)
{
    position->text.size = position->bytes.size = 0;
    buffer_add(&position->text, text);
    return !text.size || position_add(&position->bytes, text);
}

bool sequence_init(struct sequence *sequence, const struct cdc_config *config, struct error *error)
{
    struct stats *stats = &sequence->context->stats;

    sequence->newest_time = TIME_MIN;
    sequence->held.patience = budget_share(&sequence->context->budget, 16);
    sequence->no_change = stats_counter(stats, "no_change", COUNTER_REASON);
    sequence->other_tables = stats_counter(stats, "other_tables", COUNTER_REASON);
    sequence->replayed = stats_counter(stats, "replayed", COUNTER_REASON);
    sequence->after_stop = stats_counter(stats, "after_stop", COUNTER_REASON);
    sequence->unfinished = stats_counter(stats, "unfinished", COUNTER_REASON);
    if (config->as_of &&
        !context_read_time(sequence->context, "--as-of", config->as_of, &sequence->as_of, error))
        return false;
    return !config->until_position ||
           set_position(&sequence->until, slice_of(config->until_position)) ||
           error_usage(
               error,
               "--until-position: %s is not a position, such as 0/16B3748 or mysql-bin.000003:154",
               phrase_quoted(slice_of(config->until_position)).text);
}

void sequence_release(struct sequence *sequence)
{
    struct buffer *buffers[] = {&sequence->until.text,    &sequence->until.bytes,
                                &sequence->reached.text,  &sequence->reached.bytes,
                                &sequence->transaction,   &sequence->item,
                                &sequence->version,       &sequence->stamps,
                                &sequence->commit_stamps, NULL};
    for (size_t i = 0; buffers[i]; i++)
        buffer_release(buffers[i]);
    spool_release(&sequence->held);
    arena_release(&sequence->arena);
}

/* Leaves the position's bytes in `version`. */
static bool read_position(struct sequence *sequence, struct slice text, struct error *error)
{
    sequence->version.size = 0;
    struct slice until = buffer_slice(&sequence->until.text);
    if (text.size && until.size && !slice_count(text, ':') != !slice_count(until, ':'))
        return error_data(error,
                          "--until-position %s is not of the same kind as this log's, such as %s",
                          phrase_quoted(until).text, phrase_quoted(text).text);
    if (text.size)
        return position_add(&sequence->version, text) ||
               error_data(error, "%s is not a position in a log", phrase_quoted(text).text);
    return !sequence->until.bytes.size ||
           error_data(error,
                      "--until-position needs a log with positions, and this change has none");
}

/* A shorter position stands for all that begin with it. */
static inline bool is_past_until(const struct sequence *sequence)
{
    struct slice until = buffer_slice(&sequence->until.bytes);
    return until.size && slice_compare((struct slice){buffer_slice(&sequence->version).data,
                                                      MIN(sequence->version.size, until.size)},
                                       until) > 0;
}

static void reach(struct sequence *sequence, struct slice text, struct slice bytes, int64_t time)
{
    struct position *reached = &sequence->reached;
    reached->text.size = reached->bytes.size = 0;
    buffer_add(&reached->text, text);
    buffer_add(&reached->bytes, bytes);
    sequence->newest_time = MAX(sequence->newest_time, time);
}

/* The greatest position, unless the positions have started over. A key's stamps may have shown
 * that; so does an earlier binlog file with the latest time so far. */
static bool is_resume_point(const struct sequence *sequence, const struct change *change,
                            struct slice bytes, bool went_back)
{
    struct slice reached = buffer_slice(&sequence->reached.bytes);
    if (LIKELY(slice_compare(bytes, reached) > 0) || went_back)
        return true;
    return !(change->flags & (CHANGE_INTERLEAVES | CHANGE_SNAPSHOT)) &&
           sequence->newest_time != TIME_MIN && change->time > sequence->newest_time &&
           !slice_equal(position_first_number(bytes), position_first_number(reached));
}

static bool refuse(struct sequence *sequence, const struct item *item, struct error *error)
{
    sequence->context->stats.records +=
        !item->counts; /* It stands in the count as a record of its own. */
    return context_reject(sequence->context, item->record, error);
}

/* Counts what became of a change, and warns of any doubts about it. */
static inline bool conclude(struct sequence *sequence, const struct item *item,
                            enum replica_result result, struct error *error)
{
    struct tables *tables = sequence->tables;
    if (UNLIKELY(tables->doubts.placed < tables->doubts.count))
        tables_warn_of_doubts(tables, item->record);
    if (LIKELY(result == REPLICA_APPLIED))
        return true;
    *sequence->replayed += result == REPLICA_REPLAYED && item->counts;
    *sequence->no_change += result == REPLICA_NO_CHANGE && item->counts;
    if (result == REPLICA_BAD)
        return refuse(sequence, item, error);
    return result != REPLICA_FAILED;
}

static bool check_has_time(const struct sequence *sequence, int64_t time, struct error *error)
{
    const struct cdc_config *config = sequence->tables->config;
    if (time != TIME_MIN || !(config->as_of || journal_has_times(&config->journal)))
        return true;
    return error_data(error, "%s needs times, and this change has none; have the log include them",
                      config->as_of ? "--as-of" : journal_mode(&config->journal));
}

static bool apply(struct sequence *sequence, const struct item *item, uint64_t transaction,
                  struct error *error)
{
    const struct change *change = item->change;
    struct buffer *version = &sequence->version;
    bool is_framed = transaction && change->flags & CHANGE_FRAMED;
    int64_t time = change->time != TIME_MIN ? change->time : change->seen;
    version->size = 0;
    if (!check_has_time(sequence, time, error))
        return refuse(sequence, item, error);
    if (LIKELY(change->position_bytes.size && !sequence->until.text.size && !is_framed))
        buffer_add(version, change->position_bytes);
    else if (!is_framed && !read_position(sequence, change->position, error))
        return refuse(sequence, item, error);
    if (!is_framed && (time > sequence->as_of || is_past_until(sequence))) {
        *sequence->after_stop += item->counts;
        return true;
    }

    size_t position_size = version->size;
    if (position_size && change->evidence.step) {
        position_add_number(version, change->evidence.step);
    } else if (!position_size && change->flags & CHANGE_BY_TIME && time != TIME_MIN) {
        order_add_time(version, time);
        buffer_add_byte(version, (char)!(change->flags & CHANGE_SNAPSHOT));
    }
    sequence->lacks_positions |=
        !is_framed && !version->size && !(change->flags & (CHANGE_NUMBERED | CHANGE_SNAPSHOT));
    struct replica *replica = tables_find(sequence->tables, change, error);
    if (!replica)
        return record_locate(item->record, error);
    struct delivery delivery = {.change = change,
                                .record = item->record,
                                .position = buffer_slice(version),
                                .transaction = transaction,
                                .is_framed = is_framed,
                                .opens_record = item->counts};
    enum replica_result result = replica_apply(replica, &delivery, error);
    struct slice position = {delivery.position.data, position_size};
    if (position_size && result != REPLICA_REPLAYED &&
        is_resume_point(sequence, change, position, replica->went_back))
        reach(sequence, change->position, position, change->time);
    return conclude(sequence, item, result, error);
}

/* A tombstone has no place in the log. Where the run stops early, it must not stand in for a delete
 * that comes after the stop. */
static bool takes_tombstone(const struct sequence *sequence, const struct change *change)
{
    const struct cdc_config *config = sequence->tables->config;
    if (change->flags & CHANGE_SOLE_DELETE)
        return true;
    return !config->as_of && !config->until_position &&
           !(journal_has_times(&config->journal) && change->seen == TIME_MIN);
}

/* A change with no row: a tombstone, the end of a snapshot, or a dropped table. */
static bool take_notice(struct sequence *sequence, const struct item *item, struct error *error)
{
    const struct change *change = item->change;
    struct replica *replica = tables_find_kept(sequence->tables, change);
    bool is_tombstone = change->op == CHANGE_TOMBSTONE;
    if (!replica || (is_tombstone && !takes_tombstone(sequence, change)))
        return conclude(sequence, item, REPLICA_NO_CHANGE, error);
    if (is_tombstone && (!check_has_time(sequence, change->seen, error) ||
                         !read_position(sequence, SLICE(""), error)))
        return refuse(sequence, item, error);
    if (MAX(change->time, change->seen) > sequence->as_of) {
        *sequence->after_stop += item->counts;
        return true;
    }
    struct delivery delivery = {.change = change, .record = item->record, .position = SLICE("")};
    return tables_open_sink(sequence->tables, replica, error) &&
           conclude(sequence, item, replica_apply(replica, &delivery, error), error);
}

static bool hold_bytes(struct sequence *sequence, struct slice bytes, struct error *error)
{
    sequence->held_bytes += bytes.size;
    return spool_add(&sequence->held, bytes, error);
}

static bool hold(struct sequence *sequence, const struct item *item, struct error *error)
{
    struct buffer *held = &sequence->item;
    held->size = 0;
    codec_put_count(held, item->counts);
    codec_put_bytes(held, slice_of(item->record->origin->file));
    codec_put_count(held, record_line(item->record));
    codec_put_bytes(held, sequence->context->rejects && item->counts ? record_text(item->record)
                                                                     : SLICE(""));
    change_encode(item->change, held);
    sequence->held_records += item->counts;
    return hold_bytes(sequence, buffer_slice(held), error);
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
    item->record = raw.size ? record_of_json(raw)
                   : item->change.after.data
                       ? item->change.after
                       : record_of_json(item->change.before.data ? record_text(&item->change.before)
                                                                 : SLICE(""));
    item->record.origin = &item->origin;
}

static void close_transaction(struct sequence *sequence, uint64_t *reason)
{
    if (reason)
        *reason += sequence->held_records;
    spool_clear(&sequence->held);
    sequence->held_bytes = sequence->transaction.size = sequence->carried_size =
        sequence->held_records = 0;
    sequence->is_open = sequence->is_headless = sequence->has_loose_changes = false;
}

static void open_transaction(struct sequence *sequence, struct slice transaction, bool headless)
{
    close_transaction(sequence, sequence->unfinished);
    buffer_add(&sequence->transaction, transaction);
    sequence->is_open = true;
    sequence->is_headless = headless;
}

static bool apply_held(struct sequence *sequence, int64_t commit_time, struct error *error)
{
    struct spool_reader reader = {.spool = &sequence->held};
    uint64_t number = ++sequence->commits;
    bool applied = true;
    while (applied && spool_has_more(&reader)) {
        bool carried = reader.offset < sequence->carried_size;
        struct byte_reader bytes = {.damaged = false};
        struct held_item item;
        if (!(applied = spool_read(&reader, &bytes.rest, error)))
            break;
        take_held(sequence, &bytes, STATE_FORMAT, &item);
        if (commit_time != TIME_MIN)
            item.change.time = commit_time;
        applied =
            apply(sequence, &(struct item){&item.change, &item.record, item.counts && !carried},
                  number, error) &&
            budget_relieve(&sequence->context->budget, error);
    }
    spool_reader_release(&reader);
    close_transaction(sequence, NULL);
    return applied;
}

/* A position to stop at may be where a commit starts, or where the log goes on after it. */
static bool stops_before(struct sequence *sequence, const struct change *commit)
{
    struct slice until = buffer_slice(&sequence->until.bytes);
    struct position start = {0};
    bool past = is_past_until(sequence);
    if (past && commit->commit_start.size && set_position(&start, commit->commit_start))
        past = slice_compare(buffer_slice(&start.bytes), until) > 0 ||
               slice_equal(buffer_slice(&sequence->reached.bytes), until);
    buffer_release(&start.text);
    buffer_release(&start.bytes);
    return sequence->has_stopped |= past || commit->time > sequence->as_of;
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
    if (judgement.is_unproven && sequence->held_bytes)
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
    reach(sequence, commit->position, stamp->position, commit->time);
}

static void doubt_empty_transaction(struct sequence *sequence, const struct record *record)
{
    struct tables *tables = sequence->tables;
    if (!tables->count || !(tables->items[0]->upsert.table.count || tables->items[0]->base.count))
        return;
    doubts_raise(&tables->doubts,
                 "this transaction is empty, which is all that format 1 of wal2json shows of a "
                 "TRUNCATE; if there was one, its rows are still here. Ask for format-version=2");
    tables_warn_of_doubts(tables, record);
}

static bool commit(struct sequence *sequence, const struct record *record,
                   const struct change *change, struct error *error)
{
    if (!(change->flags & CHANGE_FRAMED)) { /* Its last row speaks for the whole transaction. */
        bool placed = read_position(sequence, change->position, error);
        if (change->time > sequence->as_of || (placed && is_past_until(sequence)))
            close_transaction(sequence, sequence->after_stop);
        return apply_held(sequence, TIME_MIN, error);
    }
    if (change->flags & CHANGE_NO_TRUNCATES)
        doubt_empty_transaction(sequence, record);
    if (!sequence->held_bytes && !change->position.size && !sequence->has_loose_changes)
        return apply_held(sequence, TIME_MIN, error);
    if (!read_position(sequence, change->position, error))
        return record_locate(record, error);
    struct stamp stamp = stamp_of_commit(sequence, change);
    bool replayed = change->position.size && !sequence->has_loose_changes &&
                    commit_is_replayed(sequence, record, &stamp);
    if (replayed || stops_before(sequence, change)) {
        close_transaction(sequence, replayed ? sequence->replayed : sequence->after_stop);
        return true;
    }
    if (sequence->has_loose_changes || (sequence->is_headless && sequence->held_bytes)) {
        error_write(error, ERROR_DATA,
                    "this commit ends a transaction whose beginning is missing; read the log from "
                    "a begin record, such as the one at --position");
        return record_locate(record, error);
    }
    sequence->lacks_positions |= !change->position.size;
    if (change->position.size)
        remember_commit(sequence, change, &stamp);
    return apply_held(sequence, change->time, error);
}

static bool take_change(struct sequence *sequence, const struct item *item, struct error *error)
{
    const struct change *change = item->change;
    bool awaits = change->flags & CHANGE_AWAITS_COMMIT,
         framed = change->flags & CHANGE_FRAMED && sequence->is_framed;
    bool continues = sequence->is_open &&
                     (!change->transaction.size || !sequence->transaction.size ||
                      slice_equal(change->transaction, buffer_slice(&sequence->transaction)));
    /* Without begin records, the next transaction shows that the last one is over. */
    if (sequence->is_open && !sequence->is_framed && !(awaits && continues) &&
        !apply_held(sequence, TIME_MIN, error))
        return false;
    if (!awaits && !framed) {
        sequence->has_loose_changes = change->flags & CHANGE_FRAMED;
        return apply(sequence, item, 0, error);
    }
    bool opens = change->flags & CHANGE_OPENS;
    if (!continues || (opens && !sequence->awaits_opener)) {
        open_transaction(sequence, change->transaction, framed);
        sequence->awaits_opener = true;
    }
    sequence->awaits_opener &= !opens;
    return hold(sequence, item, error);
}

bool sequence_take(struct sequence *sequence, const struct record *record,
                   const struct change *changes, size_t count, struct error *error)
{
    bool picked = false, has_rows = false;
    for (const struct change *change = changes; change < changes + count; change++) {
        has_rows |= change->op < CHANGE_BEGIN;
        if (change->op == CHANGE_BEGIN) {
            sequence->is_framed = true;
            open_transaction(sequence, change->transaction, false);
        } else if (change->op == CHANGE_COMMIT) {
            if (!commit(sequence, record, change, error))
                return false;
        } else if (change->op > CHANGE_COMMIT) {
            if (!take_notice(sequence, &(struct item){change, record, !picked}, error))
                return false;
            picked = true;
        } else if (tables_picks(sequence->tables, change)) {
            if (!take_change(sequence, &(struct item){change, record, !picked}, error))
                return false;
            picked = true;
        }
    }
    *(has_rows ? sequence->other_tables : sequence->no_change) += !picked;
    return true;
}

void sequence_finish(struct sequence *sequence, bool is_saved)
{
    *sequence->unfinished += sequence->held_records;
    if (sequence->held_bytes)
        context_warn(sequence->context, "the last transaction is unfinished, and was not applied%s",
                     is_saved ? "; the next run may finish it or send it again" : "");
    if (sequence->lacks_positions && is_saved)
        context_warn(sequence->context,
                     "this log has no positions, so changes that are sent again cannot "
                     "be told from new ones");
}

bool sequence_save(const struct sequence *sequence, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    codec_put_bytes(out, buffer_slice(&sequence->reached.text));
    codec_put_count(
        out, (unsigned)sequence->is_framed | (unsigned)sequence->is_open << 1 |
                 (unsigned)sequence->is_headless << 2 | (unsigned)sequence->has_loose_changes << 3 |
                 (unsigned)sequence->has_stopped << 4 | (unsigned)sequence->awaits_opener << 5);
    codec_put_integer(out, sequence->as_of);
    codec_put_count(out, sequence->commits);
    codec_put_bytes(out, buffer_slice(&sequence->transaction));
    codec_put_integer(out, sequence->newest_time);
    codec_put_bytes(out, buffer_slice(&sequence->commit_stamps));
    codec_put_count(out, sequence->held_bytes);
    struct spool_reader reader = {.spool = &sequence->held};
    bool saved = true;
    for (struct slice bytes; saved && spool_has_more(&reader);
         saved = saved && state_drain(state, error))
        if ((saved = spool_read(&reader, &bytes, error)))
            buffer_add(out, bytes);
    spool_reader_release(&reader);
    return saved;
}

bool sequence_load(struct sequence *sequence, struct state *state, struct error *error)
{
    struct byte_reader *reader = state_reader(state);
    reader->damaged |= !set_position(&sequence->reached, codec_take_text(reader));
    uint64_t flags = codec_take_count(reader);
    sequence->is_framed = flags & 1;
    sequence->is_open = flags & 2;
    sequence->is_headless = flags & 4;
    sequence->has_loose_changes = flags & 8;
    sequence->awaits_opener = flags & 32;
    /* Commit times need not rise, so a later transaction must not slip in ahead of one that waits.
     */
    sequence->has_stopped =
        codec_take_integer(reader) == sequence->as_of && flags & 16 && sequence->as_of != TIME_MAX;
    sequence->commits = codec_take_count(reader);
    buffer_add(&sequence->transaction, codec_take_bytes(reader));
    if (state_version(state) > 1) {
        sequence->newest_time = codec_take_integer(reader);
        buffer_add(&sequence->commit_stamps, codec_take_bytes(reader));
    }
    size_t size = codec_take_length(reader), size_after = reader->rest.size - size;
    while (reader->rest.size > size_after && !reader->damaged) {
        struct held_item item;
        take_held(sequence, reader, state_version(state), &item);
        if (!hold(sequence, &(struct item){&item.change, &item.record, item.counts}, error))
            return false;
        state_let_go(state);
    }
    reader->damaged |= reader->rest.size != size_after;
    sequence->held_records = 0; /* They were counted by the run that read them. */
    sequence->carried_size = spool_size(&sequence->held);
    return true;
}
