/* Applies one change to a replica: finds the old row, completes the new one, and moves it if its
 * key has changed. Every check comes before the first edit, so a bad record changes nothing. */
#include "cdc/log.h"
#include "cdc/replica.h"

#include "format/json/write.h"
#include "value/key.h"

struct edit {
    struct replica *replica;
    const struct change *change;
    struct slice version;
    uint64_t transaction;
    struct version_times times;
    struct error *error;
};

/* False if `record` lacks a part of the key, which `fallback` may supply. */
static bool key_in(struct replica *replica, const struct record *record,
                   const struct record *fallback, int slot, struct map_key *key)
{
    struct field_list *fields = &replica->fields;
    struct value *values = arena_alloc(&replica->scratch, replica->key.count * sizeof *values);
    fields_clear(fields);
    if (fallback && fallback->data)
        fields_add_record(fields, fallback);
    fields_add_record(fields, record);
    for (size_t i = 0; i < replica->key.count; i++) {
        values[i] = fields_at_path(fields, replica->key.items[i]);
        if (value_is_null(&values[i]))
            return false;
    }
    *key = map_key_of(
        key_of_values(values, replica->key.count, &replica->keys[slot], &replica->scratch));
    return true;
}

/* After key_in has failed. */
static bool lacks_key(struct replica *replica, struct error *error)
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

static bool report(struct edit *edit, const struct upsert_change *change, enum upsert_effect effect)
{
    struct replica *replica = edit->replica;
    if (effect <= EFFECT_NONE)
        return true;
    struct version_times times = edit->times;
    /* A database's clock may step back, and its log still says which version is the later. */
    if (edit->change && journal_has_times(&replica->config->journal) && !replica->config->time &&
        !(edit->change->flags & CHANGE_NO_OLD_ROWS))
        times.valid_from =
            journal_not_before_newest(&replica->journal, change->key.bytes, times.valid_from);
    if (replica->config->journal.scd2)
        journal_keep_version(&replica->journal, change, times.valid_from, false);
    if (!edit->change || !journal_streams(&replica->config->journal))
        return true;
    return journal_write_change(&replica->journal,
                                effect == EFFECT_DELETED ? &replica->upsert.previous
                                                         : &change->contents.record,
                                effect, times, edit->error);
}

/* With no record, a delete. A change that has no position leaves the key's as it was. */
static bool put(struct edit *edit, struct map_key key, const struct record *record,
                struct slice notes)
{
    struct upsert *upsert = &edit->replica->upsert;
    struct upsert_change change = {
        key, {edit->version, notes, record ? *record : (struct record){0}}, .deletes = !record};
    const struct keyed_row *row =
        edit->version.size ? NULL : keyed_table_find(&upsert->table, &key);
    if (row)
        change.contents.version =
            arena_copy(&edit->replica->scratch, keyed_row_contents(row).version);
    enum upsert_effect effect = upsert_apply(upsert, &change);
    if (record && edit->replica->matcher.made)
        matcher_add(&edit->replica->matcher, upsert->row);
    return report(edit, &change, effect);
}

bool replica_choose_key(struct replica *replica, struct text_list named, struct error *error)
{
    struct text_list given = replica->config->keys,
                     key = named.count && (!given.count || replica->config->split) ? named : given;
    struct edit edit = {replica, .times = {TIME_MIN, TIME_MIN}, .error = error};
    for (size_t i = 0; i < key.count; i++)
        arena_append(&replica->arena, &replica->key, arena_copy(&replica->arena, key.items[i]));
    replica->has_chosen_key = true;
    struct keyed_cursor cursor = {.table = &replica->base};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct record record = keyed_row_contents(row).record;
        struct map_key row_key = row->key;
        arena_reset(&replica->scratch);
        if (key.count && !key_in(replica, &record, NULL, 0, &row_key))
            return lacks_key(replica, error) || error_prefix(error, "--base: ");
        put(&edit, row_key, &record, SLICE(""));
    }
    keyed_table_release(&replica->base);
    return true;
}

/* An equal position is the same event again; an equal time is another one. */
static bool has_seen(const struct edit *edit, struct slice version)
{
    return edit->version.size &&
           slice_compare(edit->version, version) < (edit->change->flags & CHANGE_BY_TIME ? 0 : 1);
}

static bool is_replayed_for(const struct edit *edit, const struct keyed_row *row)
{
    return row && has_seen(edit, keyed_row_contents(row).version);
}

