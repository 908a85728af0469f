#include "lake/iceberg/attempt/summary.h"

#include "base/version.h"
#include "lake/iceberg/snapshot.h"
#include "lake/merge_keys.h"

enum {
    DATA_FILES,
    RECORDS,
    DELETE_FILES,
    POSITION_DELETES,
    EQUALITY_DELETES,
    BYTES,
    MEASURE_COUNT
};

static const struct {
    const char *added, *removed, *total;
} names[MEASURE_COUNT] = {
    {"added-data-files", "deleted-data-files", "total-data-files"},
    {"added-records", "deleted-records", "total-records"},
    {"added-delete-files", "removed-delete-files", "total-delete-files"},
    {"added-position-deletes", "removed-position-deletes", "total-position-deletes"},
    {"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes"},
    {"added-files-size", "removed-files-size", "total-files-size"}};

static void measure(const struct entry_list *entries, uint64_t sums[static MEASURE_COUNT])
{
    static const int rows_of[] = {[CONTENT_DATA] = RECORDS,
                                  [CONTENT_POSITIONS] = POSITION_DELETES,
                                  [CONTENT_EQUALITY] = EQUALITY_DELETES};
    for (size_t i = 0; i < entries->count; i++) {
        const struct iceberg_entry *entry = &entries->items[i];
        sums[entry->content == CONTENT_DATA ? DATA_FILES : DELETE_FILES]++;
        sums[rows_of[entry->content]] += (uint64_t)entry->rows;
        sums[BYTES] += (uint64_t)entry->size;
    }
}

static const char *operation_of(const struct table_change *change, const uint64_t *added,
                                const uint64_t *removed)
{
    if (change->operation == OPERATION_COMPACT)
        return "replace";
    if (!removed[DATA_FILES] && !removed[DELETE_FILES] && !added[DELETE_FILES])
        return "append";
    return added[DATA_FILES] ? "overwrite" : "delete";
}

static void set_count(json_t *summary, const char *name, uint64_t count)
{
    json_object_set_new(summary, name, json_sprintf("%llu", (unsigned long long)count));
}

/* Iceberg's own counts are of whole files, and so include the rows that were only copied. */
static void add_own_members(json_t *summary, const struct table_change *change)
{
    json_object_set_new(summary, "engine-name", json_string("etide"));
    json_object_set_new(summary, "engine-version", json_string(ETIDE_VERSION));
    if (change->operation == OPERATION_APPEND)
        return;
    set_count(summary, ICEBERG_ROWS_ADDED, change->given.rows_added + change->planned.rows_added);
    set_count(summary, ICEBERG_ROWS_DELETED, change->planned.rows_deleted);
    if (change->predicate.size) /* It is left out unless it is UTF-8. */
        json_object_set_new(summary, "etide.predicate",
                            json_stringn(change->predicate.data, change->predicate.size));
    if (change->keys.count)
        json_object_set_new(summary, ICEBERG_MERGE_KEYS, merge_keys_write(change->keys));
}

json_t *iceberg_summary_of(const struct table_change *change, const struct manifest_edits *edits,
                           const struct iceberg_commit *parent)
{
    uint64_t added[MEASURE_COUNT] = {0}, removed[MEASURE_COUNT] = {0};
    measure(&edits->added, added);
    measure(&edits->removed, removed);
    json_t *summary = json_pack("{s:s}", "operation", operation_of(change, added, removed));
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        int64_t before = parent ? iceberg_commit_count(parent, names[i].total) : 0;
        if (added[i])
            set_count(summary, names[i].added, added[i]);
        if (removed[i])
            set_count(summary, names[i].removed, removed[i]);
        if (before >= 0 && (uint64_t)before + added[i] >= removed[i])
            set_count(summary, names[i].total, (uint64_t)before + added[i] - removed[i]);
    }
    add_own_members(summary, change);
    return summary;
}
