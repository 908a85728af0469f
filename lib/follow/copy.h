/* Reads a file of NDJSON that a source has copied into the state's folder, such as a snapshot, so
 * that it can be taken over many batches. The source keeps `offset` in its position, and removes
 * the file once the batch that took its last line has been confirmed. */
#ifndef ETIDE_FOLLOW_COPY_H
#define ETIDE_FOLLOW_COPY_H

#include "follow/source.h"
#include "io/storage.h"

/* A zeroed one is closed. */
struct copy_reader {
    struct storage_reader *file;
    const char *path;      /* Borrowed. */
    uint64_t offset, size; /* What has been taken, and all that there is. */
    struct buffer text;    /* From some way before `offset`. */
    size_t taken;          /* Of `text`. */
};

/* Fails unless the file has `size` bytes, as it had when it was written. */
bool copy_reader_open(struct copy_reader *copy, const char *path, uint64_t offset, uint64_t size,
                      struct error *error);
enum peek_result copy_reader_peek(struct copy_reader *copy, struct piece *piece,
                                  struct error *error);
void copy_reader_take(struct copy_reader *copy, size_t size);
void copy_reader_close(struct copy_reader *copy);

#endif
