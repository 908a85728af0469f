/* Reads a file of NDJSON that a source has copied into the state's folder, such as a snapshot, so
 * that it can be taken over many batches. The source keeps its place in its position, and removes
 * the file once the batch that took its last line has been confirmed. */
#ifndef ETIDE_FOLLOW_COPY_H
#define ETIDE_FOLLOW_COPY_H

#include "follow/source.h"
#include "io/storage.h"

#define COPY_ENDING ".ndjson"

/* A copy, and how much of it has been taken. A zeroed one stands for no copy. */
struct copy_place {
    uint64_t size, offset;
    uint64_t checksum; /* 0 if it is not known. */
    /* This run has just read the copy for its checksum. It is the one member that is not stored. */
    bool is_fresh;
};

/* The place at the start of a copy that has just been written. */
bool copy_place_begin(struct copy_place *place, const char *path, struct error *error);

/* A zeroed one is closed. */
struct copy_reader {
    struct storage_reader *file;
    const char *path;      /* Borrowed. */
    uint64_t offset, size; /* What has been taken, and all that there is. */
    struct buffer text;    /* From some way before `offset`. */
    size_t taken;          /* Of `text`. */
};

/* Fails unless the file is as it was written. */
bool copy_reader_open(struct copy_reader *copy, const char *path, struct copy_place place,
                      struct error *error);
enum peek_result copy_reader_peek(struct copy_reader *copy, struct piece *piece,
                                  struct error *error);
void copy_reader_take(struct copy_reader *copy, size_t size);
void copy_reader_close(struct copy_reader *copy);

/* Removes the copies in a source's folder, but for the one at the path `kept`, which may be empty.
 * A crash may have left some that were never taken. */
bool copies_remove_others(const char *folder, const char *kept, struct error *error);

#endif
