/* The short way for a plain change (ops/cdc/prepared.h). It does what edit_keyed would, for the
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
        return change->op != CHANGE_DELETE && !(change->flags & CHANGE_PARTIAL);
    struct row_contents held = keyed_row_contents(row);
    if (held.notes.size || (held.version.size && !stamp_succeeds(held.version, &change->stamp)))
        return false;
    if (change->op == CHANGE_DELETE)
        return row->live;
    if (change->flags & CHANGE_PARTIAL)
        return row->live && change->stands_alone &&
               ((is_usual && row->marked) || edit_has_same_columns(&held.record, &change->row));
    return !(change->flags & CHANGE_NO_TRUNCATES && row->live);
}

static inline struct keyed_row *store(struct replica *replica, const struct prepared_change *change,
                                      struct keyed_row *row, const struct row_contents *contents)
{
    if (!row) {
        row = upsert_row(&replica->upsert, &change->new_key,
                         contents->version.size + change->row.size);
        prefetch_to_write((char *)row + NEW_ROWS_AHEAD, 3 * CACHE_LINE);
    }
    upsert_set(&replica->upsert, row, contents);
    row->live = change->op != CHANGE_DELETE;
    return row;
}

static inline int64_t time_of(const struct plain_delivery *delivery)
{
    const struct prepared_change *change = delivery->change;
    if (delivery->commit_time != TIME_MIN)
        return delivery->commit_time;
    return change->time != TIME_MIN ? change->time : change->seen;
}

/* The row is then the upsert's. */
static bool store_and_report(struct replica *replica, const struct plain_delivery *delivery,
                             const struct row_contents *contents, struct error *error)
{
    const struct prepared_change *change = delivery->change;
    bool deletes = change->op == CHANGE_DELETE;
    struct upsert_change edit = {change->new_key, *contents, .deletes = deletes, .is_newest = true};
    enum upsert_effect effect = upsert_apply(&replica->upsert, &edit);
    if (effect <= EFFECT_NONE)
        return true;
    int64_t time = time_of(delivery);
    struct report report = {.key = change->new_key,
                            .shown = deletes ? replica->upsert.previous : change->row,
                            .effect = effect,
                            .times = {time, MAX(change->seen, time)},
                            .stamp = &change->stamp,
                            .flags = change->flags};
    if (change->shape)
        report.shown.shape = change->shape;
    return replica_report(replica, &report, error);
}

static inline void see_row(struct replica *replica, const struct plain_delivery *delivery)
{
    const struct prepared_change *change = delivery->change;
    if (!change->has_given_key)
        replica_see_key(replica, change->new_key.bytes, delivery->record);
    if (change->flags & CHANGE_ALL_COLUMNS)
        columns_borrow(&replica->columns, &change->row, change->flags & CHANGE_PARTIAL);
}

static inline struct slice new_stamps(struct replica *replica, const struct prepared_change *change,
                                      const struct keyed_row *row)
{
    struct buffer *stamps = &replica->new_stamps;
    uint16_t snapshots = replica->snapshots.count;
    stamps->size = 0;
    if (!snapshots && !stamp_is_worth_keeping(&change->stamp) &&
        !(row && keyed_row_has_version(row)))
        return buffer_slice(stamps);
    struct stamp stamp = change->stamp;
    stamp.snapshot = snapshots;
    stamp_put(stamps, &stamp);
    return buffer_slice(stamps);
}

enum replica_result replica_apply_plain(struct replica *replica,
                                        const struct plain_delivery *delivery, struct error *error)
{
    const struct prepared_change *change = delivery->change;
    bool reports = replica->upsert.compares;
    if (replica->truncates.size || replica->snapshots.is_open || replica->matcher.made)
        return REPLICA_DECLINED;
    if (reports && journal_has_times(&replica->config->journal) && time_of(delivery) == TIME_MIN)
        return REPLICA_DECLINED;
    struct keyed_row *row = keyed_table_find(&replica->upsert.table, &change->new_key);
    bool is_usual = has_usual_columns(replica, change);
    if (!replaces(change, row, is_usual))
        return REPLICA_DECLINED;

    struct row_contents contents = {0};
    if (change->op == CHANGE_DELETE) {
        struct record old = keyed_row_contents(row).record;
        replica_keep_deleted(replica, &old, change->stamp.position);
    } else {
        see_row(replica, delivery);
        contents.record = change->row;
    }
    contents.version = new_stamps(replica, change, row);

    if (reports && !store_and_report(replica, delivery, &contents, error))
        return REPLICA_FAILED;
    row = reports ? replica->upsert.row : store(replica, change, row, &contents);
    row->marked = is_usual;
    replica_note_applied(replica, &change->stamp, delivery->record, delivery->transaction);
    return REPLICA_APPLIED;
}
