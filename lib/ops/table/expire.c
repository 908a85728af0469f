/* expire: forgets old versions, and removes the files that only they need. A file is known by its
 * inode, however the log spells its path. One that the log has never named is left alone, unless it
 * is what a run of ours that has ended left behind. */
#include "ops/table/verbs.h"

#include <errno.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lake/delta/checkpoint.h"
#include "lake/delta/history.h"
#include "lake/delta/protocol.h"
#include "lake/delta/vector.h"
#include "operator/command.h"
#include "operator/report.h"
#include "ops/table/retention.h"
#include "ops/table/writer_lease.h"

struct removed_file {
    struct slice path;
    const char *reason;
    int64_t size;
};

struct expiry {
    struct command command;
    const struct delta_config *config;
    struct report *report;
    int log;
    struct delta_retention retention;
    uint64_t stray_change_files;
    struct delta_listing listing;
    struct delta_snapshot snapshot;
    struct map files;
    struct removed_file *removed;
    size_t count, capacity;
    struct buffer path;
};

struct known_file {
    struct map_key key;
    bool is_needed;
};

static struct known_file *known_file(struct expiry *self, const struct stat *status, bool adds)
{
    uint64_t identity[] = {status->st_dev, status->st_ino};
    struct map_key key = map_key_of((struct slice){(const char *)identity, sizeof identity});
    struct known_file *file = map_find(&self->files, &key);
    return file || !adds ? file : map_add_copy(&self->files, key, sizeof *file);
}

static bool note_path(struct expiry *self, bool is_needed, struct error *error)
{
    struct stat status;
    if (!self->path.size)
        return true;
    if (stat(buffer_text(&self->path), &status))
        return errno == ENOENT || error_system(error, self->path.data, "open");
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
        if (!delta_snapshot_step(&self->snapshot, NULL, error))
            return false;
    return true;
}

/* Whatever a kept version has is in the last one, or was removed on the way there. */
static bool replay(struct expiry *self, struct error *error)
{
    struct delta_snapshot *snapshot = &self->snapshot;
    const struct delta_listing *listing = &self->listing;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->entries[i].is_commit &&
            !note_change_files(self, listing->entries[i].version, error))
            return false;
    if (!delta_snapshot_load(snapshot, listing->oldest, error) ||
        !step_to(self, self->retention.oldest_logged, error))
        return false;
    if (!self->config->dry_run && snapshot->version > listing->oldest &&
        !delta_checkpoint_write(snapshot, error))
        return false;
    if (!step_to(self, self->retention.oldest_readable, error) ||
        !note_removed_files(self, error) || !note_needed_files(self, snapshot->files, error))
        return false;
    json_object_clear(snapshot->tombstones);
    return delta_snapshot_refresh(snapshot, error) &&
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
    return self->config->dry_run || unlink(path) == 0 || errno == ENOENT ||
           error_system(error, path, "remove");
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

static bool is_change_file(const struct expiry *self, const FTSENT *item)
{
    const char *within_table = item->fts_path + strlen(self->config->folder) - 1;
    return strstr(within_table, "/_change_data/") &&
           slice_ends_with(slice_of(item->fts_name), SLICE(".parquet"));
}

static bool visit(struct expiry *self, FTS *walk, FTSENT *item, struct error *error)
{
    const struct stat *status = item->fts_statp;
    if (item->fts_info == FTS_D && item->fts_level &&
        access(delta_log_path(&self->path, item->fts_path, ""), F_OK) == 0)
        fts_set(walk, item, FTS_SKIP); /* Another table. */
    if (item->fts_info == FTS_DP && item->fts_level && strchr(item->fts_name, '=') &&
        !self->config->dry_run && !writer_lease_any(self->log))
        rmdir(item->fts_path); /* A partition's folder, if it is empty. */
    if (item->fts_info != FTS_F)
        return true;
    const struct known_file *file = known_file(self, status, false);
    bool is_old_stray = !file && status->st_mtim.tv_sec <= self->retention.cutoff / SECOND;
    bool is_abandoned = is_old_stray && writer_lease_on(self->log, item->fts_name) == CLAIM_ENDED;
    if (is_old_stray && !is_abandoned && is_change_file(self, item))
        self->stray_change_files++;
    return !(is_abandoned || (file && !file->is_needed)) ||
           remove_file(self, item->fts_path, is_abandoned ? "abandoned" : "expired",
                       status->st_size, error);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool remove_data(struct expiry *self, struct error *error)
{
    FTS *walk = fts_open((char *[]){(char *)self->config->folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    bool removed = walk || error_system(error, self->config->folder, "open");
    for (FTSENT *item; removed && (item = fts_read(walk));)
        removed = visit(self, walk, item, error);
    if (walk)
        fts_close(walk);
    return removed;
}

/* From the oldest on, so that what is left never has a gap. */
static bool cut_log(struct expiry *self, struct error *error)
{
    for (const struct delta_entry *entry = self->listing.entries;
         entry < self->listing.entries + self->listing.count &&
         entry->version < self->retention.oldest_logged;
         entry++) {
        struct stat status;
        const char *path = delta_log_path(&self->path, self->config->folder, entry->name);
        if (!remove_file(self, path, "log", stat(path, &status) ? -1 : status.st_size, error))
            return false;
    }
    return true;
}

/* Writers wait meanwhile, so the properties that count are those of the refreshed snapshot. */
static bool expire_locked(struct expiry *self, struct error *error)
{
    struct delta_snapshot *snapshot = &self->snapshot;
    return delta_snapshot_refresh(snapshot, error) &&
           delta_history_list(&self->listing, snapshot, error) &&
           delta_retention_choose(&self->retention, &self->listing, snapshot->metadata,
                                  self->config, self->command.context, error) &&
           replay(self, error) && remove_data(self, error) && cut_log(self, error);
}

static bool expire(struct command *command, struct error *error)
{
    struct expiry *self = (struct expiry *)command;
    const struct delta_config *config = self->config = command->config;
    struct delta_snapshot *snapshot = &self->snapshot;
    snapshot->folder = config->folder;
    if (!delta_snapshot_load(snapshot, DELTA_NEWEST, error) ||
        !delta_snapshot_exists(snapshot, error))
        return false;
    if (!delta_protocol_allows_expiring(snapshot->protocol, snapshot->metadata, &snapshot->schema,
                                        error))
        return error_prefix(error, "%s: ", config->folder);
    self->report = report_open(command->context, "file reason bytes", true, error);
    if (!self->report)
        return false;
    self->log = delta_log_open(config->folder, error);
    if (self->log < 0)
        return false;
    delta_log_lock(self->log, LOCK_EX, command->context, config->folder);
    bool expired = expire_locked(self, error);
    close(self->log);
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
    delta_snapshot_release(&self->snapshot);
    map_release_items(&self->files);
    memory_free(self->removed);
    buffer_release(&self->path);
}

struct stream_operator *delta_expire_open(struct context *context, const void *config,
                                          struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct expiry), expire, release);
}
