/* The short way for a plain change (ops/cdc/prepared.h). It does what edit_store would, for the
 * cases in which that has nothing to decide, and declines all others before it changes anything. */
#include "ops/cdc/edit.h"

enum {
    NEW_ROWS_AHEAD = 1024 /* Bytes. New rows mostly follow each other in memory. */
};

/* A partial change that has all the stored row's columns leaves nothing of it. Comparing their
 * names would take longer than all the rest, so rows with the usual ones are marked. */
static inline bool has_usual_columns(struct replica *replica, const struct prepared_change *change)
{
    if (!change->has_usual_columns)
        return false;
    if (!replica->usual_shape)
        replica->usual_shape = change->names->usual;
    return change->names->usual == replica->usual_shape;
}

/* Whether the change simply takes the place of what the row holds. `row` may be NULL. */
static inline bool replaces(const struct prepared_change *change, const struct keyed_row *row,
                            bool is_usual)
{
    if (!row)
        return !(change->flags & CHANGE_PARTIAL);
    struct row_contents held = keyed_row_contents(row);
    if (held.notes.size || (held.version.size && !stamp_succeeds(held.version, &change->stamp)))
        return false;
    if (change->flags & CHANGE_PARTIAL)
        return row->live && change->stands_alone &&
               ((is_usual && row->marked) || edit_has_same_columns(&held.record, &change->row));
    return !(change->flags & CHANGE_NO_TRUNCATES && row->live);
}

bool replica_apply_plain(struct replica *replica, const struct prepared_change *change,
                         const struct record *record, uint64_t transaction)
{
    struct keyed_table *table = &replica->upsert.table;
    if (replica->truncates.size || replica->snapshots.is_open || replica->matcher.made)
        return false;
    struct keyed_row *row = keyed_table_find(table, &change->new_key);
    bool is_usual = has_usual_columns(replica, change);
    if (!replaces(change, row, is_usual))
        return false;

    if (!change->has_given_key)
        replica_see_key(replica, change->new_key.bytes, record);
    if (change->flags & CHANGE_ALL_COLUMNS)
        columns_see(&replica->columns, &change->row, change->flags & CHANGE_PARTIAL);
    struct stamp stamp = change->stamp;
    stamp.snapshot = replica->snapshots.count;
    replica->new_stamps.size = 0;
    if (stamp_is_worth_keeping(&stamp) || (row && keyed_row_has_version(row)))
        stamp_put(&replica->new_stamps, &stamp);

    struct row_contents contents = {.version = buffer_slice(&replica->new_stamps),
                                    .record = change->row};
    if (!row) {
        row = keyed_table_row(table, &change->new_key, contents.version.size + change->row.size);
        prefetch_to_write((char *)row + NEW_ROWS_AHEAD, 3 * CACHE_LINE);
    }
    bool had_moved = row->moved_out;
    keyed_table_set(table, row, &contents);
    replica->moved_rows += row->moved_out && !had_moved;
    row->live = true;
    row->marked = is_usual;
    replica_note_applied(replica, &stamp, record, transaction);
    return true;
}
