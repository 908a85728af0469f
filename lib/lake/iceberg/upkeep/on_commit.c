#include "lake/iceberg/upkeep/on_commit.h"

#include "lake/iceberg/snapshot.h"
#include "lake/iceberg/upkeep/expiry.h"
#include "lake/iceberg/upkeep/leftovers.h"
#include "lake/iceberg/upkeep/properties.h"

enum {
    EXPIRED_AT_ONCE = 10
};

struct round {
    struct expiry_plan plan;
    struct map files;
};

/* A file within the table's folder, by its path from there. */
struct noted_file {
    struct map_key name;
    bool is_needed;
};

/* A property that cannot be understood makes it due, so that the failure is reported. */
bool iceberg_expiry_is_due(const struct table_snapshot *snapshot)
{
    const struct iceberg_metadata *metadata = iceberg_metadata_of(snapshot);
    if (!metadata || !iceberg_expires_on_commit(metadata))
        return false;
    struct expiry_plan plan = {0};
    struct expired expired = {json_array(), json_array()};
    bool is_chosen =
        iceberg_choose_expired(metadata, EXPIRY_ON_COMMIT, &plan, &expired, &(struct error){0});
    bool is_due = !is_chosen || json_array_size(expired.snapshots) >= EXPIRED_AT_ONCE;
    json_decref(expired.references);
    json_decref(expired.snapshots);
    arena_release(&plan.arena);
    return is_due;
}

static bool note_file(struct expiry_plan *plan, const char *path, bool is_needed,
                      struct error *error)
{
    struct round *self = (struct round *)plan;
    struct slice folder = slice_of(plan->snapshot->folder);
    (void)error;
    while (slice_ends_with(folder, SLICE("/")))
        folder.size--;
    if (!slice_starts_with(slice_of(path), folder) || path[folder.size] != '/')
        return true;
    const char *name = path + folder.size;
    struct map_key key = map_key_of(slice_of(name + strspn(name, "/")));
    struct noted_file *file = map_find(&self->files, &key);
    if (!file)
        file = map_add_copy(&self->files, key, sizeof *file);
    file->is_needed |= is_needed;
    return true;
}

static bool list_leftovers(struct round *self, const json_t *ids, struct error *error)
{
    struct text_list names = {0};
    size_t cursor = 0;
    for (const struct noted_file *file; (file = map_next(&self->files, &cursor));)
        if (!file->is_needed && iceberg_is_plain_name(file->name.bytes))
            arena_append(&self->plan.arena, &names, file->name.bytes);
    return !names.count || iceberg_leftovers_write(self->plan.snapshot->folder, ids, names, error);
}

static bool remove_intents(const struct expiry_plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->intents.count; i++)
        if (!storage_remove(plan->intents.items[i].data, error))
            return false;
    return true;
}

bool iceberg_expire_on_commit(struct table_snapshot *snapshot, struct reporter *reporter,
                              struct error *error)
{
    struct round self = {.plan = {.snapshot = snapshot, .reporter = reporter, .note = note_file}};
    json_t *ids = json_array();
    bool is_done = table_snapshot_refresh(snapshot, error) &&
                   iceberg_expire(&self.plan, EXPIRY_ON_COMMIT, ids, error) &&
                   list_leftovers(&self, ids, error) && remove_intents(&self.plan, error) &&
                   iceberg_leftovers_remove(snapshot, error);
    json_decref(ids);
    map_release_items(&self.files);
    arena_release(&self.plan.arena);
    return is_done;
}
