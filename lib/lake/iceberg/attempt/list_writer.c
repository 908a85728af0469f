/* Writes a manifest list of format version 2. */
#include "lake/iceberg/attempt/attempt.h"

#include "lake/iceberg/attempt/fields.h"

/* clang-format off */
static const char schema[] = RECORD_START("manifest_file")
    REQUIRED(500, manifest_path, NAMED(string)) ","
    REQUIRED(501, manifest_length, NAMED(long)) ","
    REQUIRED(502, partition_spec_id, NAMED(int)) ","
    REQUIRED(517, content, NAMED(int)) ","
    REQUIRED(515, sequence_number, NAMED(long)) ","
    REQUIRED(516, min_sequence_number, NAMED(long)) ","
    REQUIRED(503, added_snapshot_id, NAMED(long)) ","
    REQUIRED(504, added_files_count, NAMED(int)) ","
    REQUIRED(505, existing_files_count, NAMED(int)) ","
    REQUIRED(506, deleted_files_count, NAMED(int)) ","
    REQUIRED(512, added_rows_count, NAMED(long)) ","
    REQUIRED(513, existing_rows_count, NAMED(long)) ","
    REQUIRED(514, deleted_rows_count, NAMED(long)) ","
    OPTIONAL(507, partitions, LIST(508, RECORD_START("r508")
        REQUIRED(509, contains_null, NAMED(boolean)) ","
        OPTIONAL(518, contains_nan, NAMED(boolean)) ","
        OPTIONAL(510, lower_bound, NAMED(bytes)) ","
        OPTIONAL(511, upper_bound, NAMED(bytes)) RECORD_END))
    RECORD_END;
/* clang-format on */

static void put_summaries(struct buffer *out, const struct iceberg_listed *manifest)
{
    if (!put_presence(out, manifest->summaries))
        return;
    if (manifest->summary_count)
        avro_put_number(out, (int64_t)manifest->summary_count);
    for (size_t i = 0; i < manifest->summary_count; i++) {
        const struct iceberg_field_summary *summary = &manifest->summaries[i];
        buffer_add_byte(out, (char)summary->has_null);
        if (put_presence(out, summary->has_nan != ICEBERG_NONE))
            buffer_add_byte(out, (char)summary->has_nan);
        put_optional_bytes(out, summary->lower);
        put_optional_bytes(out, summary->upper);
    }
    avro_put_number(out, 0);
}

static void put_manifest(struct buffer *out, const struct iceberg_listed *manifest)
{
    const int64_t numbers[] = {manifest->length,
                               manifest->spec_id,
                               manifest->has_deletes,
                               manifest->sequence,
                               manifest->least_sequence,
                               manifest->snapshot_id,
                               manifest->files[ENTRY_ADDED],
                               manifest->files[ENTRY_EXISTING],
                               manifest->files[ENTRY_DELETED],
                               manifest->rows[ENTRY_ADDED],
                               manifest->rows[ENTRY_EXISTING],
                               manifest->rows[ENTRY_DELETED]};
    avro_put_bytes(out, manifest->path);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        avro_put_number(out, numbers[i]);
    put_summaries(out, manifest);
}

bool attempt_write_list(struct attempt *attempt, const struct iceberg_listed *manifests,
                        size_t count, struct slice *spelling, struct error *error)
{
    struct arena *arena = &attempt->arena;
    const struct iceberg_commit *parent = attempt->metadata->current;
    const struct avro_pair pairs[] = {
        {SLICE("snapshot-id"), text_of_number(arena, attempt->snapshot_id)},
        {SLICE("parent-snapshot-id"), parent ? text_of_number(arena, parent->id) : SLICE("null")},
        {SLICE("sequence-number"), text_of_number(arena, attempt->sequence)},
        {SLICE("format-version"), SLICE("2")}};
    struct avro_writer writer;
    avro_writer_begin(&writer, SLICE(schema), pairs, COUNT_OF(pairs));
    for (size_t i = 0; i < count; i++) {
        put_manifest(&writer.block, &manifests[i]);
        avro_writer_end_record(&writer);
    }
    struct slice bytes = avro_writer_finish(&writer);
    struct buffer name = {0};
    buffer_printf(&name, "%s/snap-%lld-1-%s.avro", attempt->manifest_folder,
                  (long long)attempt->snapshot_id, attempt->uuid.text);
    *spelling = attempt_spell(attempt, buffer_slice(&name));
    bool is_written =
        attempt_put(attempt, buffer_slice(&name), (struct text_list){&bytes, 1}, error);
    buffer_release(&name);
    avro_writer_release(&writer);
    return is_written;
}
