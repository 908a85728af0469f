#include "lake/paimon/value.h"

#include <math.h>

#include "base/bytes.h"
#include "format/parquet/datum.h"
#include "lake/wide_decimal.h"
#include "value/time/calendar.h"

enum {
    JULIAN_1970 = 2440588,
    INT96_BYTES = 12,
    MOST_LONG_DIGITS = 18
};

int64_t paimon_wrap(enum type_kind kind, int128 whole)
{
    switch (kind) {
    case TYPE_BYTE:
        return (int8_t)whole;
    case TYPE_SHORT:
        return (int16_t)whole;
    case TYPE_INTEGER:
        return (int32_t)whole;
    default:
        return (int64_t)whole;
    }
}

/* By way of its digits, since a number that has once been big stays so. */
struct paimon_value paimon_decimal_fit(const struct paimon_type *type, struct exact *exact)
{
    struct exact zero = exact_of(0, type->scale);
    struct buffer text = {0};
    exact_add(exact, &zero);
    exact_round(exact, type->scale);
    exact_write(&text, exact);
    exact_release(exact);
    int128 whole = 0;
    int digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]) || (!digits && text.data[i] == '0'))
            continue;
        if (++digits <= type->precision)
            whole = whole * 10 + (text.data[i] - '0');
    }
    struct paimon_value value = paimon_whole(text.data[0] == '-' ? -whole : whole);
    buffer_release(&text);
    return digits <= type->precision ? value : (struct paimon_value){0};
}

/* Order */

