/* A connector that has lost its place reads the whole table again. That snapshot has no deletes, so
 * the rows that were deleted in the gap are those that it lacks.
 *
 * Snapshots are numbered, and each stamp has the number of the newest when it was made. When a
 * snapshot is over, a row with an older number is one that it lacks. */
#include "ops/cdc/edit.h"

static struct stamp first_stamp(const struct snapshots *snapshots)
{
    struct slice list = buffer_slice(&snapshots->first_stamp);
    struct stamp stamp = {.position = SLICE(""), .time = TIME_MIN};
    stamp_take(&list, &stamp);
    return stamp;
}

bool snapshots_is_of_newest(const struct edit *edit)
{
    return edit->stamp.flags & STAMP_SNAPSHOT && edit->stamp.position.size &&
           slice_equal(edit->stamp.position, first_stamp(&edit->replica->snapshots).position);
}

/* The stream goes on only once the snapshot is complete. A change from before it is a replay. */
bool snapshots_is_over_at(const struct edit *edit)
{
    struct stamp first = first_stamp(&edit->replica->snapshots);
    if (edit->change->op == CHANGE_TOMBSTONE)
        return false;
    if (first.position.size && edit->stamp.position.size)
        return slice_compare(edit->stamp.position, first.position) >= 0;
    return true;
}

/* The number that the row had in the open snapshot, or 0 if it has not been in that. */
static uint16_t number_in_open_snapshot(const struct snapshots *snapshots,
                                        const struct keyed_row *row)
{
    struct stamp stamp;
    if (!row || !stamps_newest(keyed_row_contents(row).version, false, &stamp))
        return 0;
    return stamp.flags & STAMP_SNAPSHOT && stamp.snapshot >= snapshots->first_number
               ? stamp.snapshot
               : 0;
}

/* Nothing marked the start of this snapshot, and it shows only now that a key comes again. Its
 * first rows have been taken for more of the last one, so all of this run's must count. */
static void begin_earlier(struct edit *edit, uint16_t repeated_number)
{
    struct snapshots *snapshots = &edit->replica->snapshots;
    snapshots->first_number = snapshots->count - 1;
    if (repeated_number >= snapshots->first_number &&
        edit->replica->config->resnapshot == RESNAPSHOT_REPLACE)
        doubts_raise(edit->replica->doubts,
                     "this key comes again, so another snapshot has begun, but nothing shows "
                     "where, and the rows that only the first has were kept; give each snapshot a "
                     "run of its own, with --state");
}

void snapshots_see_row(struct edit *edit, const struct keyed_row *row)
{
    struct replica *replica = edit->replica;
    struct snapshots *snapshots = &replica->snapshots;
    if (snapshots->is_open && !snapshots->is_of_this_run)
        snapshots->count++;
    snapshots->is_of_this_run = true;
    /* Kafka's partitions may put a snapshot's rows on either side of the changes after it. */
    if (snapshots_is_of_newest(edit)) {
        snapshots->shares_position = true;
        snapshots->follows_restore |= replica->went_back;
        return;
    }
    bool starts_here = !snapshots->is_open || snapshots->shares_position ||
                       edit->change->flags & CHANGE_FIRST_OF_SNAPSHOT;
    uint16_t repeated_number = starts_here ? 0 : number_in_open_snapshot(snapshots, row);
    if (!starts_here && !repeated_number)
        return;

    bool is_another = snapshots->count > 0;
    snapshots->first_number = ++snapshots->count;
    if (!starts_here && !edit->stamp.position.size)
        begin_earlier(edit, repeated_number);
    snapshots->first_stamp.size = 0;
    stamp_put(&snapshots->first_stamp, &edit->stamp);
    snapshots->times = edit->times;
    snapshots->is_open = true;
    snapshots->end_is_marked = edit->change->flags & CHANGE_END_IS_MARKED;
    snapshots->shares_position = false;
    snapshots->follows_restore = replica->went_back;
    snapshots->is_unsettled = replica_has_had_rows(replica);
    if (is_another && !replica->config->resnapshot) {
        snapshots->has_warned = true;
        doubts_raise(replica->doubts,
                     "another snapshot of the table begins here, and it does not say which rows "
                     "were deleted since the last change; remove the rows that it lacks with "
                     "--resnapshot replace, or keep them with --resnapshot merge");
    }
}

