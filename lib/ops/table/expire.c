/* expire: forgets old versions, and removes the files that only they need. A file is known by its
 * identity, however the log spells its path. One that the log has never named is left alone, unless
 * it is what a run of ours that has ended left behind.
 *
 * On S3 there is no lock, and the table is listed once, before the plan is made. */
#include "ops/table/verbs.h"

#include <stdlib.h>

#include "base/text/path.h"
#include "io/folder.h"
#include "io/storage.h"
#include "lake/recognise.h"
#include "lake/table_format.h"
#include "lake/writer_lease.h"
#include "operator/command.h"
#include "operator/report.h"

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
    struct expiry_plan plan;
    uint64_t stray_change_files;
    struct table_snapshot snapshot;
    struct map files;
    struct removed_file *removed;
    size_t count, capacity;
    struct buffer path;
    struct storage_listing objects; /* On S3, all that is under the folder, by name. */
    bool defers_removal;            /* Files are only noted, to be removed many at once. */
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

static bool note_path(struct expiry_plan *plan, const char *path, bool is_needed,
                      struct error *error)
{
    struct expiry *self = (struct expiry *)((char *)plan - offsetof(struct expiry, plan));
    struct storage_status status;
    if (!storage_identify(path, &status, error))
        return false;
    if (status.kind != STORAGE_ABSENT)
        known_file(self, &status, true)->is_needed |= is_needed;
    return true;
}

/* The list waits, since whoever reads it could keep writers waiting, or go away halfway. */
static bool remove_file(struct expiry *self, const char *path, const char *reason, int64_t size,
                        struct error *error)
{
    struct arena *arena = &self->plan.arena;
    ARRAY_RESERVE(self->removed, self->capacity, self->count + 1);
    self->removed[self->count++] =
        (struct removed_file){arena_copy(arena, slice_of(path)), reason, size};
    return self->config->dry_run || self->defers_removal || storage_remove(path, error);
}

