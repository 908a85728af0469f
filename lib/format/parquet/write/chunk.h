/* One leaf's entries, encoded and compressed a page at a time. Values go through a dictionary for
 * as long as that pays. */
#ifndef ETIDE_FORMAT_PARQUET_WRITE_CHUNK_H
#define ETIDE_FORMAT_PARQUET_WRITE_CHUNK_H

#include "format/parquet/write/leaf_row.h"

/* What is known of a leaf's values. The bounds are datums, and leave out NaN. */
struct leaf_statistics {
    uint64_t nulls;
    bool has_bounds, has_nan;
    struct buffer least, most;
};

struct number_list {
    uint32_t *items;
    size_t count, capacity;
};

struct chunk {
    const struct data_type *leaf;
    enum parquet_codec codec;

    struct leaf_statistics statistics;
    uint64_t least_rank, most_rank; /* Of those bounds; see rank_of. */
    uint64_t entries, plain_size;
    struct buffer dictionary_page, pages; /* Finished, with their headers. */
    bool has_indexed_pages;

    bool is_plain;
    struct map dictionary;
    struct arena arena;
    struct buffer words, values;
    size_t page_entries;
    /* There are no definitions while each entry of the page has a value. */
    struct number_list repetitions, definitions, codes;

    char gap[CACHE_LINE]; /* Two threads may be encoding neighbours. */
};

/* `leaf` is borrowed. */
void chunk_init(struct chunk *chunk, const struct data_type *leaf, enum parquet_codec codec);

/* Adds the leaf's entries from leaf rows, which lie one after another. */
void chunk_add_rows(struct chunk *chunk, struct slice rows, size_t leaves);
void chunk_finish(struct chunk *chunk);
void chunk_release(struct chunk *chunk);

/* The memory that it holds. */
size_t chunk_size(const struct chunk *chunk);

#endif