/* From another partition, a change that is newer than the snapshot may have come before it. */
static bool is_lacking(const struct snapshots *snapshots, const struct keyed_row *row)
{
    struct stamp stamp, first = first_stamp(snapshots);
    if (!row->live)
        return false;
    if (!stamps_newest(keyed_row_contents(row).version, false, &stamp))
        return true;
    if (stamp.snapshot >= snapshots->first_number)
        return false;
    bool same_server = !stamp.server || !first.server || stamp.server == first.server;
    bool is_long_before = stamp.time != TIME_MIN && first.time != TIME_MIN &&
                          stamp.time / SECOND < first.time / SECOND - 60;
    bool is_newer = first.position.size && same_server && !snapshots->follows_restore &&
                    !is_long_before && slice_compare(stamp.position, first.position) >= 0;
    return !is_newer;
}

static bool remove_lacking(struct replica *replica, struct error *error)
{
    struct edit edit = {.replica = replica,
                        .change = &(struct change){.op = CHANGE_DELETE},
                        .stamp = {.position = SLICE(""), .time = TIME_MIN},
                        .times = replica->snapshots.times,
                        .error = error};
    if (!replica_fetch_all(replica, error))
        return false;
    struct keyed_cursor cursor = {.table = &replica->upsert.table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));)
        if (is_lacking(&replica->snapshots, row) &&
            !edit_put(&edit, keyed_row_map_key(row), row, NULL, SLICE("")))
            return false;
    return true;
}

/* Unless the first row has come too, the rest may still be on their way in other partitions. Only a
 * row at another position is then of another snapshot. */
bool snapshots_see_last_row(struct replica *replica, struct error *error)
{
    replica->snapshots.shares_position = true;
    return !replica->snapshots.end_is_marked || snapshots_end(replica, error);
}

bool snapshots_end(struct replica *replica, struct error *error)
{
    struct snapshots *snapshots = &replica->snapshots;
    int choice = replica->config->resnapshot;
    snapshots->is_open = false;
    if (!snapshots->is_unsettled || !choice)
        return true;
    snapshots->is_unsettled = false;
    return choice == RESNAPSHOT_MERGE || remove_lacking(replica, error);
}

static uint64_t count_lacking(struct replica *replica)
{
    uint64_t count = 0;
    struct keyed_cursor cursor = {.table = &replica->upsert.table};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));)
        count += is_lacking(&replica->snapshots, row);
    return count;
}

/* Until --resnapshot says what to do, the state remembers the question and each run asks it. */
bool snapshots_settle(struct replica *replica, struct slice name, bool is_saved,
                      struct error *error)
{
    struct snapshots *snapshots = &replica->snapshots;
    int choice = replica->config->resnapshot;
    if (!snapshots->is_unsettled)
        return true;
    bool is_unfinished = snapshots->is_open && snapshots->end_is_marked;
    if (choice == RESNAPSHOT_MERGE || (choice && !is_unfinished)) {
        bool was_open = snapshots->is_open;
        bool settled = snapshots_end(replica, error);
        snapshots->is_open = was_open; /* The next run may bring more of it. */
        return settled;
    }
    if (!replica_fetch_all(replica, error))
        return false;
    uint64_t lacking = count_lacking(replica);
    snapshots->is_unsettled = lacking > 0;
    if (lacking && choice)
        context_warn(replica->context,
                     "%.*s: the snapshot is unfinished, so the rows that it lacks so far (%s) were "
                     "kept%s",
                     SLICE_ARGS(name), phrase_count(lacking).text,
                     is_saved ? "; a later run removes them when it ends" : "");
    else if (lacking && !snapshots->has_warned)
        context_warn(
            replica->context,
            "%.*s: the newest snapshot lacks rows from before it (%s), which may have been "
            "deleted; remove them with --resnapshot replace, or keep them with --resnapshot "
            "merge",
            SLICE_ARGS(name), phrase_count(lacking).text);
    return true;
}
