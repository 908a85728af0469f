/* Writes a manifest of format version 2, and sums it up for the manifest list. */
#include "lake/iceberg/attempt/attempt.h"

#include <assert.h>
#include <math.h>

#include "lake/iceberg/attempt/fields.h"
#include "lake/iceberg/write/partitioning.h"

/* clang-format off */
#define METRIC(id, name, key_id, value_id, type) \
    OPTIONAL(id, name, "{\"type\":\"array\",\"logicalType\":\"map\",\"items\":" \
        RECORD_START("k" #key_id "_v" #value_id) \
        REQUIRED(key_id, key, NAMED(int)) "," REQUIRED(value_id, value, NAMED(type)) RECORD_END "}")

/* The partition's fields go between these two. */
static const char schema_start[] = RECORD_START("manifest_entry")
    REQUIRED(0, status, NAMED(int)) ","
    OPTIONAL(1, snapshot_id, NAMED(long)) ","
    OPTIONAL(3, sequence_number, NAMED(long)) ","
    OPTIONAL(4, file_sequence_number, NAMED(long)) ","
    "{\"name\":\"data_file\",\"field-id\":2,\"type\":" RECORD_START("r2")
        REQUIRED(134, content, NAMED(int)) ","
        REQUIRED(100, file_path, NAMED(string)) ","
        REQUIRED(101, file_format, NAMED(string)) ","
        "{\"name\":\"partition\",\"field-id\":102,\"type\":" RECORD_START("r102");

static const char schema_end[] = RECORD_END "},"
        REQUIRED(103, record_count, NAMED(long)) ","
        REQUIRED(104, file_size_in_bytes, NAMED(long)) ","
        METRIC(108, column_sizes, 117, 118, long) ","
        METRIC(109, value_counts, 119, 120, long) ","
        METRIC(110, null_value_counts, 121, 122, long) ","
        METRIC(137, nan_value_counts, 138, 139, long) ","
        METRIC(125, lower_bounds, 126, 127, bytes) ","
        METRIC(128, upper_bounds, 129, 130, bytes) ","
        OPTIONAL(132, split_offsets, LIST(133, NAMED(long))) ","
        OPTIONAL(135, equality_ids, LIST(136, NAMED(int))) ","
        OPTIONAL(140, sort_order_id, NAMED(int)) ","
        OPTIONAL(143, referenced_data_file, NAMED(string))
    RECORD_END "}" RECORD_END;
/* clang-format on */

/* One field of the spec, and the values that it has had so far. */
struct spec_field {
    struct data_type type;
    struct iceberg_value least, most;
    bool has_null, has_nan;
    struct arena *arena;
};

struct manifest_writer {
    struct attempt *attempt;
    const struct iceberg_spec *spec;
    struct spec_field *fields;
    struct avro_writer avro;
};

static bool find_type(const struct iceberg_metadata *metadata,
                      const struct iceberg_partition_field *field, struct data_type *type,
                      struct error *error)
{
    const struct iceberg_schema *schema = iceberg_schema_with(metadata, field->source_id);
    struct data_type source = {.kind = TYPE_INTEGER};
    if (schema)
        source = *iceberg_find_field(&schema->root, field->source_id);
    bool is_known = schema || field->transform.kind == TRANSFORM_VOID;
    if (!is_known || !iceberg_transform_accepts(field->transform, &source))
        return error_data(error, "the partition field %s, with the transform %s, cannot be written",
                          phrase_quoted(field->name).text, phrase_quoted(field->spelling).text);
    *type = iceberg_transform_type(field->transform, &source);
    return true;
}

/* The size of the type's values if Avro has them as a fixed, and otherwise 0. */
static size_t fixed_size(const struct data_type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return type_decimal_width(type);
    if (type->kind == TYPE_UUID)
        return UUID_SIZE;
    return type->kind == TYPE_BINARY ? (size_t)type->precision : 0;
}

static void add_avro_type(struct buffer *out, const struct data_type *type, int32_t id)
{
    static const char *const names[] = {
        [TYPE_BOOLEAN] = NAMED(boolean),
        [TYPE_INTEGER] = NAMED(int),
        [TYPE_LONG] = NAMED(long),
        [TYPE_FLOAT] = NAMED(float),
        [TYPE_DOUBLE] = NAMED(double),
        [TYPE_STRING] = NAMED(string),
        [TYPE_BINARY] = NAMED(bytes),
        [TYPE_DATE] = "{\"type\":\"int\",\"logicalType\":\"date\"}",
        [TYPE_TIME] = "{\"type\":\"long\",\"logicalType\":\"time-micros\"}",
        [TYPE_TIMESTAMP] =
            "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\",\"adjust-to-utc\":true}",
        [TYPE_LOCAL_TIMESTAMP] =
            "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\",\"adjust-to-utc\":false}",
        [TYPE_VOID] = NAMED(int)};
    if (!fixed_size(type)) {
        assert(names[type->kind]);
        buffer_add(out, slice_of(names[type->kind]));
        return;
    }
    buffer_printf(out, "{\"type\":\"fixed\",\"name\":\"fixed_%d\",\"size\":%zu", id,
                  fixed_size(type));
    if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, ",\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d",
                      type->precision, type->scale);
    else if (type->kind == TYPE_UUID)
        buffer_add(out, SLICE(",\"logicalType\":\"uuid\""));
    buffer_add_byte(out, '}');
}

