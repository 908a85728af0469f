#include "lake/iceberg/manifest_list.h"

#include "lake/iceberg/parsing/records.h"
#include "lake/iceberg/path.h"

enum {
    LIST_PATH,
    LIST_LENGTH,
    LIST_SPEC,
    LIST_CONTENT,
    LIST_SEQUENCE,
    LIST_LEAST_SEQUENCE,
    LIST_SNAPSHOT,
    LIST_FILES, /* One for each status, as is the next. */
    LIST_ROWS = LIST_FILES + ENTRY_STATUS_COUNT,
    LIST_SUMMARIES = LIST_ROWS + ENTRY_STATUS_COUNT,
    LIST_KEY,
    LIST_FIRST_ROW_ID
};

static const struct wanted_field list_fields[] = {
    [LIST_PATH] = {500, "manifest_path", AVRO_BYTES, true},
    [LIST_LENGTH] = {501, "manifest_length", AVRO_LONG, false},
    [LIST_SPEC] = {502, "partition_spec_id", AVRO_LONG, true},
    [LIST_CONTENT] = {517, "content", AVRO_LONG, false},
    [LIST_SEQUENCE] = {515, "sequence_number", AVRO_LONG, false},
    [LIST_LEAST_SEQUENCE] = {516, "min_sequence_number", AVRO_LONG, false},
    [LIST_SNAPSHOT] = {503, "added_snapshot_id", AVRO_LONG, false},
    [LIST_FILES + ENTRY_EXISTING] = {505, "existing_files_count", AVRO_LONG, false},
    [LIST_FILES + ENTRY_ADDED] = {504, "added_files_count", AVRO_LONG, false},
    [LIST_FILES + ENTRY_DELETED] = {506, "deleted_files_count", AVRO_LONG, false},
    [LIST_ROWS + ENTRY_EXISTING] = {513, "existing_rows_count", AVRO_LONG, false},
    [LIST_ROWS + ENTRY_ADDED] = {512, "added_rows_count", AVRO_LONG, false},
    [LIST_ROWS + ENTRY_DELETED] = {514, "deleted_rows_count", AVRO_LONG, false},
    [LIST_SUMMARIES] = {507, "partitions", AVRO_ARRAY, false},
    [LIST_KEY] = {519, "key_metadata", AVRO_BYTES, false},
    [LIST_FIRST_ROW_ID] = {520, "first_row_id", AVRO_LONG, false}};

enum {
    SUMMARY_NULL,
    SUMMARY_NAN,
    SUMMARY_LOWER,
    SUMMARY_UPPER
};

static const struct wanted_field summary_fields[] = {
    [SUMMARY_NULL] = {509, "contains_null", AVRO_BOOLEAN, true},
    [SUMMARY_NAN] = {518, "contains_nan", AVRO_BOOLEAN, false},
    [SUMMARY_LOWER] = {510, "lower_bound", AVRO_BYTES, false},
    [SUMMARY_UPPER] = {511, "upper_bound", AVRO_BYTES, false}};

struct parser {
    struct avro_records records;
    struct record_view listed, summary;
    struct iceberg_field_summary *summaries;
    size_t capacity;
    bool is_encrypted;
    struct arena *arena;
};

static bool read_summaries(struct parser *parser, struct iceberg_listed *listed,
                           struct error *error)
{
    struct record_view *view = &parser->summary;
    struct item_cursor items = {.reader.rest = record_view_bytes(&parser->listed, LIST_SUMMARIES)};
    if (!items.reader.rest.data)
        return true;
    while (item_cursor_next(&items)) {
        if (!record_view_take(view, &items.reader, error))
            return false;
        ARRAY_RESERVE(parser->summaries, parser->capacity, listed->summary_count + 1);
        parser->summaries[listed->summary_count++] = (struct iceberg_field_summary){
            .has_null = record_view_number(view, SUMMARY_NULL, true),
            .has_nan = (int)record_view_number(view, SUMMARY_NAN, ICEBERG_NONE),
            .lower = record_view_bytes(view, SUMMARY_LOWER),
            .upper = record_view_bytes(view, SUMMARY_UPPER)};
    }
    listed->summaries =
        arena_alloc(parser->arena, listed->summary_count * sizeof *listed->summaries);
    for (size_t i = 0; i < listed->summary_count; i++)
        listed->summaries[i] = parser->summaries[i];
    return true;
}

