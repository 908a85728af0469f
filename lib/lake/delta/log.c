#include "lake/delta/log.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text/path.h"
#include "base/uuid.h"
#include "value/time/calendar.h"

enum {
    VERSION_DIGITS = 20,
    LONG_LOG = 100, /* A shorter one is always listed whole. */
    NEAR_PROBES = 32,
    MOMENT = 250 /* Milliseconds, for a commit and its checkpoint to be written. */
};

const char *delta_log_path(struct buffer *room, const char *folder, const char *name)
{
    room->size = 0;
    buffer_printf(room, "%s/" DELTA_LOG "/%s", folder, name);
    return buffer_text(room);
}

const char *delta_log_version_path(struct buffer *room, const char *folder, int64_t version,
                                   const char *ending)
{
    delta_log_path(room, folder, "");
    buffer_printf(room, "%0*lld%s", VERSION_DIGITS, (long long)version, ending);
    return buffer_text(room);
}

static bool has_uuid(const char *ending)
{
    struct uuid uuid;
    char bytes[UUID_SIZE];
    int length = 0;
    if (sscanf(ending, ".checkpoint.%36[0-9a-fA-F-].%n", uuid.text, &length) != 1 || !length)
        return false;
    return uuid_read(slice_of(uuid.text), bytes) &&
           (strcmp(ending + length, "json") == 0 || strcmp(ending + length, "parquet") == 0);
}

/* N from .checkpoint.I.N.parquet, 1 for a checkpoint in one file, and 0 for anything else. */
static size_t parts_in_name(const struct delta_entry *entry)
{
    const char *ending = entry->name + VERSION_DIGITS;
    int length = 0;
    if (entry->has_uuid || strcmp(ending, DELTA_CHECKPOINT) == 0)
        return 1;
    int found = sscanf(ending, ".checkpoint.%*10[0-9].%*10[0-9].parquet%n", &length);
    bool is_part = found == 0 && length == sizeof ".checkpoint.0000000001.0000000002.parquet" - 1 &&
                   !ending[length];
    return is_part ? strtoul(ending + strlen(".checkpoint.0000000001."), NULL, 10) : 0;
}

static int compare_entries(const void *left, const void *right)
{
    const struct delta_entry *a = left, *b = right;
    if (a->version != b->version)
        return COMPARE(a->version, b->version);
    if (a->parts != b->parts)
        return COMPARE(a->parts, b->parts);
    return strcmp(a->name, b->name);
}

/* What lies before a gap is of no use once a checkpoint follows. */
static void find_snapshots(struct delta_listing *listing)
{
    int64_t reached = -1;
    struct delta_entry *end = listing->entries + listing->count;
    for (struct delta_entry *entry = listing->entries, *next; entry < end; entry = next) {
        for (next = entry + 1; next < end && next->version == entry->version && entry->parts > 1 &&
                               next->parts == entry->parts;
             next++)
            next->parts = 0;
        if (entry->parts != (size_t)(next - entry))
            entry->parts = 0;
        bool is_after_gap = entry->parts && entry->version > reached;
        bool is_first_commit = entry->is_commit && entry->version == 0;
        if (is_after_gap || is_first_commit)
            listing->oldest = reached = entry->version;
        if (entry->is_commit && entry->version == reached + 1)
            reached++;
        if (entry->parts || entry->is_commit)
            listing->newest = entry->version;
    }
}

static void add_entry(struct delta_listing *listing, const struct storage_entry *stored)
{
    const char *name = stored->name.data;
    if (strspn(name, "0123456789") != VERSION_DIGITS || strncmp(name, "00", 2) != 0)
        return;
    struct delta_entry entry = {arena_copy(&listing->arena, slice_of(name)).data,
                                strtoll(name, NULL, 10),
                                .is_commit = strcmp(name + VERSION_DIGITS, DELTA_COMMIT) == 0};
    entry.has_uuid = has_uuid(name + VERSION_DIGITS);
    entry.parts = parts_in_name(&entry);
    entry.status = stored->status;
    ARRAY_RESERVE(listing->entries, listing->capacity, listing->count + 1);
    listing->entries[listing->count++] = entry;
}

