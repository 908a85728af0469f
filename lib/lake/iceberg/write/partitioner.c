/* Placing rows. In a key, each field is a size, 0 for null, and one byte fewer than that of its
 * value as a bound. */
#include "lake/iceberg/write/partitioning.h"

#include "io/url.h"
#include "value/time/calendar.h"

enum {
    LONGEST_NAME = 100,
    FIRST_YEAR = 1970
};

struct spec_field {
    struct slice name;
    struct data_type source; /* Zeroed for the transform void. */
    struct iceberg_transform transform;
    struct data_type result;
};

struct iceberg_partitioner {
    struct partitioner base;
    json_t *json;
    struct spec_field *fields;
    size_t count;
    struct respeller respeller;
};

static struct iceberg_value value_in(const struct shredder *row, const struct data_type *source)
{
    for (const struct shred *shred = row->items; shred < row->items + row->count; shred++)
        if (shred->leaf == source->leaf && shred->definition == source->defined)
            return iceberg_value_of_datum(source, datum_bytes(&shred->datum));
    return (struct iceberg_value){0};
}

/* Truncating a negative decimal can give it one more digit. */
static bool fits(struct iceberg_value value, const struct data_type *type)
{
    if (type->kind != TYPE_DECIMAL)
        return iceberg_value_to_datum(value, type, &(struct datum){0});
    return iceberg_decimal_bytes(value.whole, (char[sizeof(int128)]){0}).size <=
           type_decimal_width(type);
}

static bool add_key(const struct partitioner *base, struct shredder *row, struct buffer *key,
                    struct error *error)
{
    const struct iceberg_partitioner *self = (const struct iceberg_partitioner *)base;
    struct buffer *bound = &row->caster.scratch;
    for (const struct spec_field *field = self->fields; field < self->fields + self->count;
         field++) {
        struct iceberg_value value = {0};
        if (field->transform.kind != TRANSFORM_VOID)
            value = value_in(row, &field->source);
        if (value.kind == ICEBERG_NULL) {
            bytes_put_varint(key, 0);
            continue;
        }
        value = iceberg_transform_apply(field->transform, &field->source, value);
        if (!fits(value, &field->result))
            return error_data(error, "%.*s: the value is too large for the partition field %s",
                              SLICE_ARGS(field->source.name), phrase_quoted(field->name).text);
        bound->size = 0;
        iceberg_value_put_bound(bound, value, &field->result);
        bytes_put_varint(key, bound->size + 1);
        buffer_add(key, buffer_slice(bound));
    }
    return true;
}

struct iceberg_value *iceberg_partitioner_values(const struct partitioner *base, struct slice key,
                                                 struct arena *arena)
{
    const struct iceberg_partitioner *self = (const struct iceberg_partitioner *)base;
    struct iceberg_value *values = arena_zeroed(arena, self->count * sizeof *values);
    struct byte_reader reader = {.rest = key};
    for (size_t i = 0; i < self->count; i++) {
        uint64_t size = bytes_take_varint(&reader);
        if (size)
            values[i] =
                iceberg_value_of_bound(&self->fields[i].result, bytes_take(&reader, size - 1));
    }
    return values;
}

void iceberg_add_plain_name(struct buffer *out, struct slice name)
{
    if (!name.size || is_digit(*name.data))
        buffer_add_byte(out, '_');
    for (const char *at = name.data; at < slice_end(name); at++) {
        if (is_letter(*at) || is_digit(*at) || *at == '_')
            buffer_add_byte(out, *at);
        else
            buffer_printf(out, "_x%02X", (unsigned char)*at);
    }
}

static void add_period(struct buffer *out, const struct spec_field *field, int64_t count)
{
    if (field->transform.kind == TRANSFORM_YEAR) {
        buffer_add_integer(out, FIRST_YEAR + count);
    } else if (field->transform.kind == TRANSFORM_MONTH) {
        int64_t years = floor_divide(count, 12);
        buffer_printf(out, "%lld-%02d", FIRST_YEAR + (long long)years,
                      (int)(count - years * 12 + 1));
    } else {
        int64_t days = floor_divide(count, 24);
        struct date date = calendar_date(days);
        buffer_printf(out, "%lld-%02d-%02d-%02d", (long long)date.year, (int)date.month,
                      (int)date.day, (int)(count - days * 24));
    }
}