static void add_schema(const struct manifest_writer *self, struct buffer *out)
{
    buffer_add(out, SLICE(schema_start));
    for (size_t i = 0; i < self->spec->count; i++) {
        const struct iceberg_partition_field *field = &self->spec->fields[i];
        buffer_printf(out, "%s{\"name\":\"", i ? "," : "");
        iceberg_add_plain_name(out, field->name);
        buffer_add(out, SLICE("\",\"type\":[\"null\","));
        add_avro_type(out, &self->fields[i].type, field->id);
        buffer_printf(out, "],\"default\":null,\"field-id\":%d}", field->id);
    }
    buffer_add(out, SLICE(schema_end));
}

static void begin(struct manifest_writer *self, bool has_deletes)
{
    const struct iceberg_metadata *metadata = self->attempt->metadata;
    struct arena *arena = &self->attempt->arena;
    struct buffer schema = {0}, columns = {0}, spec = {0};
    add_schema(self, &schema);
    /* Readers may bind the spec to this schema, so it must have the spec's columns. */
    const struct iceberg_schema *table_schema = metadata->schema;
    for (size_t i = 0; i < self->spec->count; i++) {
        const struct iceberg_schema *other =
            iceberg_schema_with(metadata, self->spec->fields[i].source_id);
        if (other && other != metadata->schema)
            table_schema = other;
    }
    tree_write(&columns, table_schema->json);
    tree_write(&spec, self->spec->json);
    const struct avro_pair pairs[] = {
        {SLICE("schema"), buffer_slice(&columns)},
        {SLICE("schema-id"), text_of_number(arena, table_schema->id)},
        {SLICE("partition-spec"), buffer_slice(&spec)},
        {SLICE("partition-spec-id"), text_of_number(arena, self->spec->id)},
        {SLICE("format-version"), SLICE("2")},
        {SLICE("content"), slice_of(has_deletes ? "deletes" : "data")}};
    avro_writer_begin(&self->avro, buffer_slice(&schema), pairs, COUNT_OF(pairs));
    buffer_release(&schema);
    buffer_release(&columns);
    buffer_release(&spec);
}

static void note_value(struct spec_field *field, struct iceberg_value value)
{
    if (value.kind == ICEBERG_REAL && isnan(value.real)) {
        field->has_nan = true;
        return;
    }
    if (field->least.kind == ICEBERG_NULL || iceberg_value_compare(value, field->least) < 0)
        field->least = value;
    if (field->most.kind == ICEBERG_NULL || iceberg_value_compare(value, field->most) > 0)
        field->most = value;
}

/* False if the value is not one of the field's type. */
static bool put_value(struct buffer *out, struct spec_field *field, struct iceberg_value value)
{
    const struct data_type *type = &field->type;
    field->has_null |= value.kind == ICEBERG_NULL;
    if (!put_presence(out, value.kind != ICEBERG_NULL))
        return true;
    struct datum datum;
    if (!iceberg_value_to_datum(value, type, &datum))
        return false;
    struct slice bytes = datum_bytes(&datum);
    if (datum.borrowed || value.kind != ICEBERG_BYTES)
        note_value(field, value);
    else /* It was in another form, as is a UUID that is spelled out. */
        note_value(field, iceberg_value_of_datum(type, arena_copy(field->arena, bytes)));

    char room[sizeof(int128)];
    if (type->kind == TYPE_DECIMAL) {
        if (iceberg_decimal_bytes(iceberg_value_of_datum(type, bytes).whole, room).size >
            fixed_size(type))
            return false;
        bytes = (struct slice){room + sizeof room - fixed_size(type), fixed_size(type)};
    }
    if (fixed_size(type)) {
        buffer_add(out, bytes);
        return bytes.size == fixed_size(type);
    }
    if (type->physical == PHYSICAL_INT32 || type->physical == PHYSICAL_INT64)
        avro_put_number(out, datum_integer(bytes));
    else if (type->physical == PHYSICAL_BYTES)
        avro_put_bytes(out, bytes);
    else
        buffer_add(out, bytes);
    return true;
}

static void put_encoded(struct buffer *out, struct slice array)
{
    if (put_presence(out, array.size))
        buffer_add(out, array);
}

static void put_details(struct buffer *out, const struct iceberg_entry *entry)
{
    avro_put_number(out, entry->rows);
    avro_put_number(out, entry->size);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        put_encoded(out, entry->metrics[i]);
    put_encoded(out, entry->split_offsets);
    if (put_presence(out, entry->equality_count)) {
        avro_put_number(out, (int64_t)entry->equality_count);
        for (size_t i = 0; i < entry->equality_count; i++)
            avro_put_number(out, entry->equality_ids[i]);
        avro_put_number(out, 0);
    }
    put_optional_number(out, entry->sort_order_id);
    put_optional_bytes(out, entry->referenced);
}

