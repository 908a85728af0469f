#include "lake/paimon/version.h"

enum {
    POSTPONED_BUCKET = -2 /* Its rows wait to be given a real one. */
};

/* How often a file has been added, less how often it has been removed. */
struct tally {
    struct map_key key;
    int64_t count;
    const struct paimon_entry *last_added;
};

void paimon_version_release(struct paimon_version *version)
{
    memory_free(version->files.items);
    map_release(&version->vectors);
}

static struct tally *tally_of(struct map *tallies, const struct paimon_entry *entry,
                              struct arena *arena)
{
    struct map_key key = map_key_of(entry->identity);
    struct tally *tally = map_find(tallies, &key);
    if (!tally) {
        tally = arena_alloc(arena, sizeof *tally);
        *tally = (struct tally){.key = key};
        map_insert(tallies, &tally->key);
    }
    return tally;
}

/* Leaves the entries that add a file which no other removes. Returns one that is added twice, or
 * NULL. */
static const struct paimon_entry *settle(struct entry_list *entries)
{
    struct map tallies = {0};
    struct arena arena = {0};
    const struct paimon_entry *doubled = NULL;
    for (size_t i = 0; i < entries->count; i++) {
        const struct paimon_entry *entry = entries->items[i];
        struct tally *tally = tally_of(&tallies, entry, &arena);
        tally->count += entry->is_removal ? -1 : 1;
        if (!entry->is_removal)
            tally->last_added = entry;
    }
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const struct paimon_entry *entry = entries->items[i];
        const struct tally *tally = tally_of(&tallies, entry, &arena);
        if (tally->count > 1)
            doubled = entry;
        if (tally->count > 0 && tally->last_added == entry)
            entries->items[kept++] = entry;
    }
    entries->count = kept;
    map_release(&tallies);
    arena_release(&arena);
    return doubled;
}

/* An Avro file that is cut between its blocks still seems whole. The commit gives both the size of
 * each list and the sum of all rows, and one of those must be right. */
static bool settle_files(struct paimon_version *version, struct error *error)
{
    const char *folder = version->table->folder;
    const struct paimon_commit *commit = &version->commit;
    const struct paimon_entry *doubled = settle(&version->files);
    if (doubled)
        return error_data(error, "%s: snapshot %lld is damaged: its manifests add %s twice", folder,
                          (long long)commit->id, doubled->name.data);
    int64_t rows = paimon_entries_net_rows(&version->files);
    if (version->files.is_in_doubt && commit->total_records >= 0 && rows != commit->total_records)
        return error_data(error,
                          "%s: snapshot %lld is damaged: its manifests list %lld records, and its "
                          "totalRecordCount is %lld",
                          folder, (long long)commit->id, (long long)rows,
                          (long long)commit->total_records);
    return true;
}

static bool refuse_missing(const char *folder, int64_t number, struct error *error)
{
    struct id_list versions = {0};
    if (paimon_commit_list(folder, &versions, error)) {
        int64_t oldest = versions.count ? versions.items[0] : 0;
        int64_t newest = versions.count ? versions.items[versions.count - 1] : 0;
        const char *why = number < oldest ? "has expired" : "is not there";
        error_write(error, ERROR_DATA, "%s: version %lld %s; the table has %lld to %lld", folder,
                    (long long)number, why, (long long)oldest, (long long)newest);
    }
    memory_free(versions.items);
    return false;
}

/* Reads the commit, and its deletion vectors. */
static bool enter_commit(struct paimon_version *version, int64_t number, struct error *error)
{
    struct paimon_table *table = version->table;
    struct slice former_index = version->commit.index_manifest;
    bool is_absent;
    if (!paimon_commit_read(&version->commit, table->folder, number, &table->arena, &is_absent,
                            error))
        return false;
    if (is_absent)
        return refuse_missing(table->folder, number, error);
    struct slice index = version->commit.index_manifest;
    if (slice_equal(index, former_index))
        return true;
    map_release(&version->vectors);
    version->vectors = (struct map){0};
    version->index_may_be_cut = false;
    return !index.size || paimon_index_manifest_read(table, index, &version->vectors,
                                                     &version->index_may_be_cut, error);
}

static bool add_listed(struct paimon_version *version, const struct listed_manifests *list,
                       struct error *error)
{
    return paimon_manifests_read(version->table, list, &version->files, error);
}

bool paimon_version_load(struct paimon_version *version, int64_t number, struct error *error)
{
    if (!enter_commit(version, number, error) ||
        !add_listed(version, &version->commit.base, error) ||
        !add_listed(version, &version->commit.delta, error))
        return false;
    return settle_files(version, error);
}

bool paimon_version_step(struct paimon_version *version, struct error *error)
{
    if (!enter_commit(version, version->commit.id + 1, error) ||
        !add_listed(version, &version->commit.delta, error))
        return false;
    return settle_files(version, error);
}

void paimon_version_list(const struct paimon_version *version, const struct paimon_rules *rules,
                         enum paimon_side side, struct member_list *members)
{
    for (size_t i = 0; i < version->files.count; i++) {
        const struct paimon_entry *entry = version->files.items[i];
        if (entry->bucket == POSTPONED_BUCKET || (rules->hides_level_0 && entry->level == 0))
            continue;
        struct map_key place = map_key_of(entry->place);
        const struct paimon_vector *vector = map_find(&version->vectors, &place);
        member_list_add(members,
                        (struct paimon_member){.entry = entry, .vector = vector, .side = side});
    }
}
