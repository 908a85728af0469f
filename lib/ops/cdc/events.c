/* Changes that no key's stamps can vouch for: those to a table with no key, and a snapshot's rows
 * that have no position. Each is remembered by itself, as a row of the table that is not live. */
#include "ops/cdc/edit.h"

#include "base/hash.h"

void event_key_start(const struct change *change, struct buffer *key)
{
    key->size = 0;
    bytes_put_number(key, hash_checksum(record_text(&change->after)), sizeof(uint64_t));
    bytes_put_number(key, hash_checksum(record_text(&change->before)), sizeof(uint64_t));
}

/* Hashes of the new and old row; any position, and its rank; and `detail` unless it is 0. */
static struct map_key event_key(struct edit *edit, uint64_t detail)
{
    const struct change *change = edit->change;
    struct buffer *key = &edit->replica->keys[0];
    event_key_start(edit->delivery->as_read ? edit->delivery->as_read : change, key);
    if (edit->stamp.position.size) {
        char rank = change->op == CHANGE_DELETE ? 1 : 2;
        buffer_add(key, edit->stamp.position);
        buffer_add_byte(key, 0);
        buffer_add_byte(key, (char)(change->flags & CHANGE_SNAPSHOT ? 0 : rank));
    } else if (change->flags & CHANGE_NUMBERED) {
        bytes_put_number(key, edit->stamp.commit, sizeof(uint64_t));
    }
    if (detail)
        bytes_put_number(key, detail, sizeof detail);
    return map_key_of(arena_copy(&edit->replica->scratch, buffer_slice(key)));
}

static bool has_seen(struct edit *edit, const struct map_key *event)
{
    return keyed_table_find(&edit->replica->upsert.table, event) != NULL;
}

static void remember(struct edit *edit, const struct map_key *event)
{
    keyed_table_row(&edit->replica->upsert.table, event, 0);
}

static bool has_position_of_its_own(struct edit *edit)
{
    struct replica *replica = edit->replica;
    struct map_key key;
    if (!edit_find_key(replica, &edit->change->after, NULL, 1, &key))
        return false;
    const struct keyed_row *row = keyed_table_find(&replica->upsert.table, &key);
    struct slice list = row ? keyed_row_contents(row).version : SLICE("");
    for (struct stamp stamp; stamp_take(&list, &stamp);)
        if (stamp_is_placed(&stamp) && !(stamp.flags & STAMP_MESSAGE))
            return true;
    return false;
}

/* A snapshot's row with no position applies as it comes, but only once: sent again, it would undo
 * later changes, which would then be skipped as replays. Its time tells it from an equal row of a
 * later snapshot. Without a time, only --resnapshot replace can say that it is a later one. */
enum replica_result edit_unplaced(struct edit *edit)
{
    struct replica *replica = edit->replica;
    int64_t time = edit->times.valid_from;
    struct map_key timeless = event_key(edit, 0);
    struct map_key event = time == TIME_MIN ? timeless : event_key(edit, (uint64_t)time);
    bool is_whole = edit->change->flags & CHANGE_WHOLE_SNAPSHOT;
    if (time != TIME_MIN && has_seen(edit, &event))
        return REPLICA_REPLAYED;
    bool is_said_to_be_new = is_whole && replica->config->resnapshot == RESNAPSHOT_REPLACE;
    if (!is_said_to_be_new && has_seen(edit, &timeless) && has_position_of_its_own(edit)) {
        if (is_whole && !replica->config->resnapshot)
            doubts_raise(replica->doubts,
                         "this row of a snapshot has come before, and was skipped as a replay; if "
                         "it is of a new snapshot, add --resnapshot replace");
        return REPLICA_REPLAYED;
    }
    enum replica_result result = edit_keyed(edit);
    if (result == REPLICA_APPLIED)
        remember(edit, &event);
    return result;
}

/* A snapshot's equal rows share a position, but their records differ in the connector's time. */
static uint64_t detail_of(const struct edit *edit)
{
    if (edit->change->flags & CHANGE_SNAPSHOT)
        return hash_checksum(record_text(edit->delivery->record));
    return edit->change->evidence.detail;
}

/* An equal change has come at this position before. Rows of a snapshot or a COPY share one. */
static bool is_another_copy(struct edit *edit, const struct map_key *exact)
{
    if (!replay_shares_place(edit))
        return false;
    if (!has_seen(edit, exact) && replay_continues_run(edit) &&
        !(edit->change->flags & CHANGE_FIRST_OF_SNAPSHOT))
        return true;
    doubts_raise(edit->replica->doubts,
                 "an equal change came before at this position, and in a table with no key the log "
                 "cannot tell a second copy of a row from a replay; it was skipped. Have the log "
                 "mark its transactions, or give the table a key");
    return false;
}

static enum replica_result apply_without_key(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    if (change->op == CHANGE_INSERT)
        return edit_store(edit, NULL, replica_next_number(replica));
    if (!change->before.data)
        return edit_refuse(edit,
                           "the log names neither a key nor an old row; name the key with -k A,B");
    struct keyed_row *old =
        matcher_find(&replica->matcher, &replica->upsert.table, &change->before);
    if (!old)
        return edit_refuse(edit, "no row matches the old one; name the key with -k A,B, start from "
                                 "a snapshot with --base FILE");
    return change->op == CHANGE_DELETE ? edit_remove(edit, old)
                                       : edit_store(edit, old, keyed_row_map_key(old));
}

/* A change with no position is known by its message, if it has one. */
static enum replica_result apply_by_message(struct edit *edit)
{
    const struct change *change = edit->change;
    if (!change->message.topic || edit->delivery->is_framed)
        return apply_without_key(edit);
    uint64_t place = (uint64_t)change->message.partition << 32 ^ change->message.offset;
    struct map_key event = event_key(edit, place + (change->evidence.detail << 48));
    if (has_seen(edit, &event))
        return REPLICA_REPLAYED;
    enum replica_result result = apply_without_key(edit);
    if (result == REPLICA_APPLIED)
        remember(edit, &event);
    return result;
}

/* After a failover, another server may send a transaction again at other positions. So a change
 * with a GTID is also remembered by that, with the binlog file that it came from as its notes. */
static struct map_key key_by_gtid(struct edit *edit)
{
    struct edit unplaced = *edit;
    unplaced.stamp.position = SLICE("");
    return event_key(&unplaced, edit->stamp.server);
}

enum replica_result edit_keyless(struct edit *edit)
{
    struct keyed_table *table = &edit->replica->upsert.table;
    edit->is_known_new = true;
    if (!stamp_is_placed(&edit->stamp))
        return apply_by_message(edit);
    struct map_key event = event_key(edit, 0), exact = event_key(edit, detail_of(edit));
    if (has_seen(edit, &event) && !is_another_copy(edit, &exact))
        return REPLICA_REPLAYED;
    struct slice file = position_first_number(edit->stamp.position);
    bool has_gtid = file.size && edit->stamp.flags & STAMP_NUMBERED;
    struct map_key by_gtid = has_gtid ? key_by_gtid(edit) : event;
    const struct keyed_row *sent = has_gtid ? keyed_table_find(table, &by_gtid) : NULL;
    if (sent && !slice_equal(keyed_row_contents(sent).notes, file))
        return REPLICA_REPLAYED;

    enum replica_result result = apply_without_key(edit);
    if (result != REPLICA_APPLIED)
        return result;
    remember(edit, &event);
    remember(edit, &exact);
    if (has_gtid)
        keyed_table_set(table, keyed_table_row(table, &by_gtid, file.size),
                        &(struct row_contents){.notes = file});
    return result;
}