/* Rows that are ordered by time come in any order, and an older one is still a version. */
static enum replica_result pass_over(struct edit *edit, struct map_key key,
                                     const struct record *record)
{
    struct upsert_change change = {
        key, {edit->version, .record = record ? *record : (struct record){0}}, .deletes = !record};
    if (!(edit->change->flags & CHANGE_BY_TIME) || !edit->replica->config->journal.scd2)
        return REPLICA_REPLAYED;
    journal_keep_version(&edit->replica->journal, &change, edit->times.valid_from, false);
    return REPLICA_APPLIED;
}

static enum replica_result truncate_table(struct edit *edit)
{
    struct replica *replica = edit->replica;
    keyed_table_release(&replica->base);
    struct keyed_cursor cursor = {.table = &replica->upsert.table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));)
        if (row->live && !is_replayed_for(edit, row) && !put(edit, row->key, NULL, SLICE("")))
            return REPLICA_FAILED;
    if (edit->version.size)
        replica->truncated_at.size = 0;
    buffer_add(&replica->truncated_at, edit->version);
    return REPLICA_APPLIED;
}

/* A deferred key lets a row move onto another that has yet to move off. That one waits in the
 * row's notes, after the number of the transaction, and the old row tells the two apart. */
static struct record displaced_by(const struct keyed_row *row)
{
    struct slice notes = keyed_row_contents(row).notes;
    return notes.size > sizeof(uint64_t) ? record_of_json(slice_from(notes, sizeof(uint64_t)))
                                         : (struct record){0};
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
    buffer_add(&replica->notes,
               (struct slice){(const char *)&edit->transaction, sizeof edit->transaction});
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

static struct record copy_of(struct replica *replica, struct record record)
{
    record.data = arena_copy(&replica->scratch, record_text(&record)).data;
    return record;
}

static bool remove_row(struct edit *edit, struct map_key key, const struct keyed_row *row)
{
    struct replica *replica = edit->replica;
    if (!row || !row->live)
        return put(edit, key, NULL, SLICE(""));
    struct row_contents contents = keyed_row_contents(row);
    if (contents.notes.size) {
        bool returns = edit->transaction && load_word(contents.notes.data) == edit->transaction,
             stays = means_displaced(edit, row);
        struct record left = copy_of(replica, stays ? contents.record : displaced_by(row));
        if (stays || returns)
            return put(edit, key, &left, SLICE(""));
    }
    replica->deleted.size = replica->deleted_at.size = 0;
    if (edit->version.size) {
        add_as_json(replica, &replica->deleted, &contents.record);
        buffer_add(&replica->deleted_at,
                   (struct slice){edit->version.data, edit->version.size - 1});
    }
    return put(edit, key, NULL, SLICE(""));
}

/* Fills what `after` leaves unsaid from `known`, keeping the order of the columns there. */
static struct record fill_from(struct edit *edit, struct record after, const struct record *known,
                               bool sets_order)
{
    struct replica *replica = edit->replica;
    struct record_pair *pair = &replica->pair;
    bool partial = edit->change->flags & CHANGE_PARTIAL, known_first = partial && sets_order;
    if (!known->data)
        return after;
    record_pair_load(pair, known_first ? known : &after, known_first ? &after : known);
    struct field *new = known_first ? pair->right.items : pair->left.items,
                 *old = known_first ? pair->left.items : pair->right.items;
    size_t count = 0;
    for (size_t i = 0; i < pair->left.count; i++) {
        bool unsaid = partial
                          ? new[i].value.type == VALUE_MISSING
                          : debezium_is_placeholder(&new[i].value) && !value_is_null(&old[i].value);
        if (unsaid)
            new[i].value = old[i].value;
        if (new[i].value.type != VALUE_MISSING)
            new[count++] = new[i];
    }
    replica->text.size = 0;
    json_write_object(&replica->text, new, count);
    return copy_of(replica, record_of_json(buffer_slice(&replica->text)));
}

static bool complete(struct edit *edit, const struct keyed_row *old, struct record *after)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    struct record known = {0};
    if (!(change->flags & (CHANGE_PARTIAL | CHANGE_HAS_PLACEHOLDERS)))
        return true;
    /* Debezium sends a change of key as a delete and an insert at one position. */
    bool follows_delete = replica->deleted.size && edit->version.size &&
                          slice_equal(buffer_slice(&replica->deleted_at),
                                      (struct slice){edit->version.data, edit->version.size - 1});
    if (old && old->live)
        known = means_displaced(edit, old) ? displaced_by(old) : keyed_row_contents(old).record;
    else if (follows_delete && !(change->flags & CHANGE_PARTIAL))
        known = record_of_json(buffer_slice(&replica->deleted));
    *after = fill_from(edit, fill_from(edit, *after, &change->before, false), &known, true);
    if (change->flags & CHANGE_PARTIAL)
        return true;
    fields_clear(&replica->fields);
    fields_add_record(&replica->fields, after);
    for (const struct field *field = replica->fields.items;
         field < replica->fields.items + replica->fields.count; field++)
        if (debezium_is_placeholder(&field->value))
            return error_data(edit->error,
                              "%.*s: the value is unchanged, but no earlier row has it; start from "
                              "a snapshot with --base FILE",
                              SLICE_ARGS(field->name));
    return true;
}

