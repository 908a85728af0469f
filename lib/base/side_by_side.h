/* Runs one function on several threads, which are started for this call.
 *
 * Tasks (base/tasks.h) share the -j threads, and are for work that only needs a processor. This is
 * for work that spends its time waiting, for the network or for the other threads, and for a caller
 * that has worked out for itself how many threads it can afford. */
#ifndef ETIDE_BASE_SIDE_BY_SIDE_H
#define ETIDE_BASE_SIDE_BY_SIDE_H

#include <stddef.h>

/* Calls `work` once for each of `count` items, which lie `size` bytes apart, and returns when all
 * have ended. This thread takes the first, and any for which no other could be started. */
void run_side_by_side(void *(*work)(void *item), void *items, size_t count, size_t size);

#endif
