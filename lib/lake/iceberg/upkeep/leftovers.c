#include "lake/iceberg/upkeep/leftovers.h"

#include <stdlib.h>

#include "base/machine.h"
#include "format/avro/datum.h"
#include "format/avro/records.h"
#include "format/avro/writer.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/document.h"
#include "value/time/calendar.h"

#define FOLDER "data/_expired"
#define IDS_KEY "snapshots"
#define SCHEMA \
    "{\"type\":\"record\",\"name\":\"expired\",\"fields\":[{\"name\":\"path\",\"type\":" \
    "\"string\"}]}"

enum {
    TIME_DIGITS = 15,
    MOST_LISTS_AT_ONCE = 10
};

struct leftovers {
    const struct table_snapshot *snapshot;
    struct storage_listing listing; /* The oldest come first. */
    int64_t cutoff;                 /* In milliseconds. Lists from up to then have waited enough. */

    /* The list in hand. */
    const char *path;
    struct text_list files;
    struct arena arena;
};

static const char *path_in(struct arena *arena, const char *folder, const char *inner,
                           struct slice name)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s%.*s", folder, inner, SLICE_ARGS(name));
    const char *copy = arena_copy(arena, buffer_slice(&path)).data;
    buffer_release(&path);
    return copy;
}

bool iceberg_leftovers_write(const char *folder, const json_t *ids, struct text_list names,
                             struct error *error)
{
    struct buffer path = {0}, ids_text = {0};
    struct avro_writer writer;
    tree_write(&ids_text, ids);
    avro_writer_begin(&writer, SLICE(SCHEMA),
                      &(struct avro_pair){SLICE(IDS_KEY), buffer_slice(&ids_text)}, 1);
    for (size_t i = 0; i < names.count; i++) {
        avro_put_bytes(&writer.block, names.items[i]);
        avro_writer_end_record(&writer);
    }
    struct slice bytes = avro_writer_finish(&writer);
    buffer_printf(&path, "%s/" FOLDER "/%0*lld-%s.avro", folder, TIME_DIGITS,
                  (long long)(machine_wall_clock() / MILLISECOND), uuid_random().text);
    bool is_written = storage_put(
        buffer_text(&path), (struct storage_content){{&bytes, 1}, .makes_folders = true}, error);
    avro_writer_release(&writer);
    buffer_release(&ids_text);
    buffer_release(&path);
    return is_written;
}

/* -1 if the name is not that of a list. */
static int64_t time_of(const struct storage_entry *entry)
{
    const char *name = entry->name.data;
    bool is_list = strspn(name, "0123456789") == TIME_DIGITS && name[TIME_DIGITS] == '-' &&
                   slice_ends_with(entry->name, SLICE(".avro"));
    return is_list ? strtoll(name, NULL, 10) : -1;
}

static int compare_names(const void *a, const void *b)
{
    return slice_compare(((const struct storage_entry *)a)->name,
                         ((const struct storage_entry *)b)->name);
}

/* `older_than` may be NULL, and can only shorten the wait. */
static bool list_all(struct leftovers *self, const int64_t *older_than, struct error *error)
{
    const char *folder = self->snapshot->folder;
    int64_t wait;
    if (!iceberg_files_spared_for(iceberg_metadata_of(self->snapshot), &wait, error))
        return error_prefix(error, "%s: ", folder);
    if (older_than)
        wait = MIN(wait, *older_than / MILLISECOND);
    self->cutoff = machine_wall_clock() / MILLISECOND - wait;
    if (!storage_list(path_in(&self->arena, folder, FOLDER, SLICE("")), STORAGE_NAMES,
                      &self->listing, error))
        return false;
    if (self->listing.count)
        qsort(self->listing.entries, self->listing.count, sizeof *self->listing.entries,
              compare_names);
    return true;
}

bool iceberg_is_plain_name(struct slice name)
{
    if (!name.size || *name.data == '/' || memchr(name.data, '\0', name.size))
        return false;
    return !slice_starts_with(name, SLICE("../")) && !memmem(name.data, name.size, "/../", 4);
}

