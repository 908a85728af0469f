/* Failure crosses the pipe. In `a | b -o out` the shell does not tell b that a died, so a tiny
 * second process holds a's stdout and, unless a reports success, writes a last line that no reader
 * can take for data. Call guard_start first of all, and guard_finish last. A tool that must
 * end at once can skip guard_finish, which waits for the reader to take that line. */
#ifndef ETIDE_IO_PROCESS_GUARD_H
#define ETIDE_IO_PROCESS_GUARD_H

#include <sys/types.h>

#include "base/error.h"

struct guard {
    pid_t process; /* 0 when stdout is neither a pipe nor a socket. */
    int report;
};

bool guard_start(struct guard *guard, const char *tool, struct error *error);
void guard_finish(struct guard *guard, bool succeeded);

/* Where a guard's line starts in `text`, with the error to report, or NULL. */
const char *guard_find(struct slice text, const char *input_name, struct error *error);

#endif
