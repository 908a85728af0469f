#include "ops/cdc/log/logical_types.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/base64.h"
#include "ops/cdc/log/building.h"
#include "ops/cdc/log/placeholder.h"
#include "ops/cdc/log/source_types.h"

enum temporal {
    DATE,
    TIME_OF_DAY,
    TIMESTAMP
};

static const struct temporal_type {
    const char *name;
    enum temporal kind;
    int64_t unit;
} temporal_types[] = {
    {".Date", DATE, DAY},
    {".Time", TIME_OF_DAY, MILLISECOND},
    {".MicroTime", TIME_OF_DAY, MICROSECOND},
    {".NanoTime", TIME_OF_DAY, 1},
    {".Timestamp", TIMESTAMP, MILLISECOND},
    {".MicroTimestamp", TIMESTAMP, MICROSECOND},
    {".NanoTimestamp", TIMESTAMP, 1},
};

static bool write_decimal(struct log *log, struct value encoded, int64_t scale, struct buffer *out)
{
    struct buffer bytes = {0};
    bool decoded = base64_decode(&bytes, log_text(log, encoded)) && bytes.size &&
                   bytes.size <= NUMBER_MOST_DIGITS && llabs(scale) <= 20 * NUMBER_MOST_DIGITS;
    struct exact number =
        exact_of_bytes(decoded ? buffer_slice(&bytes) : SLICE(""), (int32_t)scale);
    if (decoded)
        exact_write(out, &number);
    exact_release(&number);
    buffer_release(&bytes);
    return decoded;
}

/* 1 or -1 for what PostgreSQL's infinities become, and otherwise 0. Its driver has a mark for each,
 * which Debezium passes on as it is, in milliseconds, or as a date that has overflowed. */
static int infinity_of(const struct temporal_type *type, int64_t count)
{
    const int64_t positive = INT64_C(9223372036825200000), negative = -INT64_C(9223372036832400000);
    const int64_t overflowed_date = -2147472692, last_day = 2145042905, first_day = -2440588;
    if (type->kind == DATE && count == overflowed_date)
        return 1;
    if (type->kind == TIMESTAMP &&
        (count >= positive || (type->unit == MILLISECOND && count == positive / 1000)))
        return 1;
    if (type->kind == TIMESTAMP && count <= negative)
        return -1;
    int64_t days = floor_divide(count, DAY / type->unit);
    if (days > last_day)
        return 1;
    return days < first_day ? -1 : 0;
}

static void write_time_of_day(const struct temporal_type *type, int64_t count, struct buffer *out)
{
    int64_t per_day = DAY / type->unit;
    if (count < 0 && count > INT64_MIN) {
        buffer_add_byte(out, '-');
        count = -count;
    }
    int64_t days = floor_divide(count, per_day),
            clock = floor_remainder(count, per_day) * type->unit;
    struct time_text text = {0};
    struct value written = time_write(&(struct time_style){0}, clock, &text);
    buffer_printf(out, "%02" PRId64 "%.*s", days * 24 + clock / HOUR,
                  (int)(written.size - strlen("1970-01-01T00Z")),
                  written.data + strlen("1970-01-01T00"));
}

/* Not through an instant, since a column may hold the year 9999 or a span of 838 hours. */
static void write_temporal(const struct temporal_type *type, int64_t count, struct buffer *out)
{
    if (type->kind == TIME_OF_DAY) {
        write_time_of_day(type, count, out);
        return;
    }
    int infinity = infinity_of(type, count);
    if (infinity) {
        buffer_add(out, infinity < 0 ? SLICE("-infinity") : SLICE("infinity"));
        return;
    }
    int64_t per_day = DAY / type->unit;
    struct date date = calendar_date(floor_divide(count, per_day));
    buffer_printf(out, "%s%04d-%02d-%02d", date.year < 0 ? "-" : "", abs(date.year), date.month,
                  date.day);
    if (type->kind == DATE)
        return;
    struct time_text text = {0};
    struct value clock =
        time_write(&(struct time_style){0}, floor_remainder(count, per_day) * type->unit, &text);
    buffer_add(out, slice_from(value_spelling(&clock), strlen("1970-01-01")));
}

