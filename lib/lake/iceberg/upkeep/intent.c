#include "lake/iceberg/upkeep/intent.h"

#include "format/avro/records.h"
#include "io/storage.h"
#include "lake/iceberg/upkeep/expired_folder.h"

#define METADATA_KEY "metadata"

/* Summaries are left out, since they may quote the values by which rows were deleted. */
static json_t *document_with(const struct iceberg_metadata *metadata, const json_t *ids)
{
    static const char *const needless[] = {"current-snapshot-id", "refs", "properties",
                                           "snapshot-log", "metadata-log"};
    json_t *document = json_copy(metadata->json), *snapshots = json_array();
    for (size_t i = 0; i < COUNT_OF(needless); i++)
        json_object_del(document, needless[i]);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        int64_t id = json_integer_value(json_array_get(ids, i));
        json_t *snapshot = json_copy((json_t *)iceberg_commit_by_id(metadata, id)->json);
        json_object_del(snapshot, "summary");
        json_array_append_new(snapshots, snapshot);
    }
    json_object_set_new(document, "snapshots", snapshots);
    return document;
}

bool iceberg_intent_write(const char *folder, const struct iceberg_metadata *metadata,
                          const json_t *ids, struct buffer *path, struct error *error)
{
    json_t *document = document_with(metadata, ids);
    struct expired_file file = {.kind = EXPIRED_INTENT, .key = METADATA_KEY, .value = document};
    bool is_written = expired_folder_write(folder, file, path, error);
    json_decref(document);
    return is_written;
}

/* NULL if it is damaged. */
static struct iceberg_metadata *parse(struct slice bytes, const struct iceberg_metadata *table)
{
    struct avro_records records;
    struct arena arena = {0};
    struct error ignored;
    const struct slice *text = NULL;
    if (avro_records_open(&records, bytes, &arena, &ignored))
        text = avro_header_find(&records.header, METADATA_KEY);
    struct iceberg_metadata *metadata =
        text ? iceberg_metadata_parse(*text, table->path, table->folder, &ignored) : NULL;
    avro_records_release(&records);
    arena_release(&arena);
    return metadata;
}

/* Another expiry may just have removed it. One of another table that was here is not ours to act
 * on. */
static bool add_intent(struct intent_list *list, struct expiry_intent intent,
                       const struct iceberg_metadata *table, struct error *error)
{
    struct buffer bytes = {0};
    bool is_absent;
    bool is_read = storage_read_all(intent.path.data, &bytes, &is_absent, error);
    if (is_read && !is_absent)
        intent.metadata = parse(buffer_slice(&bytes), table);
    buffer_release(&bytes);
    if (!is_read || is_absent)
        return is_read;
    if (!intent.metadata)
        return error_data(error,
                          "%s: this list of expired snapshots is damaged; remove it, which only "
                          "leaves their files in place",
                          intent.path.data);
    if (!slice_equal(intent.metadata->uuid, table->uuid)) {
        iceberg_metadata_release(intent.metadata);
        return true;
    }
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = intent;
    return true;
}

bool iceberg_intents_read(struct intent_list *list, const char *folder,
                          const struct iceberg_metadata *table, struct error *error)
{
    struct text_list paths = {0};
    if (!expired_folder_list(folder, EXPIRED_INTENT, &paths, &list->arena, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        struct expiry_intent intent = {.path = paths.items[i],
                                       .time = expired_folder_time_of(paths.items[i].data)};
        if (!add_intent(list, intent, table, error))
            return false;
    }
    return true;
}

void iceberg_intents_release(struct intent_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        iceberg_metadata_release(list->items[i].metadata);
    memory_free(list->items);
    arena_release(&list->arena);
}

bool iceberg_intent_is_met(const struct expiry_intent *intent, const struct iceberg_metadata *table)
{
    int64_t last_sequence = tree_integer_at(table->json, "last-sequence-number", 0);
    for (size_t i = 0; i < intent->metadata->commit_count; i++) {
        const struct iceberg_commit *commit = &intent->metadata->commits[i];
        if (commit->sequence > last_sequence || iceberg_commit_by_id(table, commit->id))
            return false;
    }
    return true;
}
