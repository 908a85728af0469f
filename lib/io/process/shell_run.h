/* Runs efollow's COMMAND to its end. stop_watch must have been called.
 *
 * The command stays in the caller's process group, so a kill of the group ends both. It ignores
 * Ctrl-C, so that it can finish. It has ended once bash has, and also whatever bash left running in
 * that group, such as the far side of `tee >(...)`. */
#ifndef ETIDE_IO_PROCESS_SHELL_RUN_H
#define ETIDE_IO_PROCESS_SHELL_RUN_H

#include <sys/types.h>

#include "base/error.h"

struct shell_run {
    const char *command;
    const char *input; /* The file on its stdin. */
    int lock;          /* A descriptor that all its processes inherit, and so keep locked. */
    void (*meanwhile)(void *context, pid_t shell); /* Called once it has started. */
    void (*tick)(void *context);                   /* And then about once a second. */
    void *context;
};

/* Fails unless all of it succeeded. The message completes "COMMAND ...". */
bool shell_run(const struct shell_run *run, struct error *error);

/* For `meanwhile`. It does not wait. */
bool shell_run_has_ended(pid_t shell);

#endif
