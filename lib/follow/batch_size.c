#include "follow/batch_size.h"

#include "base/machine.h"
#include "follow/follower.h"
#include "io/disk_space.h"
#include "io/process/followed_runs.h"
#include "io/process/shell_run.h"
#include "io/process/stop.h"

enum {
    FIRST_BYTES = 64 << 20,
    LATER_BYTES = 256 << 20,
    MOST_BYTES = 1 << 30,
    CHECK_STEP = 1 << 20,
    /* Linux starts to write files out once they have a tenth of the memory, and there are two
     * copies at a time. */
    MEMORY_PARTS = 20,
    DISK_PARTS = 8
};

#define POLL_TIME (SECOND / 100)

static bool must_be_synced(const struct follower *follower)
{
    for (size_t i = 0; i < follower->side_count; i++)
        if (!source_can_repeat(follower->sides[i].source))
            return true;
    return false;
}

static uint64_t backlog_of(const struct follower *follower)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < follower->side_count; i++) {
        struct follow_source *source = follower->sides[i].source;
        bytes += source->type->bytes_left(source);
    }
    return bytes;
}

struct batch_size batch_size_choose(const struct follower *follower, pid_t shell)
{
    if (follower->config->max_batch)
        return (struct batch_size){.most = follower->config->max_batch};
    uint64_t usual = follower->has_backlog ? LATER_BYTES : FIRST_BYTES;
    if (must_be_synced(follower))
        return (struct batch_size){.most = usual};
    uint64_t room =
        MIN(machine_memory() / MEMORY_PARTS, disk_space_free(follower->folder) / DISK_PARTS);
    return (struct batch_size){.most = MAX(MIN(room, (uint64_t)MOST_BYTES), usual),
                               .next_check = FIRST_BYTES,
                               .backlog = backlog_of(follower),
                               .run_notes = follower->run_notes,
                               .shell = shell};
}

static bool is_command_running(const struct batch_size *size)
{
    return size->shell && !shell_run_has_ended(size->shell);
}

/* While COMMAND runs, one of its tools may yet leave the note. */
static bool has_large_state(const struct batch_size *size)
{
    while (!stop_signal()) {
        bool was_running = is_command_running(size);
        if (followed_runs_had_large_state(size->run_notes))
            return true;
        if (!was_running)
            break;
        stop_wait(POLL_TIME);
    }
    return false;
}

bool batch_size_is_reached(struct batch_size *size, uint64_t bytes)
{
    if (!size->next_check || bytes < size->next_check)
        return false;
    if (bytes < LATER_BYTES && is_command_running(size)) {
        size->next_check = bytes + CHECK_STEP;
        return false;
    }
    /* A short rest is not worth a batch of its own. */
    bool takes_rest = size->backlog <= MIN(bytes + bytes / 2, size->most);
    if (!takes_rest && !has_large_state(size))
        return true;
    size->next_check = 0;
    return false;
}
