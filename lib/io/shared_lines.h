/* A local file of lines, to which any number of processes may append at once. Both functions leave
 * errno set when they fail. */
#ifndef ETIDE_IO_SHARED_LINES_H
#define ETIDE_IO_SHARED_LINES_H

#include "base/slice.h"

/* Makes the file if need be, and returns a descriptor for the caller to close; or -1. */
int shared_lines_open(const char *path);

/* No other process's lines come between these. */
bool shared_lines_append(int descriptor, struct slice lines);

#endif
