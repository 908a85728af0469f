/* expire: forgets old versions, and removes the files that only they need. A file is known by its
 * identity, however the log spells its path. One that the log has never named is left alone, unless
 * it is what a run of ours that has ended left behind. */
#include "ops/table/verbs.h"

#include <stdlib.h>

#include "io/folder.h"
#include "io/storage.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/history.h"
#include "lake/delta/protocol.h"
#include "lake/delta/vector.h"
#include "lake/writer_lease.h"
#include "operator/command.h"
#include "operator/report.h"
#include "ops/table/retention.h"

struct removed_file {
    struct slice path;
    const char *reason;
    int64_t size;
};

struct expiry {
    struct command command;
    const struct table_config *config;
    struct report *report;
    struct folder_lock log;
    struct delta_retention retention;
    uint64_t stray_change_files;
    struct delta_listing listing;
    struct table_snapshot snapshot;
    struct map files;
    struct removed_file *removed;
    size_t count, capacity;
    struct buffer path;
};

struct known_file {
    struct map_key key;
    bool is_needed;
};

static struct known_file *known_file(struct expiry *self, const struct storage_status *status,
                                     bool adds)
{
    struct map_key key =
        map_key_of((struct slice){(const char *)status->identity, sizeof status->identity});
    struct known_file *file = map_find(&self->files, &key);
    return file || !adds ? file : map_add_copy(&self->files, key, sizeof *file);
}

static bool note_path(struct expiry *self, bool is_needed, struct error *error)
{
    struct storage_status status;
    if (!self->path.size)
        return true;
    if (!storage_stat(buffer_text(&self->path), &status, error))
        return false;
    if (status.kind != STORAGE_ABSENT)
        known_file(self, &status, true)->is_needed |= is_needed;
    return true;
}

static bool note_file(struct expiry *self, const json_t *action, bool is_needed,
                      struct error *error)
{
    const char *folder = self->config->folder;
    return delta_path_locate(&self->path, folder, tree_text_at(action, "path"), error) &&
           note_path(self, is_needed, error) &&
           delta_vector_locate(&self->path, folder, action, error) &&
           note_path(self, is_needed, error);
}

static bool note_needed_files(struct expiry *self, json_t *actions, struct error *error)
{
    const json_t *action;
    EACH_MEMBER (actions, action)
        if (!note_file(self, action, true, error))
            return false;
    return true;
}

/* These files were removed by the oldest version that is kept, or before it. If another program has
 * cut the log shorter than the retention of files, only their tombstones say how long ago. */
static bool note_removed_files(struct expiry *self, struct error *error)
{
    const json_t *remove;
    EACH_MEMBER (self->snapshot.tombstones, remove) {
        int64_t removed_at = tree_integer_at(remove, "deletionTimestamp", 0);
        bool is_needed =
            !self->retention.log_covers_cutoff && removed_at > self->retention.cutoff / MILLISECOND;
        if (!note_file(self, remove, is_needed, error))
            return false;
    }
    return true;
}

/* Other engines write the rows that a commit changed to files that only that commit names. */
static bool note_change_files(struct expiry *self, int64_t version, struct error *error)
{
    json_t *actions;
    bool noted = delta_log_read(self->config->folder, version, &actions, error);
    for (size_t i = 0; noted && i < json_array_size(actions); i++) {
        const json_t *cdc = json_object_get(json_array_get(actions, i), "cdc");
        if (json_is_object(cdc))
            noted = note_file(self, cdc, version >= self->retention.oldest_readable, error);
    }
    json_decref(actions);
    return noted;
}

static bool step_to(struct expiry *self, int64_t version, struct error *error)
{
    while (self->snapshot.version < version)
        if (!table_snapshot_step(&self->snapshot, NULL, error))
            return false;
    return true;
}

/* Whatever a kept version has is in the last one, or was removed on the way there. */
static bool replay(struct expiry *self, struct error *error)
{
    struct table_snapshot *snapshot = &self->snapshot;
    const struct delta_listing *listing = &self->listing;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->entries[i].is_commit &&
            !note_change_files(self, listing->entries[i].version, error))
            return false;
    if (!table_snapshot_load(snapshot, listing->oldest, error) ||
        !step_to(self, self->retention.oldest_logged, error))
        return false;
    if (!self->config->dry_run && snapshot->version > listing->oldest &&
        !delta_checkpoint_write(snapshot, error))
        return false;
    if (!step_to(self, self->retention.oldest_readable, error) ||
        !note_removed_files(self, error) || !note_needed_files(self, snapshot->files, error))
        return false;
    json_object_clear(snapshot->tombstones);
    return table_snapshot_refresh(snapshot, error) &&
           note_needed_files(self, snapshot->files, error) &&
           note_needed_files(self, snapshot->tombstones, error);
}

/* The list waits, since whoever reads it could keep writers waiting, or go away halfway. */
static bool remove_file(struct expiry *self, const char *path, const char *reason, int64_t size,
                        struct error *error)
{
    struct arena *arena = &self->listing.arena;
    ARRAY_RESERVE(self->removed, self->capacity, self->count + 1);
    self->removed[self->count++] =
        (struct removed_file){arena_copy(arena, slice_of(path)), reason, size};
    return self->config->dry_run || storage_remove(path, error);
}

static bool list_removed(struct expiry *self, struct error *error)
{
    for (const struct removed_file *file = self->removed; file < self->removed + self->count;
         file++) {
        report_text(self->report, file->path);
        report_text(self->report, slice_of(file->reason));
        report_count(self->report, file->size);
        if (!report_write(self->report, error))
            return false;
    }
    return true;
}