static bool read_listed(struct parser *parser, struct iceberg_listed *listed, struct error *error)
{
    struct record_view *view = &parser->listed;
    if (!record_view_take(view, &parser->records.reader, error))
        return false;
    int64_t content = record_view_number(view, LIST_CONTENT, 0);
    *listed = (struct iceberg_listed){
        .path = record_view_bytes(view, LIST_PATH),
        .length = record_view_number(view, LIST_LENGTH, ICEBERG_NONE),
        .spec_id = record_view_number(view, LIST_SPEC, 0),
        .has_deletes = content == 1,
        .sequence = record_view_number(view, LIST_SEQUENCE, 0),
        .least_sequence = record_view_number(view, LIST_LEAST_SEQUENCE, 0),
        .snapshot_id = record_view_number(view, LIST_SNAPSHOT, ICEBERG_NONE),
        .first_row_id = record_view_number(view, LIST_FIRST_ROW_ID, ICEBERG_NONE)};
    for (size_t status = 0; status < ENTRY_STATUS_COUNT; status++) {
        listed->files[status] = record_view_number(view, LIST_FILES + status, ICEBERG_NONE);
        listed->rows[status] = record_view_number(view, LIST_ROWS + status, ICEBERG_NONE);
    }
    parser->is_encrypted |= record_view_bytes(view, LIST_KEY).size > 0;
    if (content < 0 || content > 1 || listed->sequence < 0 || listed->spec_id < 0)
        return error_data(error, "a manifest has no valid content, sequence number or spec");
    return read_summaries(parser, listed, error);
}

static bool open_views(struct parser *parser, struct error *error)
{
    if (!record_view_init(&parser->listed, parser->records.header.schema.record, list_fields,
                          COUNT_OF(list_fields), parser->arena, error))
        return false;
    const struct avro_type *summaries = record_view_type(&parser->listed, LIST_SUMMARIES);
    if (!summaries)
        return true;
    if (summaries->members[0].type->kind != AVRO_RECORD)
        return error_data(error, "its field partitions has the wrong type");
    return record_view_init(&parser->summary, summaries->members[0].type, summary_fields,
                            COUNT_OF(summary_fields), parser->arena, error);
}

static bool read_all(struct parser *parser, struct iceberg_manifest_list *list, struct error *error)
{
    if (!open_views(parser, error))
        return false;
    for (size_t capacity = 0; list->count < parser->records.count; list->count++) {
        ARRAY_RESERVE(list->items, capacity, list->count + 1);
        if (!read_listed(parser, &list->items[list->count], error))
            return false;
    }
    return avro_block_check_end(parser->records.reader.rest, error);
}

static bool refuse_encryption(struct error *error)
{
    return error_data(error, "the table uses encryption, which cannot be read");
}

bool iceberg_manifest_list_parse(struct iceberg_manifest_list *list, struct slice bytes,
                                 struct error *error)
{
    struct parser parser = {.arena = &list->arena};
    bool is_read = avro_records_open(&parser.records, bytes, &list->arena, error) &&
                   read_all(&parser, list, error);
    avro_records_release(&parser.records);
    memory_free(parser.summaries);
    if (!is_read)
        return error_prefix(error, "the manifest list is damaged: ");
    if (parser.is_encrypted)
        return refuse_encryption(error);
    return true;
}

static void list_named(struct iceberg_manifest_list *list, const struct iceberg_commit *commit,
                       const json_t *paths)
{
    list->count = json_array_size(paths);
    list->items = memory_zeroed(list->count + 1, sizeof *list->items);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] =
            (struct iceberg_listed){.path = tree_text(json_array_get(paths, i)),
                                    .length = ICEBERG_NONE,
                                    .spec_id = ICEBERG_NONE,
                                    .snapshot_id = commit->id,
                                    .files = {ICEBERG_NONE, ICEBERG_NONE, ICEBERG_NONE},
                                    .rows = {ICEBERG_NONE, ICEBERG_NONE, ICEBERG_NONE},
                                    .first_row_id = ICEBERG_NONE};
}

bool iceberg_manifest_list_read(struct iceberg_manifest_list *list,
                                const struct iceberg_metadata *metadata,
                                const struct iceberg_commit *commit, struct error *error)
{
    struct slice spelling = tree_text_at(commit->json, "manifest-list");
    const json_t *named = json_object_get(commit->json, "manifests");
    if (json_is_string(json_object_get(commit->json, "key-id"))) {
        refuse_encryption(error);
        return error_prefix(error, "%s: ", metadata->path);
    }
    if (!spelling.size && !json_is_array(named))
        return error_data(error, "%s: the metadata is damaged: snapshot %lld has no manifest-list",
                          metadata->path, (long long)commit->id);
    if (!spelling.size) {
        list_named(list, commit, named);
        return true;
    }
    struct buffer path = {0}, bytes = {0};
    bool is_read = iceberg_path_locate(metadata, spelling, &path, error) &&
                   iceberg_path_read(buffer_text(&path), &bytes, error);
    if (is_read && !iceberg_manifest_list_parse(list, buffer_slice(&bytes), error))
        is_read = error_prefix(error, "%s: ", buffer_text(&path));
    buffer_release(&path);
    buffer_release(&bytes);
    return is_read;
}

void iceberg_manifest_list_release(struct iceberg_manifest_list *list)
{
    memory_free(list->items);
    arena_release(&list->arena);
    *list = (struct iceberg_manifest_list){0};
}