static bool read_time(struct edit *edit, const struct record *row, const char *name, int64_t *time)
{
    struct replica *replica = edit->replica;
    const struct time_format *format = &replica->job->inputs[0].plan.time_format;
    if (!name)
        return true;
    fields_clear(&replica->fields);
    fields_add_record(&replica->fields, row);
    struct value value = fields_at_path(&replica->fields, slice_of(name));
    enum time_result result = time_parse(format, NULL, &value, time);
    if (value_is_null(&value))
        return error_data(edit->error, "%s: the row has no value for it; check the name", name);
    return result == TIME_OK || time_explain(format, &value, result, edit->error) ||
           error_prefix(edit->error, "%s: ", name);
}

static enum replica_result store_row(struct edit *edit, struct keyed_row *old, struct map_key key)
{
    struct replica *replica = edit->replica;
    struct keyed_row *row = keyed_table_find(&replica->upsert.table, &key);
    struct record after = edit->change->after;
    bool moves = old && old != row, leaves_old = moves && !is_replayed_for(edit, old),
         stale = is_replayed_for(edit, row);
    if (stale && !leaves_old)
        return pass_over(edit, key, &after);
    if (!stale && !complete(edit, old && old->live ? old : row, &after))
        return REPLICA_BAD;

    if ((replica->config->time || replica->config->journal.available_at) &&
        (!read_time(edit, &after, replica->config->time, &edit->times.valid_from) ||
         !read_time(edit, &after, replica->config->journal.available_at,
                    &edit->times.available_at)))
        return REPLICA_BAD;
    struct slice notes = SLICE("");
    if (moves && old->live && row && row->live) {
        struct record displaced = keyed_row_contents(row).record;
        notes = notes_for(edit, &displaced);
    } else if (!moves && row && row->live && row->notes_size && edit->transaction &&
               load_word(keyed_row_contents(row).notes.data) == edit->transaction) {
        bool updates_displaced = means_displaced(edit, row);
        struct record displaced = updates_displaced ? after : displaced_by(row);
        notes = notes_for(edit, &displaced);
        if (updates_displaced)
            after = copy_of(replica, keyed_row_contents(row).record);
    }
    return (!leaves_old || remove_row(edit, old->key, old)) &&
                   (stale || put(edit, key, &after, notes))
               ? REPLICA_APPLIED
               : REPLICA_FAILED;
}

static enum replica_result refuse(struct edit *edit, const char *reason)
{
    error_write(edit->error, ERROR_DATA, "%s", reason);
    return REPLICA_BAD;
}

static bool has_values(struct replica *replica)
{
    for (size_t i = 0; i < replica->fields.count; i++)
        if (!value_is_null(&replica->fields.items[i].value))
            return true;
    return false;
}

/* For an event that its row's position cannot vouch for, and that is remembered by itself. */
static struct map_key event_key(struct edit *edit)
{
    struct buffer *key = &edit->replica->keys[0];
    uint64_t prints[] = {hash_checksum(record_text(&edit->change->after)),
                         hash_checksum(record_text(&edit->change->before))};
    key->size = 0;
    buffer_add(key, (struct slice){(const char *)prints, sizeof prints});
    buffer_add(key, edit->version);
    return map_key_of(buffer_slice(key));
}

