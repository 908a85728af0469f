/* The rarer encodings of a page's values, turned into the plain one. */
#ifndef ETIDE_FORMAT_PARQUET_EXPAND_H
#define ETIDE_FORMAT_PARQUET_EXPAND_H

#include "base/bytes.h"
#include "format/parquet/type.h"

/* The most that a page may hold, once it is expanded. */
enum {
    PAGE_MOST_BYTES = 1 << 30
};

/* Fails, naming the encoding. */
bool encoding_refuse(int64_t encoding, struct error *error);

/* Appends the values in `bytes`, of which there are at most `most`. PACKED_PADDING follows them. */
bool encoding_expand(int64_t encoding, const struct data_type *leaf, struct slice bytes,
                     uint64_t most, struct buffer *out, struct error *error);

#endif
