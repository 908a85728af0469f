/* The limits of this process's control group and of those above it, in cgroup v1 and v2. Each is
 * UINT64_MAX if there is none. `root` is put before the paths in /proc and /sys, and is "" for
 * this machine. */
#ifndef ETIDE_BASE_CONTROL_GROUP_H
#define ETIDE_BASE_CONTROL_GROUP_H

#include <stdint.h>

uint64_t control_group_memory(const char *root);

/* The quota of processor time, rounded up to whole cores. */
uint64_t control_group_cores(const char *root);

#endif
