#include "base/control_group.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"

#define MOUNT "/sys/fs/cgroup"
#define NO_LIMIT UINT64_MAX

/* Reads the limit of the group whose files are in `folder`. */
typedef uint64_t limit_reader(const char *folder);

/* The number at `position`, from 0, after `label` on the first line of the file that starts with
 * that. Anything else, such as "max" or -1, is NO_LIMIT. */
static uint64_t read_number(const char *folder, const char *name, const char *label, int position)
{
    char path[PATH_MAX + 64], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NO_LIMIT;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = slice_starts_with(slice_of(line), slice_of(label));
    fclose(file);
    const char *word = found ? line + strlen(label) : NULL;
    for (; word && position; position--) {
        const char *space = strchr(word, ' ');
        word = space ? space + 1 : NULL;
    }
    return word && is_digit(*word) ? strtoull(word, NULL, 10) : NO_LIMIT;
}

static uint64_t cores_of(uint64_t quota, uint64_t period)
{
    if (quota == NO_LIMIT || period == NO_LIMIT || !period)
        return NO_LIMIT;
    return (quota + period - 1) / period;
}

static uint64_t read_memory_v1(const char *folder)
{
    uint64_t own = read_number(folder, "memory.limit_in_bytes", "", 0);
    /* This covers the groups above, which a container cannot see. */
    uint64_t inherited = read_number(folder, "memory.stat", "hierarchical_memory_limit ", 0);
    return MIN(own, inherited);
}

/* Past memory.high a process is not killed, but slowed to a crawl. */
static uint64_t read_memory_v2(const char *folder)
{
    uint64_t most = read_number(folder, "memory.max", "", 0);
    uint64_t high = read_number(folder, "memory.high", "", 0);
    return MIN(most, high);
}

static uint64_t read_cores_v1(const char *folder)
{
    return cores_of(read_number(folder, "cpu.cfs_quota_us", "", 0),
                    read_number(folder, "cpu.cfs_period_us", "", 0));
}

static uint64_t read_cores_v2(const char *folder)
{
    return cores_of(read_number(folder, "cpu.max", "", 0), read_number(folder, "cpu.max", "", 1));
}

/* The tightest limit from `group` up to the root of the hierarchy, which is mounted at `mount`. */
static uint64_t tightest_above(const char *mount, char *group, limit_reader *read_limit)
{
    uint64_t least = NO_LIMIT;
    for (char *cut = strchr(group, '\0'); cut; cut = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *cut = '\0';
        snprintf(folder, sizeof folder, "%s%s", mount, group);
        uint64_t limit = read_limit(folder);
        least = MIN(least, limit);
    }
    return least;
}

static bool list_has(char *list, const char *controller)
{
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, controller) == 0)
            return true;
    return false;
}

/* Each line of /proc/self/cgroup is ID:CONTROLLERS:GROUP. That of v2 names no controllers, and a
 * machine may use both versions at once. */
static uint64_t tightest_limit(const char *root, const char *controller, limit_reader *read_v1,
                               limit_reader *read_v2)
{
    uint64_t least = NO_LIMIT;
    char path[PATH_MAX], mount_v1[PATH_MAX / 4], mount_v2[PATH_MAX / 4];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    FILE *file = fopen(path, "re");
    if (!file)
        return least;
    snprintf(mount_v1, sizeof mount_v1, "%s" MOUNT "/%s", root, controller);
    snprintf(mount_v2, sizeof mount_v2, "%s" MOUNT, root);
    for (char line[PATH_MAX - sizeof mount_v1]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        uint64_t limit = NO_LIMIT;
        if (!*controllers)
            limit = tightest_above(mount_v2, group, read_v2);
        else if (list_has(controllers, controller))
            limit = tightest_above(mount_v1, group, read_v1);
        least = MIN(least, limit);
    }
    fclose(file);
    return least;
}

uint64_t control_group_memory(const char *root)
{
    return tightest_limit(root, "memory", read_memory_v1, read_memory_v2);
}

uint64_t control_group_cores(const char *root)
{
    return tightest_limit(root, "cpu", read_cores_v1, read_cores_v2);
}