static enum replica_result apply_keyed(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    struct keyed_table *table = &replica->upsert.table;
    struct keyed_row *old = NULL;
    struct map_key old_key, key;
    bool has_old = change->op != CHANGE_INSERT && change->before.data,
         names_key = has_old && key_in(replica, &change->before, NULL, 0, &old_key);
    if (names_key) {
        old = keyed_table_row(table, &old_key, 0);
    } else if (has_old && has_values(replica) && !(change->flags & CHANGE_NO_OLD_ROWS)) {
        old = matcher_find(&replica->matcher, table, &change->before);
        /* Once applied, a delete by other columns finds nothing; that is no fault in a replay. */
        if (!old && change->op == CHANGE_DELETE && table->count)
            return REPLICA_REPLAYED;
    }
    if (change->op == CHANGE_DELETE) {
        if (!old)
            return has_old ? (lacks_key(replica, edit->error), REPLICA_BAD)
                           : refuse(edit, "this delete has no key and no old row; give the table a "
                                          "replica identity");
        return is_replayed_for(edit, old)        ? pass_over(edit, old->key, NULL)
               : remove_row(edit, old->key, old) ? REPLICA_APPLIED
                                                 : REPLICA_FAILED;
    }
    if (change->given_key && !replica->config->split)
        return store_row(edit, old, *change->given_key);
    if (key_in(replica, &change->after, change->flags & CHANGE_PARTIAL ? &change->before : NULL, 1,
               &key))
        return store_row(edit, old, key);
    lacks_key(replica, edit->error);
    return REPLICA_BAD;
}

/* A snapshot's row with no position applies as it comes, but only once: sent again, it would undo
 * later changes, which would then be skipped as replays. */
static enum replica_result apply_unplaced(struct edit *edit)
{
    struct keyed_table *table = &edit->replica->upsert.table;
    struct map_key event = event_key(edit), key;
    event.bytes = arena_copy(&edit->replica->scratch, event.bytes);
    const struct keyed_row *row =
        edit->change->after.data && key_in(edit->replica, &edit->change->after, NULL, 1, &key)
            ? keyed_table_find(table, &key)
            : NULL;
    if (row && row->version_size && keyed_table_find(table, &event))
        return REPLICA_REPLAYED;
    enum replica_result result = apply_keyed(edit);
    if (result == REPLICA_APPLIED)
        keyed_table_row(table, &event, 0);
    return result;
}

static enum replica_result apply_keyless(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    struct keyed_table *table = &replica->upsert.table;
    struct map_key event = event_key(edit);
    if (keyed_table_find(table, &event))
        return REPLICA_REPLAYED;
    if (change->op != CHANGE_INSERT && !change->before.data)
        return refuse(edit, "the log names neither a key nor an old row; name the key with -k A,B");
    struct keyed_row *old = change->op == CHANGE_INSERT
                                ? NULL
                                : matcher_find(&replica->matcher, table, &change->before);
    if (change->op != CHANGE_INSERT && !old)
        return refuse(edit, "no row matches the old one; name the key with -k A,B, start from a "
                            "snapshot with --base FILE");
    bool remembers = edit->version.size;
    if (old && remembers && slice_compare(edit->version, keyed_row_contents(old).version) <= 0)
        edit->version.size = 0;
    enum replica_result result =
        change->op != CHANGE_DELETE
            ? store_row(edit, old, old ? old->key : replica_next_number(replica))
        : remove_row(edit, old->key, old) ? REPLICA_APPLIED
                                          : REPLICA_FAILED;
    if (remembers && result == REPLICA_APPLIED)
        keyed_table_row(table, &event, 0);
    return result;
}

enum replica_result replica_apply(struct replica *replica, const struct change *change,
                                  struct slice version, uint64_t transaction, struct error *error)
{
    int64_t time = change->time != TIME_MIN ? change->time : change->seen;
    struct edit edit = {replica, change, version, transaction, {time, MAX(change->seen, time)},
                        error};
    if (has_seen(&edit, buffer_slice(&replica->truncated_at)))
        return REPLICA_REPLAYED;
    if (change->op == CHANGE_TRUNCATE &&
        !(replica->base.count && journal_streams(&replica->config->journal)))
        return truncate_table(&edit);
    if (!replica->has_chosen_key && !replica_choose_key(replica, change->key, error))
        return REPLICA_FAILED;
    if (change->op == CHANGE_TRUNCATE)
        return truncate_table(&edit);
    if (replica->scratch.used)
        arena_reset(&replica->scratch);
    if (change->op != CHANGE_DELETE && !change->after.data)
        return refuse(&edit, "this change has no new row; correct it");
    if (replica->key.count)
        return change->flags & CHANGE_SNAPSHOT && !version.size ? apply_unplaced(&edit)
                                                                : apply_keyed(&edit);
    if (!(change->flags & CHANGE_NO_OLD_ROWS))
        return apply_keyless(&edit);
    error_write(error, ERROR_USAGE,
                "this log names neither a key nor an old row; name the key with -k A,B");
    return REPLICA_FAILED;
}
