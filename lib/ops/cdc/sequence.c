#include "ops/cdc/sequence.h"

#include "io/process/followed.h"

bool position_set(struct position *position, struct slice text)
{
    position->text.size = position->bytes.size = 0;
    buffer_add(&position->text, text);
    return !text.size || position_add(&position->bytes, text);
}

bool sequence_init(struct sequence *sequence, struct context *context, struct tables *tables,
                   const struct cdc_config *config, struct error *error)
{
    *sequence = (struct sequence){.context = context, .tables = tables, .as_of = TIME_MAX};
    struct stats *stats = &sequence->context->stats;

    sequence->newest_time = TIME_MIN;
    sequence->takes_plain =
        !config->as_of && !config->until_position && !config->time && !config->journal.available_at;
    sequence->held.patience = budget_share(&sequence->context->budget, 16);
    sequence->no_change = stats_counter(stats, "no_change", COUNTER_REASON);
    sequence->other_tables = stats_counter(stats, "other_tables", COUNTER_REASON);
    sequence->replayed = stats_counter(stats, "replayed", COUNTER_REASON);
    sequence->after_stop = stats_counter(stats, "after_stop", COUNTER_REASON);
    sequence->unfinished = stats_counter(stats, "unfinished", COUNTER_REASON);
    if (config->as_of &&
        !context_read_time(sequence->context, "--as-of", config->as_of, &sequence->as_of, error))
        return false;
    if (!config->until_position || position_set(&sequence->until, slice_of(config->until_position)))
        return true;
    return error_usage(
        error, "--until-position: %s is not a position, such as 0/16B3748 or mysql-bin.000003:154",
        phrase_quoted(slice_of(config->until_position)).text);
}

void sequence_release(struct sequence *sequence)
{
    memory_free(sequence->borrowed);
    struct buffer *buffers[] = {&sequence->until.text,
                                &sequence->until.bytes,
                                &sequence->reached.text,
                                &sequence->reached.bytes,
                                &sequence->transaction,
                                &sequence->item,
                                &sequence->version,
                                &sequence->stamps,
                                &sequence->commit_stamps,
                                &sequence->gaps.broken,
                                NULL};
    for (size_t i = 0; buffers[i]; i++)
        buffer_release(buffers[i]);
    spool_release(&sequence->held);
    arena_release(&sequence->arena);
}

bool sequence_read_position(struct sequence *sequence, struct slice text, struct error *error)
{
    sequence->version.size = 0;
    struct slice until = buffer_slice(&sequence->until.text);
    if (text.size && until.size && !slice_count(text, ':') != !slice_count(until, ':'))
        return error_data(error,
                          "--until-position %s is not of the same kind as this log's, such as %s",
                          phrase_quoted(until).text, phrase_quoted(text).text);
    if (text.size && !position_add(&sequence->version, text))
        return error_data(error, "%s is not a position in a log", phrase_quoted(text).text);
    if (!text.size && sequence->until.bytes.size)
        return error_data(error,
                          "--until-position needs a log with positions, and this change has none");
    return true;
}

/* A shorter position stands for all that begin with it. */
inline bool sequence_is_past_until(const struct sequence *sequence)
{
    struct slice until = buffer_slice(&sequence->until.bytes);
    if (!until.size)
        return false;
    struct slice start = buffer_slice(&sequence->version);
    start.size = MIN(start.size, until.size);
    return slice_compare(start, until) > 0;
}

void sequence_reach(struct sequence *sequence, struct slice text, struct slice bytes, int64_t time)
{
    struct position *reached = &sequence->reached;
    reached->text.size = reached->bytes.size = sequence->reached_text.size = 0;
    buffer_add(&reached->text, text);
    buffer_add(&reached->bytes, bytes);
    sequence->newest_time = MAX(sequence->newest_time, time);
}

/* Whether the log should be resumed from this change. That is so for the greatest position, unless
 * the positions have started over. A key's stamps may have shown that (`went_back`); so does an
 * earlier binlog file with the latest time so far. */
static inline bool is_resume_point(const struct sequence *sequence, unsigned flags, int64_t time,
                                   struct slice bytes, bool went_back)
{
    struct slice reached = buffer_slice(&sequence->reached.bytes);
    if (LIKELY(slice_compare(bytes, reached) > 0) || went_back)
        return true;
    return !(flags & (CHANGE_INTERLEAVES | CHANGE_SNAPSHOT)) && sequence->newest_time != TIME_MIN &&
           time > sequence->newest_time &&
           !slice_equal(position_first_number(bytes), position_first_number(reached));
}

static bool refuse(struct sequence *sequence, const struct logged_change *item, struct error *error)
{
    if (!item->counts) /* A further change of one record is rejected as a record of its own. */
        sequence->context->stats.records++;
    return context_reject(sequence->context, item->record, error);
}

