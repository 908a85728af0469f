/* The copy of one side's part of a batch. COMMAND reads the copy, so it gets the same bytes however
 * the source has moved on. */
#ifndef ETIDE_FOLLOW_BATCH_FILE_H
#define ETIDE_FOLLOW_BATCH_FILE_H

#include "io/output.h"

/* A zeroed one is closed. */
struct batch_file {
    struct output *output;
    struct buffer unwritten;
    struct checksum *running_checksum;
    uint64_t size, checksum; /* The second is set once it is prepared. */
    bool is_prepared;
};

/* The path is borrowed, and nothing is there until batch_file_finish. With NULL the bytes are only
 * counted and summed. `spare` is an old file to write over, if it is there; or NULL. */
bool batch_file_open(struct batch_file *file, const char *path, const char *spare,
                     struct error *error);
bool batch_file_add(struct batch_file *file, struct slice bytes, struct error *error);

/* Optional: does the slow part of finishing, while nothing is to be seen yet. Only in this way can
 * the file be left to reach the disk in its own time. */
bool batch_file_prepare(struct batch_file *file, bool syncs, struct error *error);
bool batch_file_finish(struct batch_file *file, struct error *error);
void batch_file_close(struct batch_file *file);

/* Fails unless the file is as it was written. */
bool batch_file_check(const char *path, uint64_t size, uint64_t checksum, struct error *error);

/* `to` may be "-", for stdout. */
bool batch_file_copy(const char *from, const char *to, struct error *error);

#endif
