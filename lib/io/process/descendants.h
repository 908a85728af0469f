/* The tree of processes. It ends those below this one, whatever their process groups. */
#ifndef ETIDE_IO_PROCESS_DESCENDANTS_H
#define ETIDE_IO_PROCESS_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* A zeroed list is empty. Free its items with memory_free. */
struct process_ids {
    pid_t *items;
    size_t count, capacity;
};

/* Replaces the list by this process's children that are in its process group, ended or not. */
void descendants_list_children(struct process_ids *children);

/* Sends each SIGTERM, and SIGKILL to those that are still there two seconds later. The caller must
 * be a subreaper, so that orphans stay below it, and must have SIGCHLD blocked. */
void descendants_end(void);

/* Whether this process is below one called `name`, with none called `limit` in between. It looks up
 * only a few levels. */
bool descendants_is_below(const char *name, const char *limit);

#endif
