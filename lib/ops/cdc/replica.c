/* A replica's life, and the way of each kind of change into it. */
#include "ops/cdc/edit.h"

#include "base/hash.h"
#include "value/order.h"

struct replica *replica_open(struct context *context, const struct cdc_config *config,
                             const struct journal *journal, struct doubts *doubts)
{
    struct replica *replica = memory_alloc(sizeof *replica);
    *replica = (struct replica){
        .context = context,
        .config = config,
        .doubts = doubts,
        .database = SLICE(""),
        .schema = SLICE(""),
        .table = SLICE(""),
        .base = {.workspace = &context->workspace, .is_read_whole = true},
        .upsert = {.engine = MERGE_LAST,
                   .compares = journal_reports(&config->journal),
                   .pair.nulls = context->settings->dialect.nulls,
                   .table = {.workspace = &context->workspace,
                             .is_read_whole = !journal_streams(&config->journal)}},
        .journal = *journal,
        .ties = {.workspace = &context->workspace,
                 .payload_context = replica,
                 .is_worth_saving = replay_keeps_tie},
        .newest_time = TIME_MIN,
    };
    replica->rows_have_times = journal_has_times(&config->journal) && !context_has_state(context);
    if (replica->rows_have_times)
        replica->upsert.table.payload_size = sizeof(uint64_t);
    return replica;
}

void replica_close(struct replica *replica)
{
    struct buffer *buffers[] = {&replica->truncates,
                                &replica->snapshots.first_stamp,
                                &replica->deleted,
                                &replica->deleted_at,
                                &replica->keys[0],
                                &replica->keys[1],
                                &replica->new_stamps,
                                &replica->other_stamps,
                                &replica->text,
                                &replica->notes,
                                NULL};
    for (size_t i = 0; buffers[i]; i++)
        buffer_release(buffers[i]);
    keyed_table_release(&replica->base);
    keyed_table_release(&replica->ties);
    upsert_release(&replica->upsert);
    journal_release(&replica->journal);
    matcher_release(&replica->matcher);
    columns_release(&replica->columns);
    fields_release(&replica->fields);
    record_pair_release(&replica->pair);
    arena_release(&replica->arena);
    arena_release(&replica->scratch);
    memory_free(replica);
}

void replica_name(struct replica *replica, struct slice schema, struct slice table)
{
    replica->schema = arena_copy(&replica->arena, schema);
    replica->table = arena_copy(&replica->arena, table);
    replica->is_named = true;
}

struct map_key replica_next_number(struct replica *replica)
{
    replica->keys[1].size = 0;
    order_add_time(&replica->keys[1], (int64_t)++replica->last_number);
    return map_key_of(buffer_slice(&replica->keys[1]));
}

void replica_see_key(struct replica *replica, struct slice key, const struct record *record)
{
    key_spellings_name_fields(replica->context, replica->key);
    key_spellings_see_key(replica->context, key, replica->key.count, record);
}

void replica_add_base(struct replica *replica, const struct record *record)
{
    struct map_key key = replica_next_number(replica);
    struct keyed_row *row = keyed_table_row(&replica->base, &key, record->size);
    keyed_table_set(&replica->base, row, &(struct row_contents){.record = *record});
    row->live = true;
}

bool replica_choose_key(struct replica *replica, struct text_list named, struct error *error)
{
    struct text_list key = cdc_choose_key(replica->config, named);
    for (size_t i = 0; i < key.count; i++)
        arena_append(&replica->arena, &replica->key, arena_copy(&replica->arena, key.items[i]));
    replica->has_chosen_key = true;

    struct edit edit = {.replica = replica,
                        .stamp = {.position = SLICE(""), .time = TIME_MIN},
                        .times = {TIME_MIN, TIME_MIN},
                        .error = error};
    struct keyed_cursor cursor = {.table = &replica->base};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct record record = keyed_row_contents(row).record;
        struct map_key row_key = keyed_row_map_key(row);
        arena_reset(&replica->scratch);
        if (key.count && !edit_find_key(replica, &record, NULL, 0, &row_key)) {
            edit_lacks_key(replica, error);
            return error_prefix(error, "--base: ");
        }
        if (key.count)
            replica_see_key(replica, row_key.bytes, NULL);
        edit_put(&edit, row_key, NULL, &record, SLICE(""));
    }
    keyed_table_release(&replica->base);
    return true;
}

