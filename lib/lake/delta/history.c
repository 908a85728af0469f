#include "lake/delta/history.h"

#include "lake/delta/properties.h"
#include "value/time/calendar.h"

/* INT64_MAX if no commit states its time. The newest version decides, for the older ones too. */
static int64_t first_stated_version(const struct table_snapshot *newest)
{
    const json_t *features = json_object_get(newest->protocol, "writerFeatures");
    if (!tree_lists(features, SLICE("inCommitTimestamp")) ||
        !delta_property_is_on(newest->metadata, "delta.enableInCommitTimestamps"))
        return INT64_MAX;
    return delta_property_number(newest->metadata, "delta.inCommitTimestampEnablementVersion", 0);
}

static bool read_stated_time(const char *folder, struct delta_entry *entry, struct error *error)
{
    json_t *actions;
    if (!delta_log_read(folder, entry->version, &actions, error))
        return false;
    if (!actions) { /* It has expired since the log was listed. */
        entry->is_commit = false;
        return true;
    }
    int64_t time =
        tree_integer_at(delta_log_action(actions, "commitInfo"), "inCommitTimestamp", -1);
    json_decref(actions);
    if (time < 0 || time > TIME_MAX / MILLISECOND)
        return error_data(error,
                          "%s: version %lld is damaged: the table has in-commit timestamps, but "
                          "this commit has no valid inCommitTimestamp",
                          folder, (long long)entry->version);
    entry->time = time;
    entry->states_time = true;
    return true;
}

bool delta_history_list(struct delta_listing *listing, const struct table_snapshot *snapshot,
                        struct error *error)
{
    const char *folder = snapshot->folder;
    if (!delta_log_list(listing, folder, error) || !delta_log_time(listing, folder, error))
        return false;
    struct table_snapshot loaded = {.folder = folder};
    if (!snapshot->metadata || snapshot->version != listing->newest) {
        /* Older versions can be read even if the newest has a feature that we lack. Its properties
         * have been loaded by the time that is found out. */
        table_snapshot_load(&loaded, TABLE_NEWEST, &(struct error){0});
        snapshot = &loaded;
    }
    int64_t first_stated = first_stated_version(snapshot);
    table_snapshot_release(&loaded);
    for (size_t i = 0; i < listing->count; i++) {
        struct delta_entry *entry = &listing->entries[i];
        if (entry->is_commit && entry->version >= first_stated &&
            !read_stated_time(folder, entry, error))
            return false;
    }
    return true;
}

/* A writer notes its time a little before it writes the file, perhaps by another clock. */
bool delta_history_is_retimed(const struct delta_entry *entry, int64_t written)
{
    return !entry->states_time && written < entry->time - MINUTE / MILLISECOND;
}

int64_t delta_history_written(const json_t *actions)
{
    return tree_integer_at(delta_log_action(actions, "commitInfo"), "timestamp", INT64_MAX);
}
