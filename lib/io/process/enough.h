/* "Enough" crosses the pipe backwards. In `a | b --limit 5`, b must not just close the pipe: a
 * would die of SIGPIPE, which `set -o pipefail` takes for a failure, and would publish nothing. So
 * b says that it has had enough and goes on emptying the pipe, until a has ended in good order.
 *
 * Each side speaks by holding an advisory lock on one byte of the pipe itself. The data is not
 * touched, another program at either end notices nothing, and a lock goes with its process. */
#ifndef ETIDE_IO_PROCESS_ENOUGH_H
#define ETIDE_IO_PROCESS_ENOUGH_H

#include <stdbool.h>

/* For the writer, before it writes: it will end by itself. False if stdout is no pipe. */
bool enough_listen(void);

/* Whether the reader of stdout has had enough. */
bool enough_is_said(void);

/* For the reader, of stdin. Nothing happens if that is no pipe. */
void enough_say(void);

/* Whether a writer that listens is still running. */
bool enough_has_listener(void);

#endif
