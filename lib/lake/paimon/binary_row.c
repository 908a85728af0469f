#include "lake/paimon/binary_row.h"

#include "base/bytes.h"
#include "format/parquet/datum.h"
#include "lake/wide_decimal.h"
#include "value/time/calendar.h"

enum {
    HEADER_BITS = 8,
    FIELD_BYTES = 8,
    INLINE_MARK = 0x80,
    MOST_INLINE_DIGITS = 18,
    MILLISECOND_DIGITS = 3
};

static size_t null_bytes(size_t count)
{
    return (count + HEADER_BITS + 63) / 64 * 8;
}

bool binary_row_open(struct binary_row *row, struct slice bytes)
{
    struct byte_reader reader = {.rest = bytes};
    row->count = __builtin_bswap32((uint32_t)bytes_take_number(&reader, 4));
    row->bytes = reader.rest;
    return !reader.damaged &&
           (!row->count || null_bytes(row->count) + row->count * FIELD_BYTES <= row->bytes.size);
}

/* The high half of `word` says where they are. */
static bool find_bytes(const struct binary_row *row, uint64_t word, size_t size,
                       struct slice *bytes)
{
    struct byte_reader reader = {.rest = row->bytes};
    bytes_take(&reader, word >> 32);
    *bytes = bytes_take(&reader, size);
    return !reader.damaged;
}

static bool read_bytes(const struct binary_row *row, const char *field, struct paimon_value *value)
{
    unsigned char last = (unsigned char)field[FIELD_BYTES - 1];
    *value = paimon_bytes((struct slice){field, last & (INLINE_MARK - 1)});
    if (last & INLINE_MARK)
        return value->bytes.size < FIELD_BYTES;
    return find_bytes(row, load_word(field), (uint32_t)load_word(field), &value->bytes);
}

static bool read_decimal(const struct binary_row *row, const struct paimon_type *type,
                         uint64_t word, struct paimon_value *value)
{
    struct slice bytes;
    *value = paimon_whole((int64_t)word);
    if (type->precision <= MOST_INLINE_DIGITS)
        return true;
    return find_bytes(row, word, (uint32_t)word, &bytes) && wide_decimal_read(bytes, &value->whole);
}

/* A finer one has its milliseconds elsewhere, and the nanoseconds after those in its low half. */
static bool read_timestamp(const struct binary_row *row, const struct paimon_type *type,
                           uint64_t word, struct paimon_value *value)
{
    struct slice bytes;
    *value = paimon_whole((int128)(int64_t)word * MILLISECOND);
    if (type->precision <= MILLISECOND_DIGITS)
        return true;
    if (!find_bytes(row, word, sizeof(int64_t), &bytes))
        return false;
    value->whole = (int128)datum_integer(bytes) * MILLISECOND + (uint32_t)word;
    return (uint32_t)word < MILLISECOND;
}

bool binary_row_field(const struct binary_row *row, size_t index, const struct paimon_type *type,
                      struct paimon_value *value)
{
    *value = (struct paimon_value){0};
    if (index >= row->count)
        return false;
    size_t bit = index + HEADER_BITS;
    if ((unsigned char)row->bytes.data[bit / 8] >> bit % 8 & 1)
        return true;
    const char *field = row->bytes.data + null_bytes(row->count) + index * FIELD_BYTES;
    uint64_t word = load_word(field);
    if (paimon_type_has_bytes(type))
        return read_bytes(row, field, value);
    if (type->kind == TYPE_DECIMAL)
        return read_decimal(row, type, word, value);
    if (paimon_kind_is_timestamp(type->kind))
        return read_timestamp(row, type, word, value);
    if (paimon_kind_is_real(type->kind))
        *value = paimon_real(datum_real((struct slice){field, type->kind == TYPE_FLOAT ? 4 : 8}));
    else if (type->kind == TYPE_BOOLEAN)
        *value = paimon_whole(*field != 0);
    else if (type->kind == TYPE_DATE)
        *value = paimon_whole((int32_t)word);
    else if (type->kind == TYPE_TIME)
        *value = paimon_whole((int128)(int32_t)word * MILLISECOND);
    else
        *value = paimon_whole(paimon_wrap(type->kind, (int64_t)word));
    return true;
}
