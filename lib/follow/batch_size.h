/* How large the next batch is to be.
 *
 * COMMAND waits for the first batch of a backlog, so that is small. The others are copied while it
 * runs, each over the pages of the one before the last, and new pages are dear. But each batch also
 * makes the tools fetch their states and save them. For 100,000 keys that takes as long as reading
 * 150 MB, so once a tool has noted a large state, a batch is as large as there is room for. */
#ifndef ETIDE_FOLLOW_BATCH_SIZE_H
#define ETIDE_FOLLOW_BATCH_SIZE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct follower;

struct batch_size {
    uint64_t most;    /* Of the bytes of records. Only a single record or file may pass it. */
    uint64_t usual;   /* Where it ends unless there is a reason to go on. 0 if that is `most`. */
    uint64_t backlog; /* About all that the sources have left. */
    const char *run_notes;
    pid_t shell; /* That of COMMAND, if it is running; or 0. */
};

struct batch_size batch_size_choose(const struct follower *follower, pid_t shell);

/* Whether a batch that has so many bytes should end, although there are more. Call it as the batch
 * grows. At the usual size, it may wait for COMMAND to end. */
bool batch_size_is_reached(struct batch_size *size, uint64_t bytes);

#endif
