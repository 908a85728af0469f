#include "lake/delta/history.h"

#include "lake/delta/protocol.h"
#include "value/time/calendar.h"

#define FIRST_STATED_VERSION "delta.inCommitTimestampEnablementVersion"
#define FIRST_STATED_TIME "delta.inCommitTimestampEnablementTimestamp"

static bool states_times(const json_t *protocol, const json_t *metadata)
{
    return delta_protocol_has(protocol, "inCommitTimestamp") &&
           delta_property_is_on(metadata, DELTA_TIMES_PROPERTY);
}

/* INT64_MAX if no commit states its time. The newest version decides, for the older ones too. */
static int64_t first_stated_version(const struct table_snapshot *newest)
{
    const struct delta_state *state = delta_state_of(newest);
    if (!states_times(state->protocol, state->metadata))
        return INT64_MAX;
    return delta_property_number(state->metadata, FIRST_STATED_VERSION, 0);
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

/* The time of the snapshot's own commit; 0 if that has gone. */
static bool time_of_version(const struct table_snapshot *snapshot, bool is_stated, int64_t *time,
                            struct error *error)
{
    if (is_stated) {
        struct delta_entry entry = {.version = snapshot->version};
        bool is_read = read_stated_time(snapshot->folder, &entry, error);
        *time = entry.time;
        return is_read;
    }
    struct delta_listing listing = {0};
    bool is_listed = delta_log_list(&listing, snapshot->folder, error) &&
                     delta_log_time(&listing, snapshot->folder, error);
    *time = 0;
    for (size_t i = 0; is_listed && i < listing.count; i++)
        if (listing.entries[i].is_commit && listing.entries[i].version == snapshot->version)
            *time = listing.entries[i].time;
    delta_listing_release(&listing);
    return is_listed;
}

bool delta_history_stamp(const struct table_snapshot *snapshot, json_t *actions,
                         struct error *error)
{
    const struct delta_state *state = delta_state_of(snapshot);
    json_t *protocol = delta_log_action(actions, "protocol");
    json_t *metadata = delta_log_action(actions, "metaData");
    bool had_times = states_times(state->protocol, state->metadata);
    if (!states_times(protocol ? protocol : state->protocol,
                      metadata ? metadata : state->metadata)) {
        if (had_times && metadata) {
            delta_property_set(metadata, FIRST_STATED_VERSION, NULL);
            delta_property_set(metadata, FIRST_STATED_TIME, NULL);
        }
        return true;
    }
    int64_t previous, now = delta_now();
    if (!time_of_version(snapshot, had_times, &previous, error))
        return false;
    int64_t time = MAX(now, previous + 1);
    json_object_set_new(delta_log_action(actions, "commitInfo"), "inCommitTimestamp",
                        json_integer(time));
    if (had_times)
        return true;
    if (!metadata) { /* The property was set before the table had the feature. */
        metadata = json_deep_copy(state->metadata);
        json_array_append_new(actions, json_pack("{s:o}", "metaData", metadata));
    }
    delta_property_set_number(metadata, FIRST_STATED_VERSION, snapshot->version + 1);
    delta_property_set_number(metadata, FIRST_STATED_TIME, time);
    return true;
}

static bool list_with_times(struct delta_listing *listing, const struct table_snapshot *snapshot,
                            struct error *error)
{
    const char *folder = snapshot->folder;
    if (!delta_log_list(listing, folder, error) || !delta_log_time(listing, folder, error))
        return false;
    struct table_snapshot loaded = {.folder = folder};
    if (!snapshot->native || !delta_state_of(snapshot)->metadata ||
        snapshot->version != listing->newest) {
        /* Older versions can be read even if the newest has a feature that we lack. Its properties
         * have been loaded by the time that is found out. */
        table_snapshot_load(&loaded, TABLE_NEWEST, &(struct error){0});
        snapshot = &loaded;
    }
    int64_t first_stated = snapshot->native ? first_stated_version(snapshot) : INT64_MAX;
    table_snapshot_release(&loaded);
    for (size_t i = 0; i < listing->count; i++) {
        struct delta_entry *entry = &listing->entries[i];
        if (entry->is_commit && entry->version >= first_stated &&
            !read_stated_time(folder, entry, error))
            return false;
    }
    return true;
}

static void copy_commits(struct table_history *history, const struct delta_listing *listing)
{
    history->oldest = listing->oldest;
    history->newest = listing->newest;
    ARRAY_RESERVE(history->commits, history->capacity, listing->count + 1);
    for (size_t i = 0; i < listing->count; i++) {
        const struct delta_entry *entry = &listing->entries[i];
        if (entry->is_commit)
            history->commits[history->count++] = (struct table_commit){
                .version = entry->version, .time = entry->time, .states_time = entry->states_time};
    }
}

bool delta_history_list_log(struct table_history *history, struct delta_listing *listing,
                            const struct table_snapshot *snapshot, struct error *error)
{
    if (!list_with_times(listing, snapshot, error))
        return false;
    copy_commits(history, listing);
    return true;
}

bool delta_history_list(struct table_history *history, const struct table_snapshot *snapshot,
                        bool is_timed, struct error *error)
{
    struct delta_listing listing = {0};
    bool listed = is_timed ? list_with_times(&listing, snapshot, error)
                           : delta_log_list(&listing, snapshot->folder, error);
    copy_commits(history, &listing);
    delta_listing_release(&listing);
    return listed;
}

/* The log is cut from its start, so the later commit is looked for first. */
bool delta_history_is_newest(const char *folder, int64_t version)
{
    struct buffer path = {0};
    struct storage_status next;
    bool is_newest = storage_stat(delta_log_version_path(&path, folder, version + 1, DELTA_COMMIT),
                                  &next, &(struct error){0}) &&
                     next.kind == STORAGE_ABSENT &&
                     storage_kind_at(delta_log_version_path(&path, folder, version,
                                                            DELTA_COMMIT)) == STORAGE_FILE;
    buffer_release(&path);
    return is_newest;
}

static struct slice copy_text(const json_t *object, const char *name, struct arena *arena)
{
    struct slice text = tree_text(json_object_get(object, name));
    return text.data ? arena_copy(arena, text) : text;
}

static struct slice copy_parameters(const json_t *info, struct arena *arena)
{
    const json_t *parameters = json_object_get(info, "operationParameters");
    if (!json_is_object(parameters))
        return (struct slice){0};
    struct buffer text = {0};
    tree_write(&text, parameters);
    struct slice copy = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return copy;
}

bool delta_history_summarize(const char *folder, int64_t version, struct commit_summary *summary,
                             struct arena *arena, struct error *error)
{
    json_t *actions;
    if (!delta_log_read(folder, version, &actions, error))
        return false;
    const json_t *info = delta_log_action(actions, "commitInfo");
    const json_t *metrics = json_object_get(info, "operationMetrics");
    *summary = (struct commit_summary){
        .operation = copy_text(info, "operation", arena),
        .engine = copy_text(info, "engineInfo", arena),
        .parameters = copy_parameters(info, arena),
        .written = tree_integer_at(info, "timestamp", INT64_MAX),
        .rows_added = tree_integer_at(metrics, "num_added_rows", -1),
        .rows_deleted = tree_integer_at(metrics, "num_deleted_rows", -1),
    };
    for (size_t i = 0; i < json_array_size(actions); i++) {
        const json_t *add = json_object_get(json_array_get(actions, i), "add");
        const json_t *remove = json_object_get(json_array_get(actions, i), "remove");
        summary->files_added += json_is_object(add);
        summary->files_removed += json_is_object(remove);
        summary->adds_rows |= add && delta_action_changes_data(add);
    }
    json_decref(actions);
    return true;
}
