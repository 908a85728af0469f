#include "lake/deletion_vector.h"

#include <zlib.h>

#include "base/bytes.h"
#include "io/storage.h"

static uint32_t checksum_of(struct slice body)
{
    return (uint32_t)crc32_z(0, (const Bytef *)body.data, body.size);
}

static uint32_t take_big_endian(struct byte_reader *reader)
{
    return __builtin_bswap32((uint32_t)bytes_take_number(reader, 4));
}

void deletion_vector_add_body(struct buffer *out, const struct row_set *deleted)
{
    buffer_add(out, SLICE(VECTOR_MAGIC));
    row_set_encode(deleted, out);
}

void deletion_vector_add_framed(struct buffer *out, struct slice body)
{
    bytes_put_number(out, __builtin_bswap32((uint32_t)body.size), 4);
    buffer_add(out, body);
    bytes_put_number(out, __builtin_bswap32(checksum_of(body)), 4);
}

static bool read_range(struct storage_reader *reader, uint64_t offset, uint64_t size,
                       struct buffer *out, struct error *error)
{
    if (reader->status.kind != STORAGE_FILE)
        return error_data(error, "a deletion vector must be in a plain file");
    if (offset >= reader->status.size)
        return true;
    uint64_t left = reader->status.size - offset;
    size_t wanted = MIN(MIN(size, left) + VECTOR_FRAME_BYTES, left);
    if (!reader->read(reader, offset, buffer_reserve(out, wanted), wanted, error))
        return false;
    out->size += wanted;
    return true;
}

bool deletion_vector_fetch(const char *path, uint64_t offset, uint64_t size, struct buffer *out,
                           struct error *error)
{
    struct storage_reader *reader = storage_open_range(path, error);
    if (!reader)
        return false;
    bool is_read = read_range(reader, offset, size, out, error);
    reader->close(reader);
    if (!is_read)
        return error_prefix(error, "%s: ", path);
    return true;
}

bool deletion_vector_unframe(struct slice bytes, struct slice *body, struct error *error)
{
    struct byte_reader reader = {.rest = bytes.size ? bytes : SLICE("")};
    *body = bytes_take(&reader, take_big_endian(&reader));
    uint32_t checksum = take_big_endian(&reader);
    if (reader.damaged)
        return error_data(error, "a deletion vector is cut short");
    if (checksum != checksum_of(*body))
        return error_data(error, "a deletion vector does not match its checksum");
    return true;
}

bool deletion_vector_decode(struct slice body, uint64_t rows, struct row_set *deleted)
{
    return slice_starts_with(body, SLICE(VECTOR_MAGIC)) &&
           row_set_decode(deleted, slice_from(body, strlen(VECTOR_MAGIC)), rows);
}
