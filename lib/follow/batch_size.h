/* How large the next batch is to be.
 *
 * COMMAND waits for the first batch of a backlog, so that is small. Each later one is copied while
 * COMMAND runs, and grows for as long as it does. It stops at a moderate size, so that it can be
 * written over the pages of the batch before the last, since new pages are dear.
 *
 * But each batch also makes the tools fetch their states and save them. For 100,000 keys that takes
 * as long as reading 150 MB. So once a tool has noted a large state, a batch is as large as there
 * is room for, even if COMMAND must wait. */
#ifndef ETIDE_FOLLOW_BATCH_SIZE_H
#define ETIDE_FOLLOW_BATCH_SIZE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct follower;

struct batch_size {
    uint64_t most;       /* Of the bytes of records. Only a single record or file may pass it. */
    uint64_t next_check; /* When to ask whether it should end sooner; or 0, for never. */
    uint64_t backlog;    /* About all that the sources have left. */
    const char *run_notes;
    pid_t shell; /* That of COMMAND, if it is running; or 0. */
};

struct batch_size batch_size_choose(const struct follower *follower, pid_t shell);

/* Whether a batch that has so many bytes should end, although there are more. Call it as the batch
 * grows. It may wait for COMMAND to end. */
bool batch_size_is_reached(struct batch_size *size, uint64_t bytes);

#endif
