#include "io/process/neighbours.h"

#include <time.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/slice.h"
#include "io/process/pipe_locks.h"

enum {
    /* A core that they use less than this still has room for one of our threads. */
    BUSY_PERCENT = 72
};

/* The processor time that it has taken since the last look, or 0 if that is not known. */
static int64_t look_at(struct neighbour *neighbour, pid_t process)
{
    struct neighbour before = *neighbour;
    struct timespec time;
    clockid_t clock;
    *neighbour = (struct neighbour){0};
    if (!process || clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    *neighbour = (struct neighbour){process, time.tv_sec * INT64_C(1000000000) + time.tv_nsec};
    return before.process == process ? neighbour->cpu_time - before.cpu_time : 0;
}

size_t neighbours_busy_cores(struct neighbours *neighbours)
{
    int64_t now = machine_steady_clock(), passed = now - neighbours->last_look;
    if (passed >= NEIGHBOURS_INTERVAL) {
        int64_t used = look_at(&neighbours->writer, pipe_writing_tool(STDIN_FILENO)) +
                       look_at(&neighbours->reader, pipe_copying_reader(STDOUT_FILENO));
        int64_t percent = used / (passed / 100);
        /* It falls more slowly than it rises, so that one hiccup wakes no thread. */
        neighbours->percent = MAX(percent, (3 * neighbours->percent + percent) / 4);
        neighbours->last_look = now;
    }
    return (size_t)(neighbours->percent + 100 - BUSY_PERCENT) / 100;
}