static bool remove_deferred(void *context, size_t index, struct error *error)
{
    const struct expiry *self = context;
    return self->config->dry_run || storage_remove(self->removed[index].path.data, error);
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

static bool is_change_file(struct expiry *self, const char *path)
{
    if (!self->snapshot.format->change_folder)
        return false;
    const char *within_table = path + strlen(self->config->folder) - 1;
    self->path.size = 0;
    buffer_printf(&self->path, "/%s/", self->snapshot.format->change_folder);
    return strstr(within_table, buffer_text(&self->path)) &&
           slice_ends_with(slice_of(path), SLICE(".parquet"));
}

static bool visit_file(struct expiry *self, const char *path, const struct storage_entry *entry,
                       struct error *error)
{
    int64_t size = (int64_t)entry->status.size;
    const struct known_file *file = known_file(self, &entry->status, false);
    if (file)
        return file->is_needed || remove_file(self, path, "expired", size, error);
    if (entry->status.modified / SECOND > self->plan.cutoff / SECOND)
        return true;
    if (writer_lease_has_ended(&self->log, path_name(slice_of(path)).data, entry->status.modified))
        return remove_file(self, path, "abandoned", size, error);
    if (is_change_file(self, path))
        self->stray_change_files++;
    return true;
}

static bool remove_data(struct expiry *self, const char *folder, struct error *error);

static bool visit_folder(struct expiry *self, const char *path, struct slice name,
                         struct error *error)
{
    if (table_may_be_at(path))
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

/* Lists the folders of any tables that are within ours, as in "inner/". */
static void find_inner_tables(struct expiry *self, struct text_list *tables)
{
    for (size_t i = 0; i < self->objects.count; i++) {
        struct slice table = table_folder_in(self->objects.entries[i].name.data);
        if (table.size && text_list_find(*tables, table) < 0)
            arena_append(&self->plan.arena, tables, table);
    }
}

static bool starts_with_any(struct slice name, struct text_list starts)
{
    for (size_t i = 0; i < starts.count; i++)
        if (slice_starts_with(name, starts.items[i]))
            return true;
    return false;
}

static bool has_expired_objects(struct expiry *self)
{
    for (size_t i = 0; i < self->objects.count; i++) {
        const struct known_file *file = known_file(self, &self->objects.entries[i].status, false);
        if (file && !file->is_needed)
            return true;
    }
    return false;
}

static bool remove_objects(struct expiry *self, struct error *error)
{
    const struct commit_operations *commits = &self->snapshot.format->commits;
    bool needs_notice =
        commits->give_notice_of_expiry && !self->config->dry_run && has_expired_objects(self);
    if (needs_notice && !commits->give_notice_of_expiry(&self->plan, error))
        return false;
    const char *folder = self->config->folder;
    const char *slash = slice_ends_with(slice_of(folder), SLICE("/")) ? "" : "/";
    struct text_list inner_tables = {0};
    struct buffer path = {0};
    bool removed = true;
    find_inner_tables(self, &inner_tables);
    self->defers_removal = true;
    for (size_t i = 0; removed && i < self->objects.count; i++) {
        const struct storage_entry *entry = &self->objects.entries[i];
        if (starts_with_any(entry->name, inner_tables))
            continue;
        path.size = 0;
        buffer_printf(&path, "%s%s%s", folder, slash, entry->name.data);
        removed = visit_file(self, buffer_text(&path), entry, error);
    }
    self->defers_removal = false;
    buffer_release(&path);
    return removed && storage_for_each(folder, self->count, remove_deferred, self, error);
}

static bool list_objects(struct expiry *self, struct error *error)
{
    if (!storage_list_below(self->config->folder, &self->objects, error))
        return false;
    if (self->objects.count)
        qsort(self->objects.entries, self->objects.count, sizeof *self->objects.entries, by_name);
    return true;
}

/* -1 if it is not known. The path is the table's folder, a slash and a name. */
static int64_t size_of(const struct expiry *self, const char *path)
{
    struct storage_entry wanted = {.name = slice_of(path + strlen(self->config->folder) + 1)};
    if (!self->objects.count)
        return storage_require(path, &wanted.status, &(struct error){0})
                   ? (int64_t)wanted.status.size
                   : -1;
    const struct storage_entry *found =
        bsearch(&wanted, self->objects.entries, self->objects.count, sizeof wanted, by_name);
    return found ? (int64_t)found->status.size : -1;
}

static bool remove_metadata(struct expiry *self, struct error *error)
{
    for (size_t i = 0; i < self->plan.metadata.count; i++) {
        const char *path = self->plan.metadata.items[i].data;
        int64_t size = size_of(self, path);
        if (!remove_file(self, path, "log", size, error))
            return false;
    }
    for (size_t i = 0; !self->config->dry_run && i < self->plan.intents.count; i++)
        if (!storage_remove(self->plan.intents.items[i].data, error))
            return false;
    return true;
}

/* Writers wait meanwhile, so the properties that count are those of the refreshed snapshot. */
static bool expire_locked(struct expiry *self, struct error *error)
{
    const struct table_config *config = self->config;
    self->plan = (struct expiry_plan){
        .snapshot = &self->snapshot,
        .older_than = config->older_than.given ? &config->older_than.nanoseconds : NULL,
        .keep = config->keep,
        .dry_run = config->dry_run,
        .reporter = self->command.context->reporter,
        .note = note_path,
    };
    bool is_remote = storage_is_remote(config->folder);
    if (is_remote && !list_objects(self, error))
        return false;
    if (!table_snapshot_refresh(&self->snapshot, error) ||
        !self->snapshot.format->commits.plan_expiry(&self->plan, error))
        return false;
    bool removed =
        is_remote ? remove_objects(self, error) : remove_data(self, config->folder, error);
    return removed && remove_metadata(self, error);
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
    if (!snapshot->format->commits.allows_expiring(snapshot, error))
        return error_prefix(error, "%s: ", config->folder);
    self->report = report_open(command->context, "file reason bytes", true, error);
    if (!self->report)
        return false;
    if (!writer_lease_open(&self->log, config->folder, snapshot->format->log_folder, error))
        return false;
    writer_lease_lock(&self->log, LOCK_ALONE, command->context->reporter, config->folder);
    bool expired = expire_locked(self, error);
    folder_lock_close(&self->log);
    if (self->stray_change_files)
        context_warn(
            command->context,
            "%s: no commit in the log names %s of the files in %s, so those were "
            "left, with any deleted rows in them; the engine that wrote them can vacuum them",
            config->folder, phrase_count(self->stray_change_files).text,
            snapshot->format->change_folder);
    return expired && list_removed(self, error);
}

static void release(struct command *command)
{
    struct expiry *self = (struct expiry *)command;
    arena_release(&self->plan.arena);
    table_snapshot_release(&self->snapshot);
    map_release_items(&self->files);
    storage_listing_release(&self->objects);
    memory_free(self->removed);
    buffer_release(&self->path);
}

struct stream_operator *table_expire_open(struct context *context, const void *config,
                                          struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct expiry), expire, release);
}
