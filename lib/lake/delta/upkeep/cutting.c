#include "lake/delta/upkeep/cutting.h"

#include "base/machine.h"
#include "lake/delta/history.h"
#include "lake/delta/properties.h"
#include "lake/delta/upkeep/checkpoint.h"
#include "lake/writer_lease.h"

enum {
    /* Cutting lists the whole log, so a long one is cut less often. */
    SHORT_LOG_INTERVAL = 100,
    LONG_LOG_INTERVAL = 1000,
    LONG_LOG = 10000
};

struct sidecar {
    struct map_key key;
    bool is_needed;
};

static bool note_sidecars(struct map *sidecars, const char *folder, const struct delta_entry *entry,
                          bool is_needed, struct error *error)
{
    struct arena arena = {0};
    struct text_list names = {0};
    bool listed = delta_checkpoint_list_sidecars(folder, entry, &names, &arena, error);
    for (size_t i = 0; i < names.count; i++) {
        struct map_key key = map_key_of(names.items[i]);
        struct sidecar *sidecar = map_find(sidecars, &key);
        if (!sidecar)
            sidecar = map_add_copy(sidecars, key, sizeof *sidecar);
        sidecar->is_needed |= is_needed;
    }
    arena_release(&arena);
    return listed || !is_needed;
}

/* A young one that no checkpoint names may belong to one that is being written. */
static bool is_old_sidecar(struct map *sidecars, const struct storage_entry *entry)
{
    struct map_key key = map_key_of(entry->name);
    const struct sidecar *sidecar = map_find(sidecars, &key);
    if (entry->status.kind != STORAGE_FILE || !slice_ends_with(entry->name, SLICE(".parquet")))
        return false;
    return sidecar ? !sidecar->is_needed : entry->status.modified < machine_wall_clock() - 2 * DAY;
}

static bool list_old_sidecars(const char *folder, const struct delta_listing *listing,
                              int64_t oldest_kept, struct text_list *paths, struct arena *arena,
                              struct error *error)
{
    struct buffer path = {0};
    struct storage_listing stored = {0};
    struct map sidecars = {0};
    bool listed = storage_list(delta_log_path(&path, folder, DELTA_SIDECARS), STORAGE_STATUSES,
                               &stored, error);
    for (size_t i = 0; listed && stored.count && i < listing->count; i++) {
        const struct delta_entry *entry = &listing->entries[i];
        if (entry->parts == 1)
            listed = note_sidecars(&sidecars, folder, entry, entry->version >= oldest_kept, error);
    }
    for (size_t i = 0; listed && i < stored.count; i++) {
        if (!is_old_sidecar(&sidecars, &stored.entries[i]))
            continue;
        delta_log_path(&path, folder, DELTA_SIDECARS);
        buffer_add(&path, stored.entries[i].name);
        arena_append(arena, paths, arena_copy(arena, buffer_slice(&path)));
    }
    map_release_items(&sidecars);
    storage_listing_release(&stored);
    buffer_release(&path);
    return listed;
}

bool delta_cutting_list(const char *folder, const struct delta_listing *listing,
                        int64_t oldest_kept, struct text_list *paths, struct arena *arena,
                        struct error *error)
{
    struct buffer path = {0};
    for (size_t i = 0; i < listing->count && listing->entries[i].version < oldest_kept; i++) {
        delta_log_path(&path, folder, listing->entries[i].name);
        arena_append(arena, paths, arena_copy(arena, buffer_slice(&path)));
    }
    buffer_release(&path);
    return oldest_kept < 0 || list_old_sidecars(folder, listing, oldest_kept, paths, arena, error);
}

bool delta_cutting_is_due(const struct table_snapshot *snapshot)
{
    const json_t *metadata = delta_state_of(snapshot)->metadata;
    int64_t interval = snapshot->version < LONG_LOG ? SHORT_LOG_INTERVAL : LONG_LOG_INTERVAL;
    return snapshot->version > 0 && snapshot->version % interval == 0 &&
           delta_property(metadata, DELTA_LOG_RETENTION).size &&
           !delta_property_is_off(metadata, "delta.enableExpiredLogCleanup");
}

/* The version of the last checkpoint that is not after `version`; or -1. */
static int64_t checkpoint_by(const struct delta_listing *listing, int64_t version)
{
    int64_t found = -1;
    for (size_t i = 0; i < listing->count && listing->entries[i].version <= version; i++)
        if (listing->entries[i].parts)
            found = listing->entries[i].version;
    return found;
}

bool delta_cutting_run(struct table_snapshot *snapshot, struct reporter *reporter,
                       struct error *error)
{
    int64_t retention = TIME_MAX;
    (void)reporter;
    if (!delta_property_duration(delta_state_of(snapshot)->metadata, DELTA_LOG_RETENTION,
                                 &retention, error))
        return false;
    if (storage_is_remote(snapshot->folder))
        retention = MAX(retention, LEASE_SPARES_COMMITS);
    struct table_history history = {0};
    struct delta_listing listing = {0};
    struct text_list paths = {0};
    bool is_cut = delta_history_list_log(&history, &listing, snapshot, error);
    if (is_cut) {
        int64_t cutoff = time_subtract(machine_wall_clock(), retention);
        int64_t oldest_kept = checkpoint_by(&listing, table_history_version_at(&history, cutoff));
        is_cut = delta_cutting_list(snapshot->folder, &listing, oldest_kept, &paths, &listing.arena,
                                    error);
    }
    for (size_t i = 0; is_cut && i < paths.count; i++)
        is_cut = storage_remove(paths.items[i].data, error);
    table_history_release(&history);
    delta_listing_release(&listing);
    return is_cut;
}
