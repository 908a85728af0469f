/* Keeps runs that read, change and replace the same thing from overlapping. */
#ifndef ETIDE_IO_LOCK_H
#define ETIDE_IO_LOCK_H

#include "io/staged.h"

/* Takes flock on `path`, a file that exists only while it is held, calling `waiting` first if it
 * must wait. The lock is a staged output with nothing to publish, so it is held until the commit
 * is released. NULL on failure. */
struct staged *lock_take(const char *path, void (*waiting)(void *context), void *context,
                         struct error *error);

#endif
