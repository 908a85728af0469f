/* A shredded row as bytes of its own, in which each leaf's entries can be found at once. So one
 * thread can shred a row, and others encode its leaves. The bytes need no alignment.
 *
 * First comes, for each leaf, the offset at which its entries end. Where every leaf has one entry,
 * that is its definition level and its datum. Otherwise each leaf has LEAF_IS_REPEATED, and for
 * each entry its two levels, the size of its datum, and the datum. */
#ifndef ETIDE_FORMAT_PARQUET_WRITE_LEAF_ROW_H
#define ETIDE_FORMAT_PARQUET_WRITE_LEAF_ROW_H

#include "format/parquet/write/shred.h"

enum {
    LEAF_IS_REPEATED = 255,
    LEAF_ENTRY_HEADER = 2 + sizeof(uint32_t)
};

struct leaf_entry {
    unsigned repetition, definition;
    struct slice bytes;
};

/* `leaves` is the number of leaves that the file has. */
size_t leaf_row_size(const struct shredder *row, size_t leaves);
void leaf_row_write(const struct shredder *row, size_t leaves, char *to);

/* Appends it. */
void leaf_row_add(const struct shredder *row, size_t leaves, struct buffer *out);

static inline uint32_t leaf_row_number(const char *numbers, size_t index)
{
    uint32_t number;
    memcpy(&number, numbers + index * sizeof number, sizeof number);
    return number;
}

/* The whole of the row that starts at `row`. */
static inline struct slice leaf_row_at(const char *row, size_t leaves)
{
    return (struct slice){row, leaf_row_number(row, leaves - 1)};
}

static inline struct slice leaf_row_entries(const char *row, size_t leaves, size_t leaf)
{
    size_t start = leaf ? leaf_row_number(row, leaf - 1) : leaves * sizeof(uint32_t);
    return slice_between(row + start, row + leaf_row_number(row, leaf));
}

static inline bool leaf_row_is_repeated(struct slice entries)
{
    return (unsigned char)*entries.data == LEAF_IS_REPEATED;
}

static inline struct leaf_entry leaf_row_lone_entry(struct slice entries)
{
    return (struct leaf_entry){0, (unsigned char)*entries.data, slice_from(entries, 1)};
}

/* From what follows LEAF_IS_REPEATED. */
static inline struct leaf_entry leaf_row_take_entry(struct slice *entries)
{
    const char *at = entries->data;
    struct leaf_entry entry = {.repetition = (unsigned char)at[0],
                               .definition = (unsigned char)at[1],
                               .bytes = {at + LEAF_ENTRY_HEADER, leaf_row_number(at + 2, 0)}};
    *entries = slice_from(*entries, LEAF_ENTRY_HEADER + entry.bytes.size);
    return entry;
}

#endif
