/* A sequence of items, each a run of bytes, that moves to a temporary file as it grows. Items are
 * added at the end, and any number of readers go through them. An item is known by its offset. */
#ifndef ETIDE_STORE_SPOOL_H
#define ETIDE_STORE_SPOOL_H

#include "base/buffer.h"
#include "io/scratch.h"

/* Zero it to begin. */
struct spool {
    size_t patience; /* If set: the bytes to hold before a file is worth making. */
    struct scratch file;
    uint64_t stored; /* The bytes in the file. */
    uint64_t edits;  /* Counts changes to earlier items, which put readers' windows out of date. */
    struct buffer tail; /* The items after the `stored` bytes. */
};

/* The offset that the next item will have. */
static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->stored + spool->tail.size;
}

/* The item is the two parts, one after the other. */
bool spool_add_parts(struct spool *spool, struct slice first, struct slice second,
                     struct error *error);

static inline bool spool_add(struct spool *spool, struct slice item, struct error *error)
{
    return spool_add_parts(spool, item, SLICE(""), error);
}

/* Replaces the first bytes of an item. */
bool spool_overwrite(struct spool *spool, uint64_t offset, struct slice bytes, struct error *error);

/* Moves all to the file, and frees the memory. */
bool spool_flush(struct spool *spool, struct error *error);

/* Both leave it empty, and its readers may go on from offset 0. */
void spool_clear(struct spool *spool);
void spool_release(struct spool *spool);

/* Begin with `{.spool = spool}`. `offset` may be set to any item's at any time. */
struct spool_reader {
    const struct spool *spool;
    uint64_t offset;
    size_t read_size;     /* Bytes to read at once; 0 for a size that suits reading in order. */
    struct buffer window; /* A copy of the file from `window_start` on, as of `edits`. */
    uint64_t window_start, edits;
};

static inline bool spool_has_more(const struct spool_reader *reader)
{
    return reader->offset < spool_size(reader->spool);
}

/* There must be an item. It is not aligned, and lasts until the next read, or change to the
 * spool. */
bool spool_read(struct spool_reader *reader, struct slice *item, struct error *error);
void spool_reader_release(struct spool_reader *reader);

#endif
