/* A program that answers lines with lines. It must read the whole of a line before it answers, and
 * end when its input does. Its stderr is ours. */
#ifndef ETIDE_IO_PROCESS_COPROCESS_H
#define ETIDE_IO_PROCESS_COPROCESS_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct coprocess {
    const char *name;
    pid_t process; /* Zero unless it has been started. */
    int channel;
};

/* `arguments` ends with NULL. The first is looked for in PATH, and is borrowed. */
bool coprocess_start(struct coprocess *self, const char *const *arguments, struct error *error);

/* `line` includes its newline. */
bool coprocess_send(struct coprocess *self, struct slice line, struct error *error);

/* Replaces what `line` holds. */
bool coprocess_receive(struct coprocess *self, struct buffer *line, struct error *error);

/* Ends its input and waits for it, if it was started. */
void coprocess_stop(struct coprocess *self);

#endif
