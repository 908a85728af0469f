/* The rarer encodings of a page's values. They are turned into the plain one a value at a time,
 * since a few bytes can stand for any number of values. */
#ifndef ETIDE_FORMAT_PARQUET_EXPAND_H
#define ETIDE_FORMAT_PARQUET_EXPAND_H

#include "base/bytes.h"
#include "format/parquet/type.h"

/* Numbers as their differences, in blocks whose parts are each packed to a width of their own. */
struct deltas {
    struct byte_reader reader;
    uint64_t parts; /* In a block. */
    uint64_t each;  /* The numbers in a part. */
    uint64_t left;  /* The numbers that are still to come. */
    uint64_t value; /* The number last taken. */
    uint64_t least; /* The block's least difference, which is added to each packed one. */
    bool has_begun;
    struct slice widths; /* Of the block's parts that are still to come. */
    const char *packed;
    unsigned width;
    uint64_t taken; /* From this part. */
};

/* Zero it to begin. It can then be opened on one page after another. The owner releases `value`. */
struct expansion {
    int64_t encoding;
    size_t width, taken;
    struct deltas numbers; /* The values, or for strings their lengths. */
    struct deltas shared;  /* How many bytes each string shares with the one before. */
    struct byte_reader bytes;
    struct buffer value;
};

/* Fails, naming the encoding. */
bool encoding_refuse(int64_t encoding, struct error *error);

/* `bytes` is borrowed, and PACKED_PADDING follows it. */
bool expansion_open(struct expansion *expansion, int64_t encoding, const struct data_type *leaf,
                    struct slice bytes, struct error *error);

/* False if the page is damaged, or has no more. The value lasts until the next. */
bool expansion_next(struct expansion *expansion, struct slice *value);

#endif
