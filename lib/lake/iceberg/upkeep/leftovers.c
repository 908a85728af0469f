#include "lake/iceberg/upkeep/leftovers.h"

#include "base/machine.h"
#include "format/avro/datum.h"
#include "format/avro/records.h"
#include "lake/iceberg/upkeep/expired_folder.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/document.h"
#include "value/time/calendar.h"

#define IDS_KEY "snapshots"

enum {
    MOST_LISTS_AT_ONCE = 10
};

struct leftovers {
    const struct table_snapshot *snapshot;
    struct text_list lists; /* Their paths. The oldest come first. */
    int64_t cutoff;
    struct text_list files; /* Of the list in hand. */
    struct arena arena;
};

bool iceberg_leftovers_write(const char *folder, const json_t *ids, struct text_list names,
                             struct error *error)
{
    struct buffer path = {0};
    struct expired_file file = {EXPIRED_LEFTOVERS, IDS_KEY, ids, names};
    bool is_written = expired_folder_write(folder, file, &path, error);
    buffer_release(&path);
    return is_written;
}

bool iceberg_leftovers_cutoff(const struct table_snapshot *snapshot, const int64_t *older_than,
                              int64_t *cutoff, struct error *error)
{
    int64_t wait;
    if (!iceberg_files_spared_for(iceberg_metadata_of(snapshot), &wait, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (older_than)
        wait = MIN(wait, *older_than / MILLISECOND);
    *cutoff = machine_wall_clock() / MILLISECOND - wait;
    return true;
}

static bool list_all(struct leftovers *self, const int64_t *older_than, struct error *error)
{
    return iceberg_leftovers_cutoff(self->snapshot, older_than, &self->cutoff, error) &&
           expired_folder_list(self->snapshot->folder, EXPIRED_LEFTOVERS, &self->lists,
                               &self->arena, error);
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
        struct buffer path = {0};
        buffer_printf(&path, "%s/%.*s", self->snapshot->folder, SLICE_ARGS(name));
        arena_append(&self->arena, &self->files, arena_copy(&self->arena, buffer_slice(&path)));
        buffer_release(&path);
    }
    return true;
}

/* A list that another writer has just removed is empty. */
static bool read_list(struct leftovers *self, const char *path, struct error *error)
{
    self->files = (struct text_list){0};
    struct buffer text = {0};
    bool is_absent;
    bool is_read = storage_read_all(path, &text, &is_absent, error);
    if (is_read && !is_absent) {
        struct avro_records records;
        if (!avro_records_open(&records, buffer_slice(&text), &self->arena, error) ||
            !take_files(self, &records))
            is_read = error_data(error,
                                 "%s: this list of expired files is damaged; remove it, which "
                                 "only leaves those files in place",
                                 path);
        avro_records_release(&records);
    }
    buffer_release(&text);
    return is_read;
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
    for (size_t i = 0; is_done && i < MIN(self.lists.count, MOST_LISTS_AT_ONCE); i++) {
        const char *path = self.lists.items[i].data;
        if (expired_folder_time_of(path) > self.cutoff)
            break;
        is_done = read_list(&self, path, error) &&
                  storage_for_each(snapshot->folder, self.files.count, remove_file, &self, error) &&
                  storage_remove(path, error);
    }
    arena_release(&self.arena);
    return is_done;
}

static bool note_list(struct leftovers *self, const char *path, struct expiry_plan *plan,
                      struct error *error)
{
    if (!read_list(self, path, error))
        return false;
    bool must_wait = expired_folder_time_of(path) > self->cutoff;
    for (size_t i = 0; i < self->files.count; i++)
        if (!plan->note(plan, self->files.items[i].data, must_wait, error))
            return false;
    if (!must_wait)
        arena_append(&plan->arena, &plan->metadata, arena_copy(&plan->arena, slice_of(path)));
    return true;
}

bool iceberg_leftovers_note(struct expiry_plan *plan, struct error *error)
{
    struct leftovers self = {.snapshot = plan->snapshot};
    bool is_noted = list_all(&self, plan->older_than, error);
    for (size_t i = 0; is_noted && i < self.lists.count; i++)
        is_noted = note_list(&self, self.lists.items[i].data, plan, error);
    arena_release(&self.arena);
    return is_noted;
}
