/* Numbers in binary formats. A reader never passes its end: it is marked damaged and gives zeros,
 * so that its owner need check only once. */
#ifndef ETIDE_BASE_BYTES_H
#define ETIDE_BASE_BYTES_H

#include "base/buffer.h"

struct byte_reader {
    struct slice rest;
    bool damaged;
};

/* Empty if there are not that many. */
static inline struct slice bytes_take(struct byte_reader *reader, uint64_t size)
{
    if (UNLIKELY(size > reader->rest.size)) {
        reader->damaged = true;
        reader->rest.size = size = 0;
    }
    struct slice taken = {reader->rest.data, size};
    reader->rest = slice_from(reader->rest, size);
    return taken;
}

/* Up to eight bytes, the lowest first. */
static inline uint64_t bytes_take_number(struct byte_reader *reader, size_t size)
{
    return load_short(bytes_take(reader, size));
}

static inline void bytes_put_number(struct buffer *out, uint64_t number, size_t size)
{
    memcpy(buffer_reserve(out, sizeof number), &number, sizeof number);
    out->size += size;
}

/* Seven bits a byte, the lowest first. */
static inline uint64_t bytes_take_varint(struct byte_reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = bytes_take_number(reader, 1);
        number |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    reader->damaged = true;
    return 0;
}

static inline void bytes_put_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_byte(out, (char)(number | 0x80));
    buffer_add_byte(out, (char)number);
}

/* The same with the sign in the lowest bit. */
static inline int64_t bytes_take_zigzag(struct byte_reader *reader)
{
    uint64_t bits = bytes_take_varint(reader);
    return (int64_t)(bits >> 1 ^ -(bits & 1));
}

static inline void bytes_put_zigzag(struct buffer *out, int64_t number)
{
    bytes_put_varint(out, (uint64_t)number << 1 ^ -(uint64_t)(number < 0));
}

#endif
