/* The keeper is a small process between a tool and the command of --exec. It starts the command,
 * reports how it ended, and ends every process of it unless the tool has read all of it: after an
 * error, a signal or kill -9 alike. The command stays in the tool's process group, so it can still
 * prompt on the terminal and Ctrl-C reaches it.
 *
 * Call keeper_start, read `output` to its end, wait for `channel` to become readable, call
 * keeper_check, and in every case end with keeper_finish. */
#ifndef ETIDE_IO_PROCESS_KEEPER_H
#define ETIDE_IO_PROCESS_KEEPER_H

#include <sys/types.h>

#include "base/error.h"

struct keeper {
    pid_t process; /* 0 if there is none. */
    int output;    /* The command's stdout, which the caller closes. */
    int channel;
    const char *option; /* For messages. */
};

/* Where `is_right` is set, the command is that of --right-exec. It gets no stdin, which may be the
 * left side. */

/* Optional: makes the keeper for that side's next keeper_start now. A process that is forked later
 * would keep a copy of all the state that the tool has loaded by then. */
void keeper_prepare(const char *command, bool is_right);

/* Ends those keepers whose commands were never started. They hold all that was open when they were
 * made. */
void keeper_dismiss_unused(void);

bool keeper_start(struct keeper *keeper, const char *command, bool is_right, struct error *error);

/* Fails unless the command exited with status 0. If it did, what it left running is left alone. */
bool keeper_check(struct keeper *keeper, struct error *error);

/* Waits until the command's processes are gone. */
void keeper_finish(struct keeper *keeper);

#endif
