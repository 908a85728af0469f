/* Writes much into a pipe at less cost than write(2), which allocates, clears and frees a page for
 * every 4 KiB. The bytes go into a ring of our own pages instead, and those are lent to the pipe.
 *
 * A page may be used again only once nobody refers to it. An empty pipe does not show that, since a
 * reader such as pv may splice the pages onward. So pages are lent only while one reader keeps its
 * promise to copy all that it takes (io/process/pipe_locks.h). Otherwise the ring is given up with
 * its contents intact, and writing goes on in the usual way. */
#ifndef ETIDE_IO_PIPE_RING_H
#define ETIDE_IO_PIPE_RING_H

#include <sys/types.h>

#include "base/slice.h"

/* Zero it to begin. */
struct pipe_ring {
    size_t bytes_before; /* A short output is not worth a ring. */
    bool is_given_up;
    char *mapping, *pages;
    size_t filled;
    pid_t reader;
};

/* Writes as many of the bytes as it can, and returns the rest for the caller to write. So it never
 * fails. `descriptor` need not be a pipe, but must be the same each time. */
struct slice pipe_ring_write(struct pipe_ring *ring, int descriptor, struct slice bytes);

/* What is in the pipe stays there. */
void pipe_ring_release(struct pipe_ring *ring);

#endif