/* Releases `stored`. */
static void take_entries(struct delta_listing *listing, struct storage_listing *stored)
{
    listing->count = 0;
    listing->oldest = listing->newest = -1;
    for (size_t i = 0; i < stored->count; i++)
        add_entry(listing, &stored->entries[i]);
    storage_listing_release(stored);
    if (listing->count)
        qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    find_snapshots(listing);
}

bool delta_log_list(struct delta_listing *listing, const char *folder, struct error *error)
{
    struct buffer path = {0};
    struct storage_listing stored = {0};
    bool listed = storage_list(delta_log_path(&path, folder, ""), STORAGE_NAMES, &stored, error);
    if (!listed && !storage_is_remote(folder))
        error_write_system(error, folder, "open it as a table's folder");
    take_entries(listing, &stored);
    buffer_release(&path);
    return listed;
}

int64_t delta_log_hint(const char *folder)
{
    struct buffer path = {0}, text = {0};
    bool is_absent;
    delta_log_path(&path, folder, DELTA_HINT);
    if (storage_is_remote(folder) || storage_kind_at(path.data) == STORAGE_FILE)
        storage_read_all(path.data, &text, &is_absent, &(struct error){0});
    json_t *hint = json_loadb(buffer_text(&text), text.size, 0, NULL);
    int64_t version = tree_integer_at(hint, "version", -1);
    json_decref(hint);
    buffer_release(&path);
    buffer_release(&text);
    return version;
}

/* Adds the file if it is there. */
static bool probe(struct storage_listing *found, const char *folder, int64_t version,
                  const char *ending)
{
    struct buffer path = {0};
    delta_log_version_path(&path, folder, version, ending);
    bool is_there = storage_kind_at(path.data) != STORAGE_ABSENT;
    if (is_there) {
        struct slice name = arena_copy(&found->arena, path_name(buffer_slice(&path)));
        storage_listing_add(found, (struct storage_entry){.name = name});
    }
    buffer_release(&path);
    return is_there;
}

/* Whether no file has come to the log or left it since about when this commit says it was made. */
static bool is_untouched_since(const char *folder, int64_t version)
{
    struct buffer path = {0};
    struct storage_status status;
    struct error ignored;
    json_t *actions = NULL;
    bool is_read = storage_stat(delta_log_path(&path, folder, ""), &status, &ignored) &&
                   delta_log_read(folder, version, &actions, &ignored);
    int64_t made = tree_integer_at(delta_log_action(actions, "commitInfo"), "timestamp", 0);
    int64_t changed = status.changed / MILLISECOND;
    json_decref(actions);
    buffer_release(&path);
    return is_read && made >= changed - MOMENT && made <= changed + MOMENT;
}

/* A local folder cannot be listed from a name on, so each commit is asked for. A log that has lost
 * some commits must not seem to end there. So the next few are asked for too; and since more than
 * those are not made and lost in a moment, the folder must not have changed after the last commit.
 * False if only a whole listing can tell where the log ends. */
static bool probe_from(struct storage_listing *found, const char *folder, int64_t version)
{
    if (!probe(found, folder, version, DELTA_CHECKPOINT))
        return false;
    while (probe(found, folder, version, DELTA_COMMIT))
        version++;
    for (int64_t gap = 1; gap <= NEAR_PROBES; gap++)
        probe(found, folder, version + gap, DELTA_COMMIT);
    return is_untouched_since(folder, version - 1);
}

bool delta_log_list_end(struct delta_listing *listing, const char *folder, int64_t version)
{
    int64_t hint = version < LONG_LOG ? -1 : delta_log_hint(folder);
    if (hint < LONG_LOG || hint > MIN(version, INT64_MAX / 2))
        return false;
    struct storage_listing stored = {0};
    bool listed;
    if (storage_is_remote(folder)) {
        struct buffer path = {0};
        char start[VERSION_DIGITS + 1];
        snprintf(start, sizeof start, "%0*lld", VERSION_DIGITS, (long long)hint);
        listed = storage_list_after(delta_log_path(&path, folder, ""), start, &stored,
                                    &(struct error){0});
        buffer_release(&path);
    } else {
        listed = probe_from(&stored, folder, hint);
    }
    take_entries(listing, &stored);
    /* A checkpoint without its commit may be all that is left of an old part of the log. */
    for (size_t i = 0; listed && i < listing->count; i++)
        if (listing->entries[i].is_commit && listing->entries[i].version == hint)
            return listing->oldest == hint;
    return false;
}

