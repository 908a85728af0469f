/* The copy of one side's part of a batch. COMMAND reads the copy, so it gets the same bytes however
 * the source has moved on. */
#ifndef ETIDE_FOLLOW_BATCH_FILE_H
#define ETIDE_FOLLOW_BATCH_FILE_H

#include "io/output.h"

/* How a copy's checksum is made. */
enum batch_sum {
    SUM_XXH3,
    SUM_CRC,
    SUM_GIVEN_CRC /* By batch_file_set_crc. */
};

/* A zeroed one is closed. */
struct batch_file {
    struct output *output;
    struct buffer unwritten;
    enum batch_sum sum; /* It may be set before anything is added. */
    struct checksum *running_checksum;
    uint64_t reserved;       /* How far the disk has been asked for room. */
    uint64_t size, checksum; /* The second is set once it is prepared. */
    bool is_prepared;
};

/* The path is borrowed, and nothing is there until batch_file_finish. With NULL the bytes are only
 * counted and summed. `spare` is an old file to write over, if it is there; or NULL. */
bool batch_file_open(struct batch_file *file, const char *path, const char *spare,
                     struct error *error);
bool batch_file_add(struct batch_file *file, struct slice bytes, struct error *error);

/* For a source that has summed the records already, which are all that follows the heading. */
void batch_file_set_crc(struct batch_file *file, struct slice heading, uint32_t crc_of_records);

/* Optional: does the slow part of finishing, while nothing is to be seen yet. Only in this way can
 * the file be left to reach the disk in its own time. */
bool batch_file_prepare(struct batch_file *file, bool syncs, struct error *error);
bool batch_file_finish(struct batch_file *file, struct error *error);
void batch_file_close(struct batch_file *file);

/* Reads all of a file, for its size and checksum. */
bool batch_file_measure(const char *path, enum batch_sum sum, uint64_t *size, uint64_t *checksum,
                        struct error *error);

/* Says that the file is not as it was written. False. */
bool batch_file_refuse_damage(const char *path, struct error *error);

/* Fails unless the file is as it was written. */
bool batch_file_check(const char *path, uint64_t size, enum batch_sum sum, uint64_t checksum,
                      struct error *error);

/* `to` may be "-", for stdout. */
bool batch_file_copy(const char *from, const char *to, struct error *error);

#endif
