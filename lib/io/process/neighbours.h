/* How many cores the tools before and after this one in a pipe keep busy.
 *
 * Each tool starts a thread for every core. Where two are equally busy, their threads then take
 * turns on the cores, and drag each block from cache to cache: `ewatermark | ewindow` took half as
 * long again on two cores as it did with one thread each. So a tool leaves those cores alone. */
#ifndef ETIDE_IO_PROCESS_NEIGHBOURS_H
#define ETIDE_IO_PROCESS_NEIGHBOURS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    NEIGHBOURS_INTERVAL = 15000000 /* In nanoseconds. */
};

struct neighbour {
    pid_t process;    /* 0 if there is none, or it is another program. */
    int64_t cpu_time; /* When it was last looked at. */
};

/* Zero it to begin. */
struct neighbours {
    struct neighbour writer, reader;
    int64_t last_look;
    int64_t percent; /* Of one core, for both together. */
};

/* It looks again only once NEIGHBOURS_INTERVAL has passed. */
size_t neighbours_busy_cores(struct neighbours *neighbours);

#endif
