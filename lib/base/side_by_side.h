/* Runs one function on several threads, for work that comes after the input has been read. */
#ifndef ETIDE_BASE_SIDE_BY_SIDE_H
#define ETIDE_BASE_SIDE_BY_SIDE_H

#include <stddef.h>

/* Calls `work` once for each of `count` items, which lie `size` bytes apart, and returns when all
 * have ended. This thread takes the first, and any for which no other could be started. */
void run_side_by_side(void *(*work)(void *item), void *items, size_t count, size_t size);

#endif
