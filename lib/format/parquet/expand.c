#include "format/parquet/expand.h"

#include <assert.h>

bool encoding_refuse(int64_t encoding, struct error *error)
{
    static const char *const names[] = {"PLAIN",
                                        "GROUP_VAR_INT",
                                        "PLAIN_DICTIONARY",
                                        "RLE",
                                        "BIT_PACKED",
                                        "DELTA_BINARY_PACKED",
                                        "DELTA_LENGTH_BYTE_ARRAY",
                                        "DELTA_BYTE_ARRAY",
                                        "RLE_DICTIONARY",
                                        "BYTE_STREAM_SPLIT",
                                        "ALP"};
    if ((uint64_t)encoding >= COUNT_OF(names))
        return error_data(error, "encoding number %lld is not supported", (long long)encoding);
    return error_data(
        error, "the encoding %s is not supported here; have it written with PLAIN or a dictionary",
        names[encoding]);
}

static uint64_t unpack(const char *packed, uint64_t bit, unsigned width)
{
    const char *at = packed + bit / 8;
    uint64_t low = load_word(at) >> bit % 8;
    /* The ninth byte's share. It takes two shifts, since one by 64 would be undefined. */
    uint64_t high = (uint64_t)(unsigned char)at[8] << 1 << (63 - bit % 8);
    uint64_t word = low | high;
    return width < 64 ? word & ((UINT64_C(1) << width) - 1) : word;
}

static struct deltas deltas_of(struct byte_reader reader)
{
    uint64_t block = bytes_take_varint(&reader);
    uint64_t parts = bytes_take_varint(&reader);
    uint64_t count = bytes_take_varint(&reader);
    uint64_t first = (uint64_t)bytes_take_zigzag(&reader);
    reader.damaged |= !parts || block > UINT32_MAX || parts > block || block % (parts * 8);
    uint64_t each = reader.damaged ? 0 : block / parts;
    return (struct deltas){.reader = reader,
                           .parts = parts,
                           .each = each,
                           .left = count,
                           .value = first,
                           .taken = each};
}

static void begin_part(struct deltas *deltas)
{
    struct byte_reader *reader = &deltas->reader;
    if (!deltas->widths.size) {
        deltas->least = (uint64_t)bytes_take_zigzag(reader);
        deltas->widths = bytes_take(reader, deltas->parts);
    }
    if (reader->damaged)
        return;
    deltas->width = (unsigned char)*deltas->widths.data;
    deltas->widths = slice_from(deltas->widths, 1);
    deltas->packed = bytes_take(reader, deltas->each * deltas->width / 8).data;
    deltas->taken = 0;
    reader->damaged |= deltas->width > 64;
}

static bool next_delta(struct deltas *deltas)
{
    if (deltas->has_begun && deltas->taken == deltas->each)
        begin_part(deltas);
    if (UNLIKELY(deltas->reader.damaged || !deltas->left))
        return false;
    if (deltas->has_begun)
        deltas->value +=
            deltas->least + unpack(deltas->packed, deltas->taken++ * deltas->width, deltas->width);
    deltas->has_begun = true;
    deltas->left--;
    return true;
}

/* A reader of the bytes that come after the numbers. None of them may have been taken yet. */
static struct byte_reader after_deltas(struct deltas deltas)
{
    assert(!deltas.has_begun);
    uint64_t left = deltas.left ? deltas.left - 1 : 0; /* The first number is in the header. */
    while (left && !deltas.reader.damaged) {
        begin_part(&deltas);
        left -= MIN(left, deltas.each);
    }
    return deltas.reader;
}

static bool encoding_suits(int64_t encoding, const struct data_type *leaf)
{
    switch (encoding) {
    case ENCODING_SPLIT:
        return leaf->width && leaf->physical != PHYSICAL_BOOLEAN;
    case ENCODING_DELTA:
        return leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64;
    case ENCODING_DELTA_LENGTHS:
    case ENCODING_DELTA_BYTES:
        return leaf->physical >= PHYSICAL_BYTES;
    default:
        return false;
    }
}

/* Damage is not reported here, because a page of nulls may have no values at all. */
bool expansion_open(struct expansion *expansion, int64_t encoding, const struct data_type *leaf,
                    struct slice bytes, struct error *error)
{
    if (!encoding_suits(encoding, leaf))
        return encoding_refuse(encoding, error);
    *expansion = (struct expansion){.encoding = encoding,
                                    .width = leaf->width,
                                    .bytes = {.rest = bytes},
                                    .value = expansion->value};
    expansion->value.size = 0;
    if (encoding == ENCODING_DELTA_BYTES) {
        expansion->shared = deltas_of(expansion->bytes);
        expansion->bytes = after_deltas(expansion->shared);
    }
    if (encoding != ENCODING_SPLIT) {
        expansion->numbers = deltas_of(expansion->bytes);
        expansion->bytes = after_deltas(expansion->numbers);
    }
    return true;
}

/* Under DELTA_BYTE_ARRAY, each value starts with some of the one before. */
static bool next_string(struct expansion *expansion)
{
    if (!next_delta(&expansion->numbers))
        return false;
    if (expansion->encoding == ENCODING_DELTA_BYTES && !next_delta(&expansion->shared))
        return false;
    if ((uint32_t)expansion->shared.value > expansion->value.size)
        return false;
    expansion->value.size = (uint32_t)expansion->shared.value;
    buffer_add(&expansion->value,
               bytes_take(&expansion->bytes, (uint32_t)expansion->numbers.value));
    return !expansion->bytes.damaged &&
           (!expansion->width || expansion->value.size == expansion->width);
}

/* The page has the first byte of every value, then the second of every value, and so on. */
static bool next_split(struct expansion *expansion)
{
    struct slice streams = expansion->bytes.rest;
    size_t count = streams.size / expansion->width;
    if (expansion->taken == count || streams.size % expansion->width)
        return false;
    expansion->value.size = 0;
    for (size_t at = expansion->taken++; at < streams.size; at += count)
        buffer_add_byte(&expansion->value, streams.data[at]);
    return true;
}

bool expansion_next(struct expansion *expansion, struct slice *value)
{
    if (expansion->encoding == ENCODING_DELTA) {
        *value = (struct slice){(const char *)&expansion->numbers.value, expansion->width};
        return next_delta(&expansion->numbers);
    }
    bool found =
        expansion->encoding == ENCODING_SPLIT ? next_split(expansion) : next_string(expansion);
    *value = buffer_slice(&expansion->value);
    return found;
}