void delta_listing_release(struct delta_listing *listing)
{
    memory_free(listing->entries);
    arena_release(&listing->arena);
}

bool delta_log_time(struct delta_listing *listing, const char *folder, struct error *error)
{
    struct buffer path = {0};
    bool timed = true;
    int64_t last = -1;
    for (struct delta_entry *entry = listing->entries;
         timed && entry < listing->entries + listing->count; entry++) {
        struct storage_status status = entry->status;
        if (!entry->is_commit)
            continue;
        if (status.kind == STORAGE_ABSENT)
            timed = storage_stat(delta_log_path(&path, folder, entry->name), &status, error);
        if (status.kind == STORAGE_ABSENT) { /* It has expired since the log was listed. */
            entry->is_commit = false;
            continue;
        }
        entry->time = MAX(last + 1, MIN(status.modified, TIME_MAX / 2) / MILLISECOND);
        last = entry->time;
    }
    buffer_release(&path);
    return timed;
}

bool delta_log_parse(struct slice text, const char *path, const char *noun, json_t *actions,
                     struct error *error)
{
    for (size_t number = 1; text.size; number++) {
        struct slice line = slice_take_line(&text);
        json_error_t problem;

        if (!slice_trim(line).size)
            continue;
        json_t *action = json_loadb(line.data, line.size, JSON_ALLOW_NUL, &problem);
        if (!action)
            return error_data(error, "%s:%zu: the %s is damaged: %s", path, number, noun,
                              problem.text);
        json_array_append_new(actions, action);
    }
    if (!json_array_size(actions))
        return error_data(error, "%s: the %s is empty, so it is damaged", path, noun);
    return true;
}

bool delta_log_read(const char *folder, int64_t version, json_t **actions, struct error *error)
{
    struct buffer path = {0}, text = {0};
    bool is_absent;
    *actions = NULL;
    delta_log_version_path(&path, folder, version, DELTA_COMMIT);
    bool read = storage_read_all(path.data, &text, &is_absent, error);
    if (read && !is_absent) {
        *actions = json_array();
        read = delta_log_parse(buffer_slice(&text), path.data, "commit", *actions, error);
    }
    if (!read) {
        json_decref(*actions);
        *actions = NULL;
    }
    buffer_release(&path);
    buffer_release(&text);
    return read;
}

static bool read_one_of_run(void *context, size_t index, struct error *error)
{
    struct delta_log_run *run = context;
    return delta_log_read(run->folder, run->first + (int64_t)index, &run->commits[index], error);
}

bool delta_log_read_next(struct delta_log_run *run, int64_t version, int64_t last, json_t **actions,
                         struct error *error)
{
    if (!storage_is_remote(run->folder))
        return delta_log_read(run->folder, version, actions, error);
    *actions = NULL;
    if (version < run->first || version >= run->first + (int64_t)run->count) {
        delta_log_run_release(run);
        run->first = version;
        run->count = last > version ? (size_t)MIN(last - version + 1, DELTA_LOG_RUN) : 1;
        if (!storage_for_each(run->folder, run->count, read_one_of_run, run, error))
            return false;
    }
    *actions = run->commits[version - run->first];
    run->commits[version - run->first] = NULL;
    return true;
}

void delta_log_run_release(struct delta_log_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        json_decref(run->commits[i]);
    *run = (struct delta_log_run){.folder = run->folder};
}

bool delta_log_write(const char *folder, int64_t version, const json_t *actions,
                     struct storage_receipt *receipt, struct error *error)
{
    struct buffer path = {0}, text = {0};
    for (size_t i = 0; i < json_array_size(actions); i++) {
        tree_write(&text, json_array_get(actions, i));
        buffer_add_byte(&text, '\n');
    }
    struct slice lines = buffer_slice(&text);
    struct storage_content content = {.pieces = {&lines, 1}};
    delta_log_version_path(&path, folder, version, DELTA_COMMIT);
    bool written = storage_put_if_absent(path.data, content, receipt, error);
    buffer_release(&path);
    buffer_release(&text);
    return written;
}

json_t *delta_log_action(const json_t *actions, const char *kind)
{
    for (size_t i = 0; i < json_array_size(actions); i++)
        if (json_is_object(json_object_get(json_array_get(actions, i), kind)))
            return json_object_get(json_array_get(actions, i), kind);
    return NULL;
}