/* Changes */

static enum replica_result truncate_table(struct edit *edit)
{
    struct replica *replica = edit->replica;
    if (replica_passes_on(replica))
        doubts_raise(replica->doubts,
                     "this truncates the table, but with no --state or --base, only the rows that "
                     "this run has seen can be written as deletes");
    keyed_table_release(&replica->base);
    if (replica->store && edit->is_known_new)
        replica->store->is_emptied = true;
    else if (!replica_fetch_all(replica, edit->error))
        return REPLICA_FAILED;
    struct keyed_cursor cursor = {.table = &replica->upsert.table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));) {
        arena_reset(&replica->scratch);
        if (row->live && replay_is_new(edit, row, STAMP_DELETES) &&
            !edit_put(edit, keyed_row_map_key(row), row, NULL, SLICE("")))
            return REPLICA_FAILED;
    }
    if (stamp_is_placed(&edit->stamp)) {
        stamps_add(&replica->new_stamps, buffer_slice(&replica->truncates), &edit->stamp);
        replica->truncates.size = 0;
        buffer_add(&replica->truncates, buffer_slice(&replica->new_stamps));
    }
    return REPLICA_APPLIED;
}

/* A tombstone mostly follows the delete that it stands for. But the flattened form may have nothing
 * else, and Kafka's compaction removes the delete and keeps the tombstone. */
static enum replica_result apply_tombstone(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    struct map_key key;
    bool has_key = replica->key.count && change->before.data &&
                   edit_find_key(replica, &change->before, NULL, 0, &key);
    const struct keyed_row *row = has_key ? keyed_table_find(&replica->upsert.table, &key) : NULL;
    /* A key that was only guessed counts if some row has had it. */
    if (!has_key || (!row && change->flags & CHANGE_GUESSED_KEY)) {
        if (!(change->flags & CHANGE_SOLE_DELETE))
            return REPLICA_NO_CHANGE;
        return edit_refuse(edit, "this tombstone is a delete, but Kafka's key is not JSON with the "
                                 "columns of -k; have kcat decode the keys, or have the "
                                 "transformation rewrite deletes");
    }
    bool deletes =
        row ? row->live && replay_tombstone_is_new(edit, row) : replica_passes_on(replica);
    if (!deletes)
        return REPLICA_NO_CHANGE;
    return edit_put(edit, key, row, NULL, SLICE("")) ? REPLICA_APPLIED : REPLICA_FAILED;
}

static enum replica_result apply_to_row(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    if (change->op != CHANGE_DELETE && !change->after.data)
        return edit_refuse(edit, "this change has no new row; correct it");
    if (LIKELY(replica->key.count)) {
        bool is_unplaced = change->flags & CHANGE_SNAPSHOT && !stamp_is_placed(&edit->stamp);
        return is_unplaced && change->after.data ? edit_unplaced(edit) : edit_keyed(edit);
    }
    if (!(change->flags & CHANGE_NO_OLD_ROWS))
        return edit_keyless(edit);
    error_write(edit->error, ERROR_USAGE,
                "this log names neither a key nor an old row; name the key with -k A,B");
    return REPLICA_FAILED;
}

/* A truncate and a tombstone do not name the key, which a later change may. */
static bool needs_key(const struct replica *replica, const struct change *change)
{
    if (change->op == CHANGE_TRUNCATE)
        return replica->base.count && journal_streams(&replica->config->journal);
    return change->op != CHANGE_TOMBSTONE || change->key.count || replica->config->keys.count;
}

