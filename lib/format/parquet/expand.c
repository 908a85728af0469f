#include "format/parquet/expand.h"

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
    uint64_t word = load_word(at) >> bit % 8 | (uint64_t)(unsigned char)at[8] << 1
                                                                              << (63 - bit % 8);
    return width < 64 ? word & ((UINT64_C(1) << width) - 1) : word;
}

/* Appends each number in `size` bytes. */
static void expand_deltas(struct byte_reader *reader, uint64_t most, size_t size,
                          struct buffer *out)
{
    uint64_t block = bytes_take_varint(reader), parts = bytes_take_varint(reader),
             left = bytes_take_varint(reader), value = (uint64_t)bytes_take_zigzag(reader);
    reader->damaged |= !parts || !block || block > UINT32_MAX || parts > block ||
                       block % (parts * 8) || left > MIN(most, PAGE_MOST_BYTES / size);
    if (reader->damaged || !left--)
        return;
    bytes_put_number(out, value, size);
    while (left && !reader->damaged) {
        uint64_t least = (uint64_t)bytes_take_zigzag(reader), each = block / parts;
        struct slice widths = bytes_take(reader, parts);
        for (size_t part = 0; part < widths.size && left; part++) {
            unsigned width = (unsigned char)widths.data[part];
            const char *packed = bytes_take(reader, each * width / 8).data;
            if ((reader->damaged |= width > 64))
                return;
            for (uint64_t i = 0; i < each && left; i++, left--)
                bytes_put_number(out, value += least + unpack(packed, i * width, width), size);
        }
    }
}

/* With `shares`, each value starts with some of the one before. */
static void expand_strings(struct byte_reader *reader, const struct data_type *leaf, uint64_t most,
                           bool shares, struct buffer *out)
{
    struct buffer lengths = {0};
    if (shares)
        expand_deltas(reader, most, 4, &lengths);
    size_t middle = lengths.size, previous = 0;
    expand_deltas(reader, most, 4, &lengths);
    struct byte_reader starts = {{buffer_slice(&lengths).data, middle}, false},
                       rests = {slice_from(buffer_slice(&lengths), middle), false};
    while (rests.rest.size && !reader->damaged) {
        uint64_t shared = shares ? bytes_take_number(&starts, 4) : 0;
        struct slice rest = bytes_take(reader, bytes_take_number(&rests, 4));
        size_t from = out->size - previous;
        if ((reader->damaged |= starts.damaged || shared > previous ||
                                out->size > PAGE_MOST_BYTES ||
                                (leaf->width && shared + rest.size != leaf->width)))
            break;
        previous = shared + rest.size;
        bytes_put_number(out, previous, leaf->width ? 0 : 4);
        char *to = buffer_reserve(out, shared);
        memcpy(to, out->data + from, shared);
        out->size += shared;
        buffer_add(out, rest);
    }
    buffer_release(&lengths);
}

static void join_streams(struct slice bytes, size_t width, struct buffer *out)
{
    size_t count = bytes.size / width;
    char *to = buffer_reserve(out, bytes.size);
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            *to++ = bytes.data[byte * count + i];
    out->size += count * width;
}

bool encoding_expand(int64_t encoding, const struct data_type *leaf, struct slice bytes,
                     uint64_t most, struct buffer *out, struct error *error)
{
    struct byte_reader reader = {bytes, false};
    bool is_strings = encoding == ENCODING_DELTA_LENGTHS || encoding == ENCODING_DELTA_BYTES;
    if (encoding == ENCODING_SPLIT && leaf->width)
        join_streams(bytes, leaf->width, out);
    else if (encoding == ENCODING_DELTA &&
             (leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64))
        expand_deltas(&reader, most, leaf->width, out);
    else if (is_strings && leaf->physical >= PHYSICAL_BYTES)
        expand_strings(&reader, leaf, most, encoding == ENCODING_DELTA_BYTES, out);
    else
        return encoding_refuse(encoding, error);
    /* A page of nulls may have no values at all. */
    return !reader.damaged || !bytes.size || error_data(error, "a page's values are damaged");
}
