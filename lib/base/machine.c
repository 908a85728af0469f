#include "base/machine.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/control_group.h"
#include "base/pages.h"

enum {
    LEAST_MAPPED = 128 << 10,
    SMALL_STACK = 1 << 20,
    /* A thread needs about 4 MiB for its stack and batches, and all may take an eighth. */
    ADDRESSES_FOR_THREAD = 32 << 20,
    ADDRESSES_FOR_PROGRAM = 32 << 20
};

enum instruction_set machine_instructions(void)
{
    if (getenv("ETIDE_PORTABLE"))
        return INSTRUCTIONS_PORTABLE;
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? INSTRUCTIONS_AVX2 : INSTRUCTIONS_PORTABLE;
#elif defined(__aarch64__)
    return INSTRUCTIONS_NEON;
#else
    return INSTRUCTIONS_PORTABLE;
#endif
}

/* The tighter of `ulimit -v` and `ulimit -d`; UINT64_MAX if neither is set. */
static uint64_t address_limit(void)
{
    struct rlimit all = {RLIM_INFINITY, 0}, data = all;
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(all.rlim_cur, data.rlim_cur);
}

size_t machine_most_threads(void)
{
    return (size_t)MAX(address_limit() / ADDRESSES_FOR_THREAD, 1);
}

size_t machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    uint64_t quota = MIN(control_group_cores(""), machine_most_threads());
    return MAX(MIN((uint64_t)cores, quota), 1);
}

uint64_t machine_memory(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t quota = control_group_memory(""), addresses = address_limit();
    /* Under a small limit, the program itself takes much of the half that is not the tool's. */
    if (addresses < 2 * (uint64_t)ADDRESSES_FOR_PROGRAM)
        addresses = 2 * (addresses - MIN(addresses, ADDRESSES_FOR_PROGRAM)) + 1;
    return MIN(MIN(bytes, addresses), quota);
}

size_t machine_open_files(void)
{
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 ? (size_t)files.rlim_cur : SIZE_MAX;
}

void machine_adapt_to_limits(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    if (address_limit() == UINT64_MAX)
        return;
    /* Addresses count even if they are never used. By default each thread reserves 64 MiB of them
     * for malloc and 8 MiB for its stack, and each huge page twice its size. */
    mallopt(M_ARENA_MAX, 1);
    pages_save_addresses();
    /* Left to itself malloc moves large blocks to its heap, whose holes still take addresses. */
    memory_map_blocks_from(LEAST_MAPPED);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t machine_wall_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t machine_steady_clock(void)
{
    return read_clock(CLOCK_MONOTONIC);
}
