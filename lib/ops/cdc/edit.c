/* Applies a change to a row: finds the old row, completes the new one, and moves it if its key has
 * changed. */
#include "ops/cdc/edit.h"

#include <assert.h>

#include "format/json/write.h"

bool edit_find_key(struct replica *replica, const struct record *record,
                   const struct record *fallback, int slot, struct map_key *key)
{
    struct field_list *fields = &replica->fields;
    fields_clear(fields);
    if (fallback && fallback->data)
        fields_add_record(fields, fallback);
    fields_add_record(fields, record);
    return cdc_key_of_row(fields, replica->key, &replica->keys[slot], &replica->scratch, key);
}

bool edit_lacks_key(struct replica *replica, struct error *error)
{
    for (size_t i = 0;; i++) {
        struct nearest nearest = {.wanted = replica->key.items[i]};
        struct value value = fields_at_path(&replica->fields, nearest.wanted);
        if (!value_is_null(&value))
            continue;
        if (value.type == VALUE_MISSING)
            fields_offer_names(&replica->fields, &nearest);
        return error_data(error, "%.*s: the row has no value for this part of the key%s. Check -k",
                          SLICE_ARGS(nearest.wanted), nearest_advice(&nearest).text);
    }
}

enum replica_result edit_refuse(struct edit *edit, const char *reason)
{
    error_write(edit->error, ERROR_DATA, "%s", reason);
    return REPLICA_BAD;
}

struct record edit_copy(struct replica *replica, struct record record)
{
    record.data = arena_copy(&replica->scratch, record_text(&record)).data;
    return record;
}

/* Writing a row */

/* Of two versions of a key at one time, --scd2 keeps the one with the greater of these. Changes
 * that are not ordered by time have been judged already, so the later one must always win. */
static struct slice rank_for_scd2(const struct stamp *stamp)
{
    if (!stamp)
        return SLICE("");
    return stamp->flags & STAMP_BY_TIME ? stamp->position : SLICE("\xFF");
}

/* `time`, or the latest that the row which has just been written has had. */
static int64_t not_before_newest(struct replica *replica, struct slice key, int64_t time)
{
    if (!replica->rows_have_times)
        return journal_not_before_newest(&replica->journal, key, time);
    uint64_t *newest = keyed_row_payload(replica->upsert.row);
    *newest = MAX(*newest, ordered_bits(time));
    return (int64_t)ordered_bits((int64_t)*newest);
}

bool replica_report(struct replica *replica, const struct report *report, struct error *error)
{
    const struct cdc_config *config = replica->config;
    struct version_times times = report->times;
    /* A database's clock may step back, and its log still says which version is the later. */
    if (report->stamp && journal_has_times(&config->journal) && !config->time &&
        !(report->flags & CHANGE_NO_OLD_ROWS))
        times.valid_from = not_before_newest(replica, report->key.bytes, times.valid_from);
    if (config->journal.scd2) {
        struct upsert_change version = {
            .key = report->key,
            .contents = {.version = rank_for_scd2(report->stamp), .record = report->shown},
            .deletes = report->effect == EFFECT_DELETED};
        journal_keep_version(&replica->journal, &version, times.valid_from, false);
    }
    if (!report->stamp || !journal_streams(&config->journal))
        return true;
    return journal_write_change(&replica->journal, &report->shown, report->effect, times, error);
}

static bool report(struct edit *edit, struct map_key key, struct record shown,
                   enum upsert_effect effect)
{
    const struct prepared_change *prepared = edit->delivery ? edit->delivery->prepared : NULL;
    if (prepared && prepared->shape && shown.data == edit->change->after.data)
        shown.shape = prepared->shape;
    struct report report = {.key = key,
                            .shown = shown,
                            .effect = effect,
                            .times = edit->times,
                            .stamp = edit->change ? &edit->stamp : NULL,
                            .flags = edit->change ? edit->change->flags : 0};
    return replica_report(edit->replica, &report, edit->error);
}

static bool is_unseen(const struct keyed_row *row)
{
    return !row || (!row->live && !keyed_row_has_version(row));
}

/* Whatever takes the changes may have a row that this run has never seen. */
static bool report_unseen_delete(struct edit *edit, struct map_key key)
{
    struct replica *replica = edit->replica;
    const struct cdc_config *config = replica->config;
    if (replica_passes_on(replica))
        return report(edit, key, edit->change->before, EFFECT_DELETED);
    if (journal_streams(&config->journal) && !config->base && !replica->snapshots.count)
        doubts_raise(replica->doubts,
                     "this deletes a row that the state has never had, so no change is written for "
                     "it; start a new state from a snapshot of the table, or from --base FILE");
    return true;
}