/* A new entry inherits its sequence numbers from the list. */
static bool put_entry(struct manifest_writer *self, const struct iceberg_entry *entry,
                      struct error *error)
{
    struct buffer *out = &self->avro.block;
    bool is_new = entry->status == ENTRY_ADDED;
    if (entry->is_encrypted || iceberg_entry_is_vector(entry))
        return error_data(error, "%s is encrypted or a deletion vector, so it cannot be carried on",
                          phrase_quoted(entry->path).text);
    avro_put_number(out, entry->status);
    put_presence(out, true);
    avro_put_number(out, entry->status == ENTRY_EXISTING ? entry->snapshot_id
                                                         : self->attempt->snapshot_id);
    put_optional_number(out, is_new ? ICEBERG_NONE : entry->sequence);
    put_optional_number(out, is_new ? ICEBERG_NONE : entry->file_sequence);
    avro_put_number(out, entry->content);
    avro_put_bytes(out, entry->path);
    avro_put_bytes(out, entry->format);
    for (size_t i = 0; i < self->spec->count; i++)
        if (!put_value(out, &self->fields[i], entry->partition[i]))
            return error_data(error, "the metadata is damaged: %s has no valid value for %s",
                              phrase_quoted(entry->path).text,
                              phrase_quoted(self->spec->fields[i].name).text);
    put_details(out, entry);
    avro_writer_end_record(&self->avro);
    return true;
}

static void count_entry(struct iceberg_listed *listed, const struct iceberg_entry *entry)
{
    listed->files[entry->status]++;
    if (__builtin_add_overflow(listed->rows[entry->status], entry->rows,
                               &listed->rows[entry->status]))
        listed->rows[entry->status] = INT64_MAX;
    if (entry->status == ENTRY_EXISTING)
        listed->least_sequence = MIN(listed->least_sequence, entry->sequence);
}

static struct slice bound_of(const struct spec_field *field, struct iceberg_value value)
{
    if (value.kind == ICEBERG_NULL)
        return (struct slice){0};
    struct buffer bytes = {0};
    iceberg_value_put_bound(&bytes, value, &field->type);
    struct slice bound = arena_copy(field->arena, buffer_slice(&bytes));
    buffer_release(&bytes);
    return bound;
}

static bool finish(struct manifest_writer *self, struct iceberg_listed *listed, struct error *error)
{
    struct attempt *attempt = self->attempt;
    listed->summary_count = self->spec->count;
    listed->summaries =
        arena_alloc(&attempt->arena, listed->summary_count * sizeof *listed->summaries);
    for (size_t i = 0; i < listed->summary_count; i++) {
        const struct spec_field *field = &self->fields[i];
        listed->summaries[i] = (struct iceberg_field_summary){field->has_null, field->has_nan,
                                                              bound_of(field, field->least),
                                                              bound_of(field, field->most)};
    }
    struct slice bytes = avro_writer_finish(&self->avro);
    struct buffer name = {0};
    buffer_printf(&name, "%s/%s-m%u.avro", attempt->manifest_folder, attempt->uuid.text,
                  attempt->files_named++);
    listed->path = attempt_spell(attempt, buffer_slice(&name));
    listed->length = (int64_t)bytes.size;
    bool is_written =
        attempt_put(attempt, buffer_slice(&name), (struct text_list){&bytes, 1}, error);
    buffer_release(&name);
    return is_written;
}

bool attempt_write_manifest(struct attempt *attempt, const struct iceberg_entry *entries,
                            size_t count, struct iceberg_listed *listed, struct error *error)
{
    struct manifest_writer self = {attempt,
                                   .spec = iceberg_spec_by_id(attempt->metadata, entries->spec_id)};
    self.fields = arena_zeroed(&attempt->arena, self.spec->count * sizeof *self.fields);
    for (size_t i = 0; i < self.spec->count; i++) {
        self.fields[i].arena = &attempt->arena;
        if (!find_type(attempt->metadata, &self.spec->fields[i], &self.fields[i].type, error))
            return error_prefix(error, "%s: ", attempt->folder);
    }
    *listed = (struct iceberg_listed){.spec_id = self.spec->id,
                                      .has_deletes = entries->content != CONTENT_DATA,
                                      .sequence = attempt->sequence,
                                      .least_sequence = attempt->sequence,
                                      .snapshot_id = attempt->snapshot_id};
    begin(&self, listed->has_deletes);
    bool is_written = true;
    for (size_t i = 0; is_written && i < count; i++) {
        count_entry(listed, &entries[i]);
        is_written = put_entry(&self, &entries[i], error);
        if (!is_written)
            error_write_prefix(error, "%s: ", attempt->folder);
    }
    is_written = is_written && finish(&self, listed, error);
    avro_writer_release(&self.avro);
    return is_written;
}
