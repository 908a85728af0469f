/* The compression of pages. This is all that links snappy and zstd. */
#ifndef ETIDE_FORMAT_PARQUET_COMPRESSION_H
#define ETIDE_FORMAT_PARQUET_COMPRESSION_H

#include "base/buffer.h"
#include "base/error.h"
#include "format/parquet/numbers.h"

/* Appends `plain` under CODEC_SNAPPY or CODEC_ZSTD. */
void page_compress(enum parquet_codec codec, struct slice plain, struct buffer *out);

/* Appends just `size` bytes, or fails. */
bool page_decompress(int64_t codec, struct slice stored, size_t size, struct buffer *out,
                     struct error *error);

#endif
