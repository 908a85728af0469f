/* The tools at the two ends of a pipe speak by holding advisory locks on bytes of the pipe itself.
 * The data is not touched, another program at either end notices nothing, and a lock goes with its
 * process. */
#ifndef ETIDE_IO_PROCESS_PIPE_LOCKS_H
#define ETIDE_IO_PROCESS_PIPE_LOCKS_H

#include <stdbool.h>
#include <sys/types.h>

/* For a reader: it copies whatever it takes from the pipe, and splices nothing onward. Nothing
 * happens if the descriptor is no pipe. */
void pipe_promise_to_copy(int descriptor);

/* For a writer: the process that has promised that, or 0. */
pid_t pipe_copying_reader(int descriptor);

/* For a reader: the process of a writer that has called enough_listen, or 0. */
pid_t pipe_writing_tool(int descriptor);

/* "Enough" crosses the pipe backwards. In `a | b --limit 5`, b must not just close the pipe: a
 * would die of SIGPIPE, which `set -o pipefail` takes for a failure, and would publish nothing. So
 * b says that it has had enough and goes on emptying the pipe, until a has ended in good order. */

/* For the writer, before it writes: it will end by itself. False if stdout is no pipe. */
bool enough_listen(void);

/* Whether the reader of stdout has had enough. */
bool enough_is_said(void);

/* For the reader, of stdin. Nothing happens if that is no pipe. */
void enough_say(void);

/* Whether a writer that listens is still running. */
bool enough_has_listener(void);

#endif