/* What storing the new row does to its key. */
static unsigned role_of_new_row(const struct edit *edit, bool moves)
{
    const struct change *change = edit->change;
    bool inserts = change && change->op == CHANGE_INSERT && !(change->flags & CHANGE_SNAPSHOT);
    return inserts || moves ? STAMP_INSERTS : 0;
}

static bool put_as(struct edit *edit, struct map_key key, const struct keyed_row *row,
                   struct row_contents contents, unsigned role)
{
    struct replica *replica = edit->replica;
    struct upsert *upsert = &replica->upsert;
    bool deletes = role & STAMP_DELETES;
    bool deletes_unseen = deletes && edit->change && is_unseen(row);
    contents.version = replay_add_stamps(edit, key, row, role);
    struct upsert_change change = {key, contents, .deletes = deletes, .is_newest = true};
    enum upsert_effect effect = upsert_apply(upsert, &change);
    upsert->row->marked = false;
    if (!deletes && replica->matcher.made)
        matcher_add(&replica->matcher, upsert->row);
    if (UNLIKELY(deletes_unseen))
        return report_unseen_delete(edit, key);
    if (effect <= EFFECT_NONE || !upsert->compares)
        return true;
    return report(edit, key, deletes ? upsert->previous : contents.record, effect);
}

bool edit_put(struct edit *edit, struct map_key key, const struct keyed_row *row,
              const struct record *record, struct slice notes)
{
    struct row_contents contents = {.notes = notes};
    if (record)
        contents.record = *record;
    return put_as(edit, key, row, contents, record ? 0 : STAMP_DELETES);
}

/* Rows that are ordered by time come in any order, and an older one is still a version. */
static enum replica_result pass_over(struct edit *edit, struct map_key key,
                                     const struct record *record)
{
    if (!(edit->change->flags & CHANGE_BY_TIME) || !edit->replica->config->journal.scd2)
        return REPLICA_REPLAYED;
    struct upsert_change version = {
        key, {.version = rank_for_scd2(&edit->stamp)}, .deletes = !record};
    if (record)
        version.contents.record = *record;
    journal_keep_version(&edit->replica->journal, &version, edit->times.valid_from, false);
    return REPLICA_APPLIED;
}

/* Displaced rows
 *
 * A deferred key lets a row move onto another that has yet to move off. That one waits in the
 * row's notes, after the number of the transaction, and the old row tells the two apart. */

static struct record displaced_by(const struct keyed_row *row)
{
    struct slice notes = keyed_row_contents(row).notes;
    return notes.size > sizeof(uint64_t) ? record_of_json(slice_from(notes, sizeof(uint64_t)))
                                         : (struct record){0};
}

static bool displaces_in_this_transaction(const struct edit *edit, const struct keyed_row *row)
{
    struct slice notes = keyed_row_contents(row).notes;
    assert(notes.data);
    return notes.size > sizeof(uint64_t) && edit->delivery->transaction &&
           load_word(notes.data) == edit->delivery->transaction;
}

static void add_as_json(struct replica *replica, struct buffer *out, const struct record *record)
{
    if (!record->shape || !record->shape->delimiter) {
        buffer_add(out, record_text(record));
        return;
    }
    fields_clear(&replica->fields);
    fields_add_record(&replica->fields, record);
    json_write_object(out, replica->fields.items, replica->fields.count);
}

static struct slice notes_for(struct edit *edit, const struct record *displaced)
{
    struct replica *replica = edit->replica;
    replica->notes.size = 0;
    bytes_put_number(&replica->notes, edit->delivery->transaction, sizeof(uint64_t));
    add_as_json(replica, &replica->notes, displaced);
    return buffer_slice(&replica->notes);
}

static bool means_displaced(struct edit *edit, const struct keyed_row *row)
{
    struct matcher *matcher = &edit->replica->matcher;
    struct record displaced = displaced_by(row), current = keyed_row_contents(row).record;
    const struct record *old = &edit->change->before;
    return displaced.data && old->data && matcher_compare(matcher, old, &displaced) &&
           !matcher_compare(matcher, old, &current);
}

/* Removing and storing */

void replica_keep_deleted(struct replica *replica, const struct record *record,
                          struct slice position)
{
    replica->deleted.size = replica->deleted_at.size = 0;
    if (!position.size)
        return;
    buffer_add(&replica->deleted, record_text(record));
    buffer_add(&replica->deleted_at, position);
    replica->deleted_shape = record->shape && record->shape->delimiter ? record->shape : NULL;
}

