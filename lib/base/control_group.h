/* The limits of this process's control group and of those above it, in cgroup v1 and v2. Each is
 * UINT64_MAX if there is none. */
#ifndef ETIDE_BASE_CONTROL_GROUP_H
#define ETIDE_BASE_CONTROL_GROUP_H

#include <stdint.h>

uint64_t control_group_memory(void);

/* The quota of processor time, rounded up to whole cores. */
uint64_t control_group_cores(void);

#endif