/* Counts what became of a change, and warns of any doubts about it. */
static inline bool conclude(struct sequence *sequence, const struct logged_change *item,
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

static inline enum replica_result deliver(struct replica *replica, const struct delivery *delivery,
                                          struct error *error)
{
    if (UNLIKELY(replica->store))
        return replica->store->apply(replica->store, delivery, error);
    return replica_apply(replica, delivery, error);
}

static bool check_has_time(const struct sequence *sequence, int64_t time, struct error *error)
{
    const struct cdc_config *config = sequence->tables->config;
    if (time != TIME_MIN || !(config->as_of || journal_has_times(&config->journal)))
        return true;
    return error_data(error, "%s needs times, and this change has none; have the log include them",
                      config->as_of ? "--as-of" : journal_mode(&config->journal));
}

static inline bool is_prepared_for(const struct prepared_change *prepared,
                                   const struct replica *replica)
{
    if (!prepared || !prepared->names)
        return false;
    return prepared->names == replica->known_names ||
           text_list_equal(prepared->names->key, replica->key);
}

/* The table that the last change went to, if this one is plain and has the same names. */
static inline struct replica *replica_of_plain(const struct sequence *sequence,
                                               const struct prepared_change *change)
{
    const struct tables *tables = sequence->tables;
    struct replica *recent =
        change->is_plain && tables->count ? tables->items[tables->recent] : NULL;
    return recent && change->names == recent->known_names ? recent : NULL;
}

inline enum replica_result sequence_apply_plain(struct sequence *sequence,
                                                const struct plain_delivery *delivery,
                                                struct error *error)
{
    const struct prepared_change *change = delivery->change;
    struct replica *replica = sequence->takes_plain ? replica_of_plain(sequence, change) : NULL;
    enum replica_result result =
        replica ? replica_apply_plain(replica, delivery, error) : REPLICA_DECLINED;
    if (result != REPLICA_APPLIED)
        return result;
    const struct stamp *stamp = &change->stamp;
    sequence->lacks_positions |= !(change->flags & CHANGE_FRAMED) && !stamp_is_placed(stamp);
    if (change->position.size && stamp->position.size &&
        is_resume_point(sequence, change->flags, stamp->time, stamp->position, false)) {
        sequence_reach(sequence, SLICE(""), stamp->position, stamp->time);
        sequence->reached_text = change->position;
    }
    return REPLICA_APPLIED;
}

bool sequence_apply(struct sequence *sequence, const struct logged_change *item,
                    uint64_t transaction, struct error *error)
{
    const struct change *change = item->change;
    struct buffer *version = &sequence->version;
    bool is_framed = transaction && change->flags & CHANGE_FRAMED;
    int64_t time = change_time(change);
    version->size = 0;
    if (!check_has_time(sequence, time, error))
        return refuse(sequence, item, error);
    if (LIKELY(change->position_bytes.size && !sequence->until.text.size && !is_framed))
        buffer_add(version, change->position_bytes);
    else if (!is_framed && !sequence_read_position(sequence, change->position, error))
        return refuse(sequence, item, error);
    if (!is_framed && (time > sequence->as_of || sequence_is_past_until(sequence))) {
        *sequence->after_stop += item->counts;
        return true;
    }

    size_t position_size = version->size;
    position_add_rank(version, change);
    sequence->lacks_positions |=
        !is_framed && !version->size && !(change->flags & (CHANGE_NUMBERED | CHANGE_SNAPSHOT));
    struct replica *replica = tables_find(sequence->tables, change, error);
    if (!replica)
        return record_locate(item->record, error);
    bool is_prepared = is_prepared_for(item->prepared, replica);
    replica->known_names = is_prepared ? item->prepared->names : NULL;
    struct delivery delivery = {.change = change,
                                .prepared = is_prepared ? item->prepared : NULL,
                                .record = item->record,
                                .position = buffer_slice(version),
                                .transaction = transaction,
                                .is_framed = is_framed,
                                .opens_record = item->counts};
    enum replica_result result = deliver(replica, &delivery, error);
    struct slice position = {delivery.position.data, position_size};
    if (position_size && result != REPLICA_REPLAYED &&
        is_resume_point(sequence, change->flags, change->time, position, replica->went_back))
        sequence_reach(sequence, change->position, position, change->time);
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
static bool take_notice(struct sequence *sequence, const struct logged_change *item,
                        struct error *error)
{
    const struct change *change = item->change;
    struct replica *replica = tables_find_kept(sequence->tables, change);
    bool is_tombstone = change->op == CHANGE_TOMBSTONE;
    if (!replica || (is_tombstone && !takes_tombstone(sequence, change)))
        return conclude(sequence, item, REPLICA_NO_CHANGE, error);
    if (is_tombstone && (!check_has_time(sequence, change->seen, error) ||
                         !sequence_read_position(sequence, SLICE(""), error)))
        return refuse(sequence, item, error);
    if (MAX(change->time, change->seen) > sequence->as_of) {
        *sequence->after_stop += item->counts;
        return true;
    }
    struct delivery delivery = {.change = change, .record = item->record, .position = SLICE("")};
    return tables_open_sink(sequence->tables, replica, error) &&
           conclude(sequence, item, deliver(replica, &delivery, error), error);
}

/* What a record's changes have come to so far. */
struct record_outcome {
    bool has_rows, is_picked;
};

static bool take_change(struct sequence *sequence, const struct logged_change *item,
                        struct record_outcome *outcome, struct error *error)
{
    const struct change *change = item->change;
    if (change->op == CHANGE_BEGIN) {
        sequence->is_framed = true;
        transaction_open(sequence, change->transaction, false);
        gaps_begin(sequence, change);
        return true;
    }
    if (change->op == CHANGE_COMMIT)
        return transaction_commit(sequence, item->record, change, error);
    if (change->op > CHANGE_COMMIT) {
        outcome->is_picked = true;
        return take_notice(sequence, item, error);
    }
    outcome->has_rows = true;
    if (!tables_picks(sequence->tables, change))
        return true;
    outcome->is_picked = true;
    return transaction_take_change(sequence, item, error);
}

static void count_record(struct sequence *sequence, struct record_outcome outcome)
{
    if (!outcome.is_picked)
        ++*(outcome.has_rows ? sequence->other_tables : sequence->no_change);
}

bool sequence_take(struct sequence *sequence, const struct record *record,
                   const struct change *changes, size_t count, struct error *error)
{
    struct record_outcome outcome = {0};
    for (size_t i = 0; i < count; i++) {
        struct logged_change item = {&changes[i], record, !outcome.is_picked, NULL};
        if (!take_change(sequence, &item, &outcome, error))
            return false;
    }
    count_record(sequence, outcome);
    return true;
}

/* With REPLICA_DECLINED nothing has been done, and the change needs take_change. */
static inline enum replica_result take_plain(struct sequence *sequence,
                                             const struct logged_change *item, struct error *error)
{
    if (item->prepared->flags & CHANGE_IS_HELD) {
        bool is_held =
            replica_of_plain(sequence, item->prepared) && transaction_hold_plain(sequence, item);
        return is_held ? REPLICA_APPLIED : REPLICA_DECLINED;
    }
    if (sequence->is_open || sequence->has_loose_changes)
        return REPLICA_DECLINED;
    struct plain_delivery delivery = {item->prepared, item->record, 0, TIME_MIN};
    return sequence_apply_plain(sequence, &delivery, error);
}

bool sequence_take_prepared(struct sequence *sequence, const struct record *record,
                            const struct prepared_change *changes, size_t count,
                            struct error *error)
{
    struct record_outcome outcome = {0};
    for (const struct prepared_change *change = changes; change < changes + count; change++) {
        struct logged_change item = {NULL, record, !outcome.is_picked, change};
        enum replica_result result = take_plain(sequence, &item, error);
        if (UNLIKELY(result == REPLICA_FAILED))
            return false;
        outcome.is_picked |= result == REPLICA_APPLIED;
        if (result == REPLICA_DECLINED) {
            struct change room;
            item.change = prepared_original(change, &room);
            if (!take_change(sequence, &item, &outcome, error))
                return false;
        }
        if (change->commits &&
            !transaction_commit_at(sequence, change->position, change->time, error))
            return false;
    }
    count_record(sequence, outcome);
    return true;
}

bool sequence_end_batch(struct sequence *sequence, struct error *error)
{
    buffer_add(&sequence->reached.text, sequence->reached_text);
    sequence->reached_text.size = 0;
    for (size_t i = 0; i < sequence->tables->count; i++)
        columns_keep(&sequence->tables->items[i]->columns);
    return transaction_keep_borrowed(sequence, error);
}

void sequence_finish(struct sequence *sequence, bool is_saved)
{
    *sequence->unfinished += sequence->held_records;
    gaps_finish(sequence, is_saved);
    /* efollow cuts batches anywhere, and the next one has the rest. */
    bool goes_on = is_saved && followed()->job && !followed()->flush;
    if (sequence->held_bytes && !goes_on)
        context_warn(sequence->context, "the last transaction is unfinished, and was not applied%s",
                     is_saved ? "; the next run may finish it or send it again" : "");
    if (sequence->lacks_positions && is_saved)
        context_warn(sequence->context,
                     "this log has no positions, so changes that are sent again cannot "
                     "be told from new ones");
}