void replica_spell_deleted(struct replica *replica)
{
    if (!replica->deleted_shape || !replica->deleted_at.size)
        return;
    struct buffer cells = replica->deleted;
    struct record row = record_of_json(buffer_slice(&cells));
    row.shape = replica->deleted_shape;
    replica->deleted = (struct buffer){0};
    replica->deleted_shape = NULL;
    add_as_json(replica, &replica->deleted, &row);
    buffer_release(&cells);
}

static bool remove_row(struct edit *edit, const struct keyed_row *row)
{
    struct replica *replica = edit->replica;
    if (!row->live)
        return edit_put(edit, keyed_row_map_key(row), row, NULL, SLICE(""));
    struct row_contents contents = keyed_row_contents(row);
    if (contents.notes.size) {
        bool stays = means_displaced(edit, row);
        struct record left = edit_copy(replica, stays ? contents.record : displaced_by(row));
        if (stays || displaces_in_this_transaction(edit, row))
            return edit_put(edit, keyed_row_map_key(row), row, &left, SLICE(""));
    }
    replica_keep_deleted(replica, &contents.record, edit->stamp.position);
    return edit_put(edit, keyed_row_map_key(row), row, NULL, SLICE(""));
}

enum replica_result edit_remove(struct edit *edit, const struct keyed_row *row)
{
    return remove_row(edit, row) ? REPLICA_APPLIED : REPLICA_FAILED;
}

/* The stored row that a change builds on. Debezium sends a change of key as a delete and then an
 * insert at one position. */
static struct record known_row(struct edit *edit, const struct keyed_row *row)
{
    struct replica *replica = edit->replica;
    if (row && row->live)
        return means_displaced(edit, row) ? displaced_by(row) : keyed_row_contents(row).record;
    replica_spell_deleted(replica);
    bool follows_delete = replica->deleted.size && edit->stamp.position.size &&
                          slice_equal(buffer_slice(&replica->deleted_at), edit->stamp.position);
    if (follows_delete && edit->change->flags & CHANGE_HAS_PLACEHOLDERS)
        return record_of_json(buffer_slice(&replica->deleted));
    return (struct record){0};
}

static bool read_time(struct edit *edit, const struct record *row, const char *name, int64_t *time)
{
    struct replica *replica = edit->replica;
    const struct time_format *format = &replica->context->inputs[0].time_format;
    if (!name)
        return true;
    fields_clear(&replica->fields);
    fields_add_record(&replica->fields, row);
    struct value value = fields_at_path(&replica->fields, slice_of(name));
    if (value_is_null(&value))
        return error_data(edit->error, "%s: the row has no value for it; check the name", name);
    enum time_result result = time_parse(format, NULL, &value, time);
    if (result == TIME_OK)
        return true;
    time_explain(format, &value, result, edit->error);
    return error_prefix(edit->error, "%s: ", name);
}

/* Makes the new row whole, and takes its times. Failure means a bad record. */
static bool prepare_row(struct edit *edit, const struct keyed_row *stored, struct record *after)
{
    const struct change *change = edit->change;
    const struct cdc_config *config = edit->replica->config;
    bool is_whole =
        !(change->flags & (CHANGE_PARTIAL | CHANGE_HAS_PLACEHOLDERS)) && !change->patch.size;
    if (!is_whole && !edit_complete(edit, known_row(edit, stored), after))
        return false;
    if (LIKELY(!config->time && !config->journal.available_at))
        return true;
    return read_time(edit, after, config->time, &edit->times.valid_from) &&
           read_time(edit, after, config->journal.available_at, &edit->times.available_at);
}

/* What the key's row is to hold, with any row that is displaced there. */
static struct row_contents contents_for(struct edit *edit, const struct keyed_row *row,
                                        struct record after, bool moves_live_row)
{
    struct row_contents contents = {.notes = SLICE(""), .record = after};
    if (!row || !row->live)
        return contents;
    struct record current = keyed_row_contents(row).record;
    if (moves_live_row) {
        contents.notes = notes_for(edit, &current);
    } else if (UNLIKELY(displaces_in_this_transaction(edit, row))) {
        bool updates_displaced = means_displaced(edit, row);
        struct record displaced = updates_displaced ? after : displaced_by(row);
        contents.notes = notes_for(edit, &displaced);
        if (updates_displaced)
            contents.record = edit_copy(edit->replica, current);
    }
    return contents;
}

