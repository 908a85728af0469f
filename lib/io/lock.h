/* Keeps runs that read, change and replace the same thing from overlapping. */
#ifndef ETIDE_IO_LOCK_H
#define ETIDE_IO_LOCK_H

#include "io/staged.h"

/* Takes flock on `path`, a file that exists only while it is held, calling `waiting` first if it
 * must wait. The lock is a staged output with nothing to publish, so it is held until the commit
 * is released. NULL on failure. */
struct staged *lock_take(const char *path, void (*waiting)(void *context), void *context,
                         struct error *error);

/* Waits until nobody holds flock on the file at `path`, and removes it if it is still there. False,
 * with errno set, if it is there and cannot be. */
bool lock_remove_stale(const char *path);

#endif