static uint64_t ordered_real(double real)
{
    if (isnan(real))
        return UINT64_MAX;
    uint64_t bits = load_word(&real);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

int paimon_value_compare(const struct paimon_type *type, const struct paimon_value *a,
                         const struct paimon_value *b)
{
    if (!a->is_set || !b->is_set)
        return COMPARE(a->is_set, b->is_set);
    if (paimon_type_has_bytes(type))
        return slice_compare(a->bytes, b->bytes);
    if (paimon_kind_is_real(type->kind))
        return COMPARE(ordered_real(a->real), ordered_real(b->real));
    return COMPARE(a->whole, b->whole);
}

static void add_big_endian(struct buffer *key, uint64_t number)
{
    bytes_put_number(key, __builtin_bswap64(number), sizeof number);
}

/* Two zeros end it, and so a zero within it is followed by a one. */
static void add_ended_bytes(struct buffer *key, struct slice bytes)
{
    for (const char *zero; bytes.size && (zero = memchr(bytes.data, 0, bytes.size));) {
        buffer_add(key, slice_between(bytes.data, zero + 1));
        buffer_add_byte(key, 1);
        bytes = slice_between(zero + 1, slice_end(bytes));
    }
    buffer_add(key, bytes);
    bytes_put_number(key, 0, 2);
}

void paimon_value_add_to_key(struct buffer *key, const struct paimon_type *type,
                             const struct paimon_value *value)
{
    if (!type->is_required)
        buffer_add_byte(key, (char)value->is_set);
    if (!value->is_set)
        return;
    if (paimon_type_has_bytes(type)) {
        add_ended_bytes(key, value->bytes);
    } else if (paimon_kind_is_real(type->kind)) {
        add_big_endian(key, ordered_real(value->real));
    } else if (type->kind == TYPE_DECIMAL || paimon_kind_is_timestamp(type->kind)) {
        add_big_endian(key, ordered_bits((int64_t)(value->whole >> 64)));
        add_big_endian(key, (uint64_t)value->whole);
    } else {
        add_big_endian(key, ordered_bits((int64_t)value->whole));
    }
}

/* Datums */

bool paimon_value_is_stored_as(const struct paimon_type *type, const struct data_type *leaf)
{
    if (paimon_kind_is_integer(type->kind))
        return paimon_kind_is_integer(leaf->kind);
    if (paimon_kind_is_timestamp(type->kind))
        return paimon_kind_is_timestamp(leaf->kind);
    if (paimon_kind_is_bytes(type->kind))
        return paimon_kind_is_bytes(leaf->kind);
    return leaf->kind == type->kind && (type->kind != TYPE_DECIMAL || leaf->scale == type->scale);
}

/* For a leaf whose datums are not whole numbers. */
static bool value_of_datum(const struct data_type *leaf, struct slice datum,
                           struct paimon_value *value)
{
    if (leaf->kind == TYPE_DECIMAL)
        return wide_decimal_read(datum, &value->whole);
    if (leaf->kind == TYPE_BOOLEAN)
        value->whole = *datum.data != 0;
    else if (paimon_kind_is_real(leaf->kind))
        value->real = datum_real(datum);
    else if (leaf->physical == PHYSICAL_INT96) /* The nanoseconds of a day, and then that day. */
        value->whole = (int128)(datum_integer(slice_from(datum, 8)) - JULIAN_1970) * DAY +
                       (int64_t)load_word(datum.data);
    else
        value->bytes = datum;
    return true;
}

bool paimon_values_of_datums(const struct data_type *leaf, const struct slice *datums, size_t count,
                             struct paimon_value *values)
{
    bool are_whole = leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64;
    int64_t unit = paimon_kind_is_timestamp(leaf->kind) || leaf->kind == TYPE_TIME ? leaf->unit : 1;
    for (size_t i = 0; i < count; i++) {
        values[i].is_set = datums[i].data != NULL;
        if (!values[i].is_set)
            continue;
        if (are_whole)
            values[i].whole = (int128)datum_integer(datums[i]) * unit;
        else if (!value_of_datum(leaf, datums[i], &values[i]))
            return false;
    }
    return true;
}

static bool is_wide_decimal(const struct paimon_type *type)
{
    return type->kind == TYPE_DECIMAL && type->precision > MOST_LONG_DIGITS;
}

/* 64 bits of nanoseconds would end in the year 2262. */
static bool has_nanoseconds(const struct paimon_type *type)
{
    return paimon_kind_is_timestamp(type->kind) && type->precision > 6;
}

void paimon_value_choose_storage(const struct paimon_type *type, struct data_type *column)
{
    if (paimon_type_has_bytes(type) || paimon_kind_is_real(type->kind) ||
        type->kind == TYPE_BOOLEAN)
        return;
    column->unit = type->kind == TYPE_TIME || has_nanoseconds(type) ? 1 : MICROSECOND;
    column->physical = has_nanoseconds(type) ? PHYSICAL_INT96 : PHYSICAL_INT64;
    column->width = type_physical_width(column->physical);
    if (is_wide_decimal(type)) {
        column->physical = PHYSICAL_FIXED;
        column->width = sizeof(int128);
    }
}

struct slice paimon_value_as_datum(const struct paimon_type *type, const struct paimon_value *value,
                                   struct arena *arena)
{
    if (paimon_type_has_bytes(type))
        return arena_copy(arena, value->bytes);
    bool is_wide = is_wide_decimal(type) || has_nanoseconds(type);
    uint64_t *words = arena_alloc(arena, (is_wide ? 2 : 1) * sizeof *words);
    struct slice datum = {(const char *)words, sizeof *words};
    if (type->kind == TYPE_FLOAT) {
        datum.size = sizeof(float);
        memcpy(words, &(float){(float)value->real}, datum.size);
    } else if (type->kind == TYPE_DOUBLE) {
        memcpy(words, &value->real, datum.size);
    } else if (is_wide_decimal(type)) {
        words[0] = __builtin_bswap64((uint64_t)(value->whole >> 64));
        words[1] = __builtin_bswap64((uint64_t)value->whole);
        datum.size = sizeof(int128);
    } else if (has_nanoseconds(type)) {
        int128 days = value->whole / DAY - (value->whole % DAY < 0);
        words[0] = (uint64_t)(value->whole - days * DAY);
        words[1] = (uint64_t)(days + JULIAN_1970);
        datum.size = INT96_BYTES;
    } else if (paimon_kind_is_timestamp(type->kind)) {
        bool is_near = value->whole == (int64_t)value->whole; /* Dividing 128 bits is slow. */
        words[0] = is_near ? (uint64_t)((int64_t)value->whole / MICROSECOND)
                           : (uint64_t)(value->whole / MICROSECOND);
    } else {
        words[0] = (uint64_t)value->whole;
    }
    return datum;
}