/* A catalog may lose a commit that it has accepted. The files of such an expiry are in use. */
static bool check_ids(const struct leftovers *self, const struct avro_header *header,
                      bool *are_gone)
{
    const struct slice *text = avro_header_find(header, IDS_KEY);
    json_t *ids = text ? json_loadb(text->data, text->size, 0, NULL) : NULL;
    size_t count = json_array_size(ids);
    *are_gone = true;
    for (size_t i = 0; i < count; i++)
        if (document_snapshot(document_of(self->snapshot),
                              json_integer_value(json_array_get(ids, i))))
            *are_gone = false;
    json_decref(ids);
    return count > 0;
}

static bool take_files(struct leftovers *self, struct avro_records *records)
{
    bool are_gone;
    if (!check_ids(self, &records->header, &are_gone))
        return false;
    for (uint64_t i = 0; are_gone && i < records->count; i++) {
        struct slice name = avro_take_bytes(&records->reader);
        if (records->reader.damaged || !iceberg_is_plain_name(name))
            return false;
        struct slice path = slice_of(path_in(&self->arena, self->snapshot->folder, "", name));
        arena_append(&self->arena, &self->files, path);
    }
    return true;
}

/* A list that another writer has just removed is empty. */
static bool read_list(struct leftovers *self, const struct storage_entry *entry,
                      struct error *error)
{
    arena_reset(&self->arena);
    self->path = path_in(&self->arena, self->snapshot->folder, FOLDER "/", entry->name);
    self->files = (struct text_list){0};
    struct buffer text = {0};
    bool is_absent;
    bool is_read = storage_read_all(self->path, &text, &is_absent, error);
    if (is_read && !is_absent) {
        struct avro_records records;
        if (!avro_records_open(&records, buffer_slice(&text), &self->arena, error) ||
            !take_files(self, &records))
            is_read = error_data(error,
                                 "%s: this list of expired files is damaged; remove it, which "
                                 "only leaves those files in place",
                                 self->path);
        avro_records_release(&records);
    }
    buffer_release(&text);
    return is_read;
}

static void release(struct leftovers *self)
{
    storage_listing_release(&self->listing);
    arena_release(&self->arena);
}

static bool remove_file(void *context, size_t index, struct error *error)
{
    const struct leftovers *self = context;
    return storage_remove(self->files.items[index].data, error);
}

bool iceberg_leftovers_remove(const struct table_snapshot *snapshot, struct error *error)
{
    struct leftovers self = {.snapshot = snapshot};
    bool is_done = list_all(&self, NULL, error);
    size_t removed = 0;
    for (size_t i = 0; is_done && i < self.listing.count && removed < MOST_LISTS_AT_ONCE; i++) {
        int64_t time = time_of(&self.listing.entries[i]);
        if (time < 0)
            continue;
        if (time > self.cutoff)
            break;
        is_done = read_list(&self, &self.listing.entries[i], error) &&
                  storage_for_each(snapshot->folder, self.files.count, remove_file, &self, error) &&
                  storage_remove(self.path, error);
        removed++;
    }
    release(&self);
    return is_done;
}

static bool note_list(struct leftovers *self, const struct storage_entry *entry,
                      struct expiry_plan *plan, struct error *error)
{
    if (!read_list(self, entry, error))
        return false;
    bool must_wait = time_of(entry) > self->cutoff;
    for (size_t i = 0; i < self->files.count; i++)
        if (!plan->note(plan, self->files.items[i].data, must_wait, error))
            return false;
    if (!must_wait)
        arena_append(&plan->arena, &plan->metadata, arena_copy(&plan->arena, slice_of(self->path)));
    return true;
}

bool iceberg_leftovers_note(struct expiry_plan *plan, struct error *error)
{
    struct leftovers self = {.snapshot = plan->snapshot};
    bool is_noted = list_all(&self, plan->older_than, error);
    for (size_t i = 0; is_noted && i < self.listing.count; i++)
        if (time_of(&self.listing.entries[i]) >= 0)
            is_noted = note_list(&self, &self.listing.entries[i], plan, error);
    release(&self);
    return is_noted;
}