static void see_new_row(struct edit *edit, const struct keyed_row *row, const struct record *after)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    if (change->flags & CHANGE_WHOLE_SNAPSHOT)
        snapshots_see_row(edit, row);
    if (change->flags & CHANGE_ALL_COLUMNS && !replica->store)
        columns_see(&replica->columns, after, change->flags & CHANGE_PARTIAL);
    if (UNLIKELY(change->flags & CHANGE_NO_TRUNCATES) && change->op == CHANGE_INSERT && row &&
        row->live && !replica->config->base)
        doubts_raise(replica->doubts,
                     "this inserts a key that the table has already, as happens after a TRUNCATE, "
                     "which format 1 of wal2json leaves out; ask it for format-version=2");
}

enum replica_result edit_store(struct edit *edit, struct keyed_row *old, struct map_key key)
{
    struct keyed_row *row = keyed_table_find(&edit->replica->upsert.table, &key);
    struct record after = edit->change->after;
    bool moves = old && old != row;
    unsigned role = role_of_new_row(edit, moves);
    bool leaves_old = moves && replay_is_new(edit, old, STAMP_DELETES);
    if (!replay_is_new(edit, row, role))
        return leaves_old ? edit_remove(edit, old) : pass_over(edit, key, &after);

    if (!prepare_row(edit, old && old->live ? old : row, &after))
        return REPLICA_BAD;
    see_new_row(edit, row, &after);
    struct row_contents contents = contents_for(edit, row, after, moves && old->live);
    if (leaves_old && !remove_row(edit, old))
        return REPLICA_FAILED;
    return put_as(edit, key, row, contents, role) ? REPLICA_APPLIED : REPLICA_FAILED;
}

/* A table with a key */

static bool has_values(const struct field_list *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        if (!value_is_null(&fields->items[i].value))
            return true;
    return false;
}

static enum replica_result delete_keyed(struct edit *edit, struct keyed_row *old, bool was_sought)
{
    struct replica *replica = edit->replica;
    if (old && replay_is_new(edit, old, STAMP_DELETES))
        return edit_remove(edit, old);
    if (old) {
        replay_expect_tombstone(edit, old);
        return pass_over(edit, keyed_row_map_key(old), NULL);
    }
    if (!edit->change->before.data)
        return edit_refuse(
            edit, "this delete has no key and no old row; give the table a replica identity");
    /* Once applied, a delete by other columns finds nothing; that is no fault in a replay. */
    if (was_sought && replica_has_had_rows(replica)) {
        if (edit->delivery->is_framed || replica_passes_on(replica))
            doubts_raise(replica->doubts,
                         "this delete does not name the key, and no row matches its old row, so it "
                         "was skipped; start from a snapshot with --base FILE");
        return REPLICA_REPLAYED;
    }
    edit_lacks_key(replica, edit->error);
    return REPLICA_BAD;
}

static bool find_old_key(struct edit *edit, struct map_key *key)
{
    const struct prepared_change *prepared = edit->delivery->prepared;
    if (!prepared || !prepared->old_key.bytes.data)
        return edit_find_key(edit->replica, &edit->change->before, NULL, 0, key);
    *key = prepared->old_key;
    return true;
}

static bool find_new_key(struct edit *edit, struct map_key *key)
{
    const struct change *change = edit->change;
    const struct prepared_change *prepared = edit->delivery->prepared;
    const struct record *fallback = change->flags & CHANGE_PARTIAL ? &change->before : NULL;
    if (!prepared || !prepared->new_key.bytes.data)
        return edit_find_key(edit->replica, &change->after, fallback, 1, key);
    *key = prepared->new_key;
    return true;
}

enum replica_result edit_keyed(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    struct keyed_table *table = &replica->upsert.table;
    struct keyed_row *old = NULL;
    struct map_key key;
    bool was_sought = false;
    if (change->op != CHANGE_INSERT && change->before.data) {
        if (find_old_key(edit, &key)) {
            /* A key that is deleted before it has been seen may well come back. */
            size_t size = change->after.data ? change->after.size : change->before.size;
            old = upsert_row(&replica->upsert, &key, stamp_size(&edit->stamp) + size);
        } else if (has_values(&replica->fields) && !(change->flags & CHANGE_NO_OLD_ROWS)) {
            old = matcher_find(&replica->matcher, table, &change->before);
            was_sought = true;
        }
    }
    if (change->op == CHANGE_DELETE) {
        if (old && !old->live)
            replica_see_key(replica, keyed_row_key(old), edit->delivery->record);
        return delete_keyed(edit, old, was_sought);
    }
    if (change->given_key.bytes.data && !replica->config->split)
        return edit_store(edit, old, change->given_key);
    if (!find_new_key(edit, &key)) {
        edit_lacks_key(replica, edit->error);
        return REPLICA_BAD;
    }
    replica_see_key(replica, key.bytes, edit->delivery->record);
    return edit_store(edit, old, key);
}