static enum replica_result apply(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    if (UNLIKELY(replica->truncates.size) && replay_is_truncated(edit))
        return REPLICA_REPLAYED;
    if (UNLIKELY(!replica->has_chosen_key) && needs_key(replica, change) &&
        !replica_choose_key(replica, change->key, edit->error))
        return REPLICA_FAILED;
    if (replica->scratch.used)
        arena_reset(&replica->scratch);
    if (UNLIKELY(change->op == CHANGE_TRUNCATE))
        return truncate_table(edit);
    if (UNLIKELY(change->op == CHANGE_TOMBSTONE))
        return apply_tombstone(edit);
    return apply_to_row(edit);
}

static void see_names(struct replica *replica, const struct change *change)
{
    if (change->message.topic && change->op != CHANGE_TOMBSTONE)
        replica->topic = change->message.topic;
    if (!change->connector || change->connector == replica->connector)
        return;
    if (replica->connector)
        doubts_raise(replica->doubts,
                     "the table's changes come from another connector here; if that reads another "
                     "database, rows with equal keys replace each other, so pick one with --where "
                     "on source.name");
    replica->connector = change->connector;
}

enum replica_result replica_apply(struct replica *replica, const struct delivery *delivery,
                                  struct error *error)
{
    const struct change *change = delivery->change;
    if (UNLIKELY(change->op == CHANGE_SNAPSHOT_END))
        return snapshots_end(replica, error) ? REPLICA_NO_CHANGE : REPLICA_FAILED;
    if (UNLIKELY(change->op == CHANGE_DROP)) {
        doubts_raise(replica->doubts, "the table was dropped or renamed here, and its rows are "
                                      "kept; if another takes its name, start a new state");
        return REPLICA_NO_CHANGE;
    }
    int64_t time = change_time(change);
    struct edit edit = {.replica = replica,
                        .change = change,
                        .delivery = delivery,
                        .is_known_new = delivery->is_framed,
                        .times = {time, MAX(change->seen, time)},
                        .error = error};
    stamp_of_change(&edit.stamp, change, delivery->position, delivery->is_framed);
    replica->went_back = false;
    see_names(replica, change);
    if (UNLIKELY(replica->snapshots.is_open) && !(change->flags & CHANGE_WHOLE_SNAPSHOT) &&
        snapshots_is_over_at(&edit) && !snapshots_end(replica, error))
        return REPLICA_FAILED;

    enum replica_result result = apply(&edit);
    if (result == REPLICA_APPLIED)
        replica_note_applied(replica, &edit.stamp, delivery->record, delivery->transaction);
    else if (result != REPLICA_NO_CHANGE)
        replica->previous.was_applied = false;
    if (UNLIKELY(change->flags & CHANGE_LAST_OF_SNAPSHOT) && result == REPLICA_APPLIED &&
        !snapshots_see_last_row(replica, error))
        return REPLICA_FAILED;
    return result;
}

/* The end of input */

bool replica_settle(struct replica *replica, struct slice name, bool is_saved, struct error *error)
{
    if (!snapshots_settle(replica, name, is_saved, error))
        return false;
    replica_spell_deleted(replica);
    if (!replica->store) /* A store follows the columns itself. */
        columns_check(&replica->columns, &replica->upsert.table, replica->context, name);
    return true;
}

bool replica_finish(struct replica *replica, struct error *error)
{
    if (journal_streams(&replica->config->journal))
        return true;
    /* No change has come to show the key, and a later run's may yet. */
    if (!replica->has_chosen_key && !replica->config->journal.scd2)
        return journal_write_rows(&replica->journal, &replica->base, NULL, replica->journal.sink,
                                  error);
    if (!replica->has_chosen_key && !replica_choose_key(replica, (struct text_list){0}, error))
        return false;
    return journal_write_table(&replica->journal, &replica->upsert, replica->journal.sink, error);
}