/* With time.precision.mode=isostring, the same marks come as text. */
static void write_iso_infinity(struct slice text, struct buffer *out)
{
    static const struct {
        const char *start, *meaning;
    } marks[] = {{"-5877611-06-21", "infinity"},   {"-5877611-06-22", "-infinity"},
                 {"+294247-01-10T04", "infinity"}, {"-290308-12-21T19", "-infinity"},
                 {"+292278994-08-1", "infinity"},  {"-292275055-05-1", "-infinity"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (slice_starts_with(text, slice_of(marks[i].start)))
            buffer_add(out, slice_of(marks[i].meaning));
}

static bool whole_number(struct value value, int64_t *whole)
{
    struct number number;
    if (value.type != VALUE_NUMBER || number_parse(&value, &number) != NUMBER_OK)
        return false;
    struct exact exact = exact_of_number(&number, &value);
    bool fits = !exact.is_big && !exact.scale && exact.small == (int64_t)exact.small;
    *whole = fits ? (int64_t)exact.small : 0;
    exact_release(&exact);
    return fits;
}

static const char *text_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static bool decode_value(struct log *log, const json_t *schema, struct value *value);

static bool decode_array(struct log *log, const json_t *items, struct value *value)
{
    struct field_list elements = log_inside(log, *value);
    for (size_t i = 0; i < elements.count; i++)
        if (!decode_value(log, items, &elements.items[i].value))
            return false;
    *value = log_array_of(log, &elements);
    return true;
}

/* What is not in the type's encoding, such as a decimal that is a JSON number, stays as it is. */
static bool decode_value(struct log *log, const json_t *schema, struct value *value)
{
    struct slice name = slice_of(text_of(schema, "name"));
    const json_t *items = json_object_get(schema, "items");
    enum value_type type = VALUE_NUMBER;
    int64_t number;
    if (is_placeholder(value))
        return true;
    if (*text_of(items, "name") && value->type == VALUE_NESTED && !value_is_object(value))
        return decode_array(log, items, value);
    log->text.size = 0;
    if (slice_ends_with(name, SLICE(".Decimal")) && value->type == VALUE_STRING) {
        if (!write_decimal(
                log, *value,
                strtoll(text_of(json_object_get(schema, "parameters"), "scale"), NULL, 10),
                &log->text))
            return false;
    } else if (slice_ends_with(name, SLICE(".VariableScaleDecimal")) && value_is_object(value)) {
        struct field_list parts = log_inside(log, *value);
        if (!whole_number(log_member(&parts, "scale"), &number) ||
            !write_decimal(log, log_member(&parts, "value"), number, &log->text))
            return false;
    } else if (slice_starts_with(name, SLICE("io.debezium.time.")) && value->type == VALUE_STRING) {
        type = VALUE_TEXT;
        write_iso_infinity(value_spelling(value), &log->text);
    } else {
        type = VALUE_TEXT;
        for (size_t i = 0; i < COUNT_OF(temporal_types); i++)
            if (slice_ends_with(name, slice_of(temporal_types[i].name)) &&
                whole_number(*value, &number))
                write_temporal(&temporal_types[i], number, &log->text);
    }
    if (log->text.size)
        *value = value_of(type, arena_copy(log->arena, buffer_slice(&log->text)));
    return true;
}

/* `hint` is where it usually is. */
static const json_t *schema_of(const json_t *parent, struct slice name, size_t hint)
{
    const json_t *fields = json_object_get(parent, "fields");
    for (size_t i = 0, count = json_array_size(fields); i < count; i++) {
        const json_t *field = json_array_get(fields, (hint + i) % count);
        if (slice_equal(slice_of(text_of(field, "field")), name))
            return field;
    }
    return NULL;
}

/* A column's type once it is decoded, by its name in source_types.c. */
static struct slice name_of_type(struct log *log, const json_t *schema)
{
    static const char *const logical[][2] = {{".VariableScaleDecimal", "numeric"},
                                             {".Date", "date"},
                                             {".Timestamp", "timestamp"},
                                             {".MicroTimestamp", "timestamp"},
                                             {".ZonedTimestamp", "timestamptz"},
                                             {".NanoTimestamp", "text"},
                                             {".Time", "text"},
                                             {".MicroTime", "text"},
                                             {".NanoTime", "text"}};
    static const char *const plain[][2] = {
        {"int8", "smallint"},          {"int16", "smallint"},      {"int32", "integer"},
        {"int64", "bigint"},           {"float", "real"},          {"float32", "real"},
        {"float64", "double"},         {"bytes", "bytea"},         {"struct", SOURCE_TYPE_NESTED},
        {"array", SOURCE_TYPE_NESTED}, {"map", SOURCE_TYPE_NESTED}};
    struct slice name = slice_of(text_of(schema, "name")), type = slice_of(text_of(schema, "type"));
    if (slice_ends_with(name, SLICE(".Decimal"))) {
        const json_t *parameters = json_object_get(schema, "parameters");
        const char *precision = text_of(parameters, "connect.decimal.precision");
        return log_printf(log, "numeric(%s,%s)", *precision ? precision : "38",
                          text_of(parameters, "scale"));
    }
    for (size_t i = 0; i < COUNT_OF(logical); i++)
        if (slice_ends_with(name, slice_of(logical[i][0])))
            return slice_of(logical[i][1]);
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (slice_equal(type, slice_of(plain[i][0])))
            return slice_of(plain[i][1]);
    return type;
}

bool logical_types_decode(struct logical_types *types, struct log *log, struct value schema,
                          const char *part, struct record *row, struct error *error)
{
    if (!row->data || !value_is_object(&schema))
        return true;
    if (!slice_equal(buffer_slice(&types->text), value_spelling(&schema))) {
        logical_types_release(types);
        buffer_add(&types->text, value_spelling(&schema));
        types->schema =
            json_loadb(schema.data, schema.size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    }
    if (!types->schema)
        return error_data(error, "schema: it cannot be read");
    const json_t *columns = part ? schema_of(types->schema, slice_of(part), 0) : types->schema;
    struct field_list fields = log_inside(log, value_of(VALUE_NESTED, record_text(row)));
    for (size_t i = 0; i < fields.count; i++) {
        struct field *field = &fields.items[i];
        if (decode_value(log, schema_of(columns, field->name, i), &field->value))
            continue;
        value_error(&field->value, "is not the decimal that the schema says", error);
        return error_prefix(error, "%.*s: ", SLICE_ARGS(field->name));
    }
    for (size_t i = 0; log->wants_types && i < fields.count; i++)
        log_note_type(log, fields.items[i].name,
                      name_of_type(log, schema_of(columns, fields.items[i].name, i)));
    *row = log_record_of(log, &fields);
    return true;
}

void logical_types_release(struct logical_types *types)
{
    buffer_release(&types->text);
    json_decref(types->schema);
    types->schema = NULL;
}
