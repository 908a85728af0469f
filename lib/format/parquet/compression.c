#include "format/parquet/compression.h"

#define ZLIB_CONST
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

void page_compress(enum parquet_codec codec, struct slice plain, struct buffer *out)
{
    size_t size = codec == CODEC_ZSTD ? ZSTD_compressBound(plain.size)
                                      : snappy_max_compressed_length(plain.size);
    char *to = buffer_reserve(out, size);
    if (codec == CODEC_ZSTD)
        size = ZSTD_compress(to, size, plain.data, plain.size, ZSTD_CLEVEL_DEFAULT);
    else
        snappy_compress(plain.data, plain.size, to, &size);
    if (ZSTD_isError(size)) /* With that much room, nothing else can have failed. */
        memory_exhausted();
    out->size += size;
}

static bool gunzip(struct slice stored, char *to, size_t size)
{
    z_stream stream = {.next_in = (const Bytef *)stored.data,
                       .avail_in = (uInt)stored.size,
                       .next_out = (Bytef *)to,
                       .avail_out = (uInt)size};
    int result = inflateInit2(&stream, MAX_WBITS + 32);
    while (result == Z_OK) { /* A page may be several gzip members. */
        result = inflate(&stream, Z_FINISH);
        if (result != Z_STREAM_END || !stream.avail_in)
            break;
        result = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END && !stream.avail_out;
}

static bool damaged(struct error *error)
{
    return error_data(error, "a page cannot be decompressed, so the file is damaged");
}

bool page_decompress(int64_t codec, struct slice stored, size_t size, struct buffer *out,
                     struct error *error)
{
    static const char *const names[] = {[3] = "LZO", "Brotli", "LZ4", [7] = "LZ4_RAW"};
    /* The most that one byte can become, so that no room is made for a size that is damaged. */
    static const size_t ratios[COUNT_OF(names)] = {
        [CODEC_NONE] = 1, [CODEC_SNAPPY] = 22, [CODEC_GZIP] = 1032, [CODEC_ZSTD] = 32768};
    bool is_named = (uint64_t)codec < COUNT_OF(names), whole = true;
    if (!size)
        return true;
    if (!is_named || !ratios[codec])
        return error_data(
            error, "%s compression is not supported; have it written with snappy, zstd or gzip",
            is_named ? names[codec] : "an unknown");
    if (size > stored.size * ratios[codec])
        return damaged(error);
    char *to = buffer_reserve(out, size);
    size_t produced = size;
    if (codec == CODEC_NONE) {
        memcpy(to, stored.data, size);
    } else if (codec == CODEC_SNAPPY) {
        whole = snappy_uncompress(stored.data, stored.size, to, &produced) == SNAPPY_OK &&
                produced == size;
    } else if (codec == CODEC_ZSTD) {
        whole = ZSTD_decompress(to, size, stored.data, stored.size) == size;
    } else {
        whole = gunzip(stored, to, size);
    }
    out->size += size;
    return whole || damaged(error);
}
