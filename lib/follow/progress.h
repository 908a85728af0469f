/* How far an efollow job has come. It is one state file, which is replaced whole at each step: when
 * a batch has been taken, and when it is done. etide-state(5) describes it. */
#ifndef ETIDE_FOLLOW_PROGRESS_H
#define ETIDE_FOLLOW_PROGRESS_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"
#include "input/settings.h"

struct side_progress {
    struct buffer kind;
    json_t *names;    /* For --status: the absolute paths that are followed. NULL for a server. */
    json_t *position; /* After the newest batch, even if that is pending. */
    /* Of its newest records, so that an empty batch has the same columns. */
    struct buffer heading, format;
    uint64_t size, checksum; /* Of its part of the newest batch. */
    bool is_crc;             /* The checksum is a CRC-32, and not XXH3. */
    json_t *recipe; /* If the copy of that was not synced: how the source can make it again. */
};

/* A zeroed one is that of no job. */
struct progress {
    struct buffer job;
    uint64_t command_hash; /* COMMAND itself is not kept, since it may hold a password. */
    uint64_t command_since;

    uint64_t batch; /* The newest, or 0. */
    int64_t time;   /* When that was taken; before the first, when the job began. */
    bool is_pending, is_skipped, flush, is_caught_up;

    struct side_progress sides[MOST_SIDES]; /* The SOURCEs, and those of -w. */
    size_t side_count;
};

/* If there is no such file, `progress` stays as it is. Release it in any case. */
bool progress_load(struct progress *progress, const char *path, struct error *error);

/* False if `stored` is malformed. */
bool progress_read(struct progress *progress, json_t *stored);

bool progress_save(const struct progress *progress, const char *path, struct error *error);
void progress_release(struct progress *progress);

#endif
