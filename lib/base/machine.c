#include "base/machine.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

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

/* The first line of `path` that starts with `prefix`, without its newline. */
static bool read_line(const char *path, const char *prefix, char *line, int size)
{
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = slice_starts_with(slice_of(line), slice_of(prefix));
    if (file)
        fclose(file);
    if (found)
        line[strcspn(line, "\n")] = '\0';
    return found;
}

/* The tightest limit in the control file `name` of this process's group and those above it.
 * The file holds "max", an amount, or an amount and the period to divide it by. */
static uint64_t control_group_limit(const char *name)
{
    char group[512], path[600], line[64];
    uint64_t least = UINT64_MAX;
    if (!read_line("/proc/self/cgroup", "0::", group, sizeof group))
        return least;
    for (char *cut = strchr(group, '\0'); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group + strlen("0::"), name);
        if (!read_line(path, "", line, sizeof line) || !is_digit(line[0]))
            continue;
        char *rest;
        uint64_t amount = strtoull(line, &rest, 10), period = strtoull(rest, NULL, 10);
        least = MIN(least, period ? (amount + period - 1) / period : amount);
    }
    return least;
}

size_t machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    uint64_t quota = control_group_limit("cpu.max");
    return MAX(MIN((uint64_t)cores, quota), 1);
}

uint64_t machine_memory(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t quota = control_group_limit("memory.max");
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = MIN(bytes, limit.rlim_cur);
    return MIN(bytes, quota);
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