/* It is only for people, since readers take a file's partition from its manifest. */
static void add_value(struct iceberg_partitioner *self, const struct spec_field *field,
                      struct iceberg_value value, struct buffer *out)
{
    struct datum datum;
    struct value spelled;
    if (value.kind == ICEBERG_NULL) {
        buffer_add(out, SLICE("null"));
    } else if (field->transform.kind >= TRANSFORM_YEAR && field->transform.kind != TRANSFORM_DAY) {
        add_period(out, field, (int64_t)value.whole);
    } else if (value.kind == ICEBERG_BYTES && field->result.kind != TYPE_UUID) {
        url_add_escaped_except(out, value.bytes.size ? value.bytes : SLICE("_"), "-._");
    } else if (iceberg_value_to_datum(value, &field->result, &datum) &&
               respell_datum(&self->respeller, &field->result, datum_bytes(&datum), &spelled,
                             &(struct error){0})) {
        url_add_escaped_except(out, value_spelling(&spelled), "-._");
    }
}

static void add_folder(struct partitioner *base, struct slice key, struct buffer *path)
{
    struct iceberg_partitioner *self = (struct iceberg_partitioner *)base;
    respeller_clear(&self->respeller);
    struct iceberg_value *values =
        iceberg_partitioner_values(base, key, &self->respeller.caster.arena);
    buffer_add(path, SLICE("data/"));
    for (size_t i = 0; i < self->count; i++) {
        size_t start = path->size;
        iceberg_add_plain_name(path, self->fields[i].name);
        path->size = MIN(path->size, start + LONGEST_NAME);
        buffer_add_byte(path, '=');
        start = path->size;
        add_value(self, &self->fields[i], values[i], path);
        if (path->size > start + LONGEST_NAME) { /* Not within an escape. */
            path->size = start + LONGEST_NAME;
            while (path->data[path->size - 1] == '%' || path->data[path->size - 2] == '%')
                path->size--;
        }
        buffer_add_byte(path, '/');
    }
}

static void close_partitioner(struct partitioner *base)
{
    struct iceberg_partitioner *self = (struct iceberg_partitioner *)base;
    json_decref(self->json);
    memory_free(self->fields);
    respeller_release(&self->respeller);
    memory_free(self);
}

static bool read_field(struct spec_field *field, const json_t *json, const struct data_type *root,
                       struct error *error)
{
    struct slice spelling = tree_text_at(json, "transform");
    field->name = tree_text_at(json, "name");
    field->transform = iceberg_transform_read(spelling);
    if (field->transform.kind == TRANSFORM_VOID)
        return true;
    const struct data_type *column =
        iceberg_find_field(root, (int32_t)tree_integer_at(json, "source-id", 0));
    if (!column)
        return error_data(error, "the partition field %s has no column",
                          phrase_quoted(field->name).text);
    field->source = *column;
    if (column->kind == TYPE_JSON)
        field->source.kind = TYPE_STRING;
    if (!iceberg_transform_accepts(field->transform, &field->source))
        return error_data(error, "the partition field %s has the transform %s, which is not known",
                          phrase_quoted(field->name).text, phrase_quoted(spelling).text);
    field->result = iceberg_transform_type(field->transform, &field->source);
    return true;
}

struct partitioner *iceberg_open_partitioner(const struct table_snapshot *snapshot,
                                             const struct table_change *change,
                                             const struct table_schema *schema, struct error *error)
{
    json_t *fields = iceberg_spec_fields(snapshot, change, &schema->root, error);
    if (!fields)
        return NULL;
    struct iceberg_partitioner *self = memory_alloc(sizeof *self);
    *self = (struct iceberg_partitioner){.base = {add_key, add_folder, close_partitioner},
                                         .json = fields,
                                         .count = json_array_size(fields)};
    self->fields = memory_zeroed(self->count + 1, sizeof *self->fields);
    for (size_t i = 0; i < self->count; i++) {
        if (!read_field(&self->fields[i], json_array_get(fields, i), &schema->root, error)) {
            close_partitioner(&self->base);
            return NULL;
        }
    }
    return &self->base;
}

json_t *iceberg_partitioner_fields(const struct partitioner *base)
{
    return ((const struct iceberg_partitioner *)base)->json;
}
