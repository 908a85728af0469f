#include "lake/iceberg/value.h"

#include <math.h>

#include "base/uuid.h"
#include "lake/wide_decimal.h"

static struct iceberg_value real_value(struct slice bytes)
{
    return (struct iceberg_value){.kind = ICEBERG_REAL, .real = datum_real(bytes)};
}

static struct iceberg_value decimal_value(struct slice bytes)
{
    int128 digits;
    return wide_decimal_read(bytes, &digits) ? iceberg_whole(digits) : (struct iceberg_value){0};
}

struct slice iceberg_decimal_bytes(int128 digits, char room[static sizeof(int128)])
{
    size_t size = 1;
    for (size_t i = sizeof(int128); i--; digits >>= 8) {
        room[i] = (char)digits;
        if (digits < INT8_MIN || digits > INT8_MAX)
            size++;
    }
    size = MIN(size, sizeof(int128));
    return (struct slice){room + sizeof(int128) - size, size};
}

struct iceberg_value iceberg_value_of_datum(const struct data_type *type, struct slice bytes)
{
    switch (type->physical) {
    case PHYSICAL_BOOLEAN:
        return iceberg_whole(*bytes.data != 0);
    case PHYSICAL_INT32:
    case PHYSICAL_INT64:
        return iceberg_whole(datum_integer(bytes));
    case PHYSICAL_FLOAT:
    case PHYSICAL_DOUBLE:
        return real_value(bytes);
    default:
        return type->kind == TYPE_DECIMAL ? decimal_value(bytes) : iceberg_bytes(bytes);
    }
}

static bool whole_to_datum(int128 whole, const struct data_type *type, struct datum *datum)
{
    char room[sizeof(int128)];
    datum->own[0] = (uint64_t)whole;
    if (type->physical == PHYSICAL_BOOLEAN)
        return whole == 0 || whole == 1;
    if (type->physical == PHYSICAL_INT32)
        return whole == (int32_t)whole;
    if (type->physical == PHYSICAL_INT64)
        return whole == (int64_t)whole;
    if (type->kind != TYPE_DECIMAL || iceberg_decimal_bytes(whole, room).size > type->width)
        return false;
    memcpy(datum->own, room + sizeof room - type->width, type->width);
    return true;
}

bool iceberg_value_to_datum(struct iceberg_value value, const struct data_type *type,
                            struct datum *datum)
{
    *datum = (struct datum){.size = type->width};
    if (value.kind == ICEBERG_BYTES && type->kind == TYPE_DECIMAL)
        value = decimal_value(value.bytes);
    switch (value.kind) {
    case ICEBERG_WHOLE:
        return whole_to_datum(value.whole, type, datum);
    case ICEBERG_REAL:
        if (type->kind == TYPE_FLOAT)
            memcpy(datum->own, &(float){(float)value.real}, sizeof(float));
        else
            memcpy(datum->own, &value.real, sizeof value.real);
        return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
    case ICEBERG_BYTES:
        if (type->kind == TYPE_UUID && value.bytes.size != UUID_SIZE)
            return uuid_read(value.bytes, (char *)datum->own);
        *datum = (struct datum){value.bytes.size ? value.bytes.data : "", value.bytes.size, {0}};
        return type->kind == TYPE_STRING || type->kind == TYPE_BINARY || type->kind == TYPE_UUID;
    default:
        return false;
    }
}

struct iceberg_value iceberg_value_of_bound(const struct data_type *type, struct slice bytes)
{
    bool is_word = bytes.size == 4 || bytes.size == 8;
    struct iceberg_value none = {0};
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return bytes.size == 1 ? iceberg_whole(*bytes.data != 0) : none;
    case TYPE_INTEGER:
    case TYPE_LONG:
    case TYPE_DATE:
        return is_word ? iceberg_whole(datum_integer(bytes)) : none;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_LOCAL_TIMESTAMP:
        if (bytes.size == 4 && type->kind == TYPE_LOCAL_TIMESTAMP) /* It was a date. */
            return iceberg_whole((int128)datum_integer(bytes) * (DAY / type->unit));
        return bytes.size == 8 ? iceberg_whole(datum_integer(bytes)) : none;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return is_word ? real_value(bytes) : none;
    case TYPE_DECIMAL:
        return decimal_value(bytes);
    case TYPE_STRING:
    case TYPE_BINARY:
    case TYPE_UUID:
        return iceberg_bytes(bytes);
    default:
        return none;
    }
}

void iceberg_value_put_bound(struct buffer *out, struct iceberg_value value,
                             const struct data_type *type)
{
    char room[sizeof(int128)];
    struct datum datum;
    if (type->kind == TYPE_DECIMAL && value.kind == ICEBERG_WHOLE)
        buffer_add(out, iceberg_decimal_bytes(value.whole, room));
    else if (value.kind == ICEBERG_BYTES)
        buffer_add(out, value.bytes);
    else if (iceberg_value_to_datum(value, type, &datum))
        buffer_add(out, datum_bytes(&datum));
}

bool iceberg_value_of_avro(const struct avro_datum *datum, struct iceberg_value *value)
{
    *value = (struct iceberg_value){0};
    switch (datum->type->kind) {
    case AVRO_NULL:
        return true;
    case AVRO_BOOLEAN:
        *value = iceberg_whole(*datum->bytes.data);
        return true;
    case AVRO_INT:
    case AVRO_LONG:
        *value = iceberg_whole(datum->number);
        return true;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        *value = real_value(datum->bytes);
        return true;
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED:
        *value = datum->type->scalar.kind == TYPE_DECIMAL ? decimal_value(datum->bytes)
                                                          : iceberg_bytes(datum->bytes);
        return value->kind != ICEBERG_NULL;
    default:
        return false;
    }
}

int iceberg_value_compare(struct iceberg_value a, struct iceberg_value b)
{
    if (a.kind == ICEBERG_WHOLE)
        return COMPARE(a.whole, b.whole);
    if (a.kind == ICEBERG_BYTES)
        return slice_compare(a.bytes, b.bytes);
    if (a.real == b.real) /* A negative zero comes first. */
        return COMPARE(!signbit(a.real), !signbit(b.real));
    return COMPARE(a.real, b.real);
}

void iceberg_value_put_key(struct buffer *out, struct iceberg_value value)
{
    char room[sizeof(int128)];
    struct slice bytes = SLICE("");
    if (value.kind == ICEBERG_WHOLE)
        bytes = iceberg_decimal_bytes(value.whole, room);
    else if (value.kind == ICEBERG_BYTES)
        bytes = value.bytes;
    else if (value.kind == ICEBERG_REAL && !isnan(value.real))
        bytes = (struct slice){(const char *)&value.real, sizeof value.real};
    buffer_add_byte(out, (char)value.kind);
    bytes_put_varint(out, bytes.size);
    buffer_add(out, bytes);
}
