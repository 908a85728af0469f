#include "base/timing.h"

#include <stdatomic.h>
#include <time.h>

#include "base/machine.h"

#define NANOSECONDS 1000000000

static bool is_started;
static int64_t wall_at_start, cpu_at_start;
static _Atomic int64_t parallel;
static _Thread_local int depth;

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

void timing_start(void)
{
    is_started = true;
    wall_at_start = machine_steady_clock();
    cpu_at_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t timing_begin_parallel(void)
{
    if (!is_started || depth++ > 0)
        return 0;
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void timing_end_parallel(int64_t began)
{
    if (is_started && --depth == 0)
        parallel += read_clock(CLOCK_THREAD_CPUTIME_ID) - began;
}

int64_t timing_begin_serial(void)
{
    return depth > 0 ? read_clock(CLOCK_THREAD_CPUTIME_ID) : 0;
}

void timing_end_serial(int64_t began)
{
    if (depth > 0)
        parallel -= read_clock(CLOCK_THREAD_CPUTIME_ID) - began;
}

void timing_write(struct buffer *out)
{
    int64_t cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_at_start;
    int64_t wall = machine_steady_clock() - wall_at_start;
    buffer_printf(out, "{\"wall\":%.6f,\"cpu\":%.6f,\"serial\":%.6f}\n", (double)wall / NANOSECONDS,
                  (double)cpu / NANOSECONDS, (double)MAX(cpu - parallel, 0) / NANOSECONDS);
}