static bool is_change_file(const struct expiry *self, const char *path)
{
    const char *within_table = path + strlen(self->config->folder) - 1;
    return strstr(within_table, "/_change_data/") &&
           slice_ends_with(slice_of(path), SLICE(".parquet"));
}

static bool visit_file(struct expiry *self, const char *path, const struct storage_entry *entry,
                       struct error *error)
{
    int64_t size = (int64_t)entry->status.size;
    const struct known_file *file = known_file(self, &entry->status, false);
    if (file)
        return file->is_needed || remove_file(self, path, "expired", size, error);
    if (entry->status.modified / SECOND > self->retention.cutoff / SECOND)
        return true;
    if (writer_lease_has_ended(&self->log, entry->name.data))
        return remove_file(self, path, "abandoned", size, error);
    if (is_change_file(self, path))
        self->stray_change_files++;
    return true;
}

static bool remove_data(struct expiry *self, const char *folder, struct error *error);

static bool visit_folder(struct expiry *self, const char *path, struct slice name,
                         struct error *error)
{
    bool is_another_table =
        storage_kind_at(delta_log_path(&self->path, path, "")) != STORAGE_ABSENT;
    if (is_another_table)
        return true;
    if (!remove_data(self, path, error))
        return false;
    bool is_partition = slice_count(name, '=') > 0;
    if (is_partition && !self->config->dry_run && !folder_lock_has_marks(&self->log))
        folder_remove_if_empty(path);
    return true;
}

static int by_name(const void *a, const void *b)
{
    return slice_compare(((const struct storage_entry *)a)->name,
                         ((const struct storage_entry *)b)->name);
}

/* It follows no links, and passes over a folder that cannot be read. */
static bool remove_data(struct expiry *self, const char *folder, struct error *error)
{
    struct storage_listing listing = {0};
    struct buffer path = {0};
    const char *slash = slice_ends_with(slice_of(folder), SLICE("/")) ? "" : "/";
    storage_list(folder, STORAGE_STATUSES, &listing, &(struct error){0});
    if (listing.count)
        qsort(listing.entries, listing.count, sizeof *listing.entries, by_name);
    bool removed = true;
    for (size_t i = 0; removed && i < listing.count; i++) {
        const struct storage_entry *entry = &listing.entries[i];
        path.size = 0;
        buffer_printf(&path, "%s%s%s", folder, slash, entry->name.data);
        if (entry->status.kind == STORAGE_FOLDER)
            removed = visit_folder(self, buffer_text(&path), entry->name, error);
        else if (entry->status.kind == STORAGE_FILE)
            removed = visit_file(self, buffer_text(&path), entry, error);
    }
    buffer_release(&path);
    storage_listing_release(&listing);
    return removed;
}

/* From the oldest on, so that what is left never has a gap. */
static bool cut_log(struct expiry *self, struct error *error)
{
    for (const struct delta_entry *entry = self->listing.entries;
         entry < self->listing.entries + self->listing.count &&
         entry->version < self->retention.oldest_logged;
         entry++) {
        struct storage_status status;
        const char *path = delta_log_path(&self->path, self->config->folder, entry->name);
        int64_t size = storage_require(path, &status, error) ? (int64_t)status.size : -1;
        if (!remove_file(self, path, "log", size, error))
            return false;
    }
    return true;
}

/* Writers wait meanwhile, so the properties that count are those of the refreshed snapshot. */
static bool expire_locked(struct expiry *self, struct error *error)
{
    struct table_snapshot *snapshot = &self->snapshot;
    return table_snapshot_refresh(snapshot, error) &&
           delta_history_list(&self->listing, snapshot, error) &&
           delta_retention_choose(&self->retention, &self->listing, snapshot->metadata,
                                  self->config, self->command.context, error) &&
           replay(self, error) && remove_data(self, self->config->folder, error) &&
           cut_log(self, error);
}

static bool expire(struct command *command, struct error *error)
{
    struct expiry *self = (struct expiry *)command;
    const struct table_config *config = self->config = command->config;
    struct table_snapshot *snapshot = &self->snapshot;
    snapshot->folder = config->folder;
    if (!table_snapshot_load(snapshot, TABLE_NEWEST, error) ||
        !table_snapshot_exists(snapshot, error))
        return false;
    if (!delta_protocol_allows_expiring(snapshot->protocol, snapshot->metadata, &snapshot->schema,
                                        error))
        return error_prefix(error, "%s: ", config->folder);
    self->report = report_open(command->context, "file reason bytes", true, error);
    if (!self->report)
        return false;
    if (!writer_lease_open(&self->log, config->folder, DELTA_LOG, error))
        return false;
    writer_lease_lock(&self->log, LOCK_ALONE, command->context->reporter, config->folder);
    bool expired = expire_locked(self, error);
    folder_lock_close(&self->log);
    if (self->stray_change_files)
        context_warn(
            command->context,
            "%s: no commit in the log names %s of the files in _change_data, so those were "
            "left, with any deleted rows in them; the engine that wrote them can vacuum them",
            config->folder, phrase_count(self->stray_change_files).text);
    return expired && list_removed(self, error);
}

static void release(struct command *command)
{
    struct expiry *self = (struct expiry *)command;
    delta_listing_release(&self->listing);
    table_snapshot_release(&self->snapshot);
    map_release_items(&self->files);
    memory_free(self->removed);
    buffer_release(&self->path);
}

struct stream_operator *table_expire_open(struct context *context, const void *config,
                                          struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct expiry), expire, release);
}
