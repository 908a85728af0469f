/* The threads. Each reads a block, decodes it, and runs the ordered stage if nobody else is and the
 * next batch is ready; so the stage sees each lane's batches in order, on one thread at a time.
 * Only the stage ever waits for input, so there is nothing to cancel when it fails. */
#ifndef ETIDE_RUN_PIPELINE_H
#define ETIDE_RUN_PIPELINE_H

#include <poll.h>

#include "input/source.h"
#include "run/shards.h"

/* A lane is one source, read ahead by a bounded number of batches. */
struct lane {
    struct source *source;
    const struct plan *plan;
    bool *seen; /* Gains the decoders' flags when the run ends. */
};

enum {
    WANT_ANY = -1,
    WANT_NOTHING = -2
};

struct stage {
    /* The next batch of a wanted lane, or NULL at its end. The batch stays valid until that lane
     * is wanted again, and no shard needs it. */
    bool (*take)(struct stage *stage, size_t lane, struct batch *batch, struct error *error);
    /* The shards have something to be played. */
    bool (*play)(struct stage *stage, struct error *error);
    /* No wanted lane has anything to read. `waits` has room for one more. TIME_MAX is no timeout.
     */
    bool (*wait)(struct stage *stage, struct pollfd *waits, size_t count, int64_t timeout,
                 struct error *error);
    int want; /* A lane that has not ended, or a WANT_ value; any call may change it. */
    struct shards *shards;
    struct monitor *monitor; /* The shards use the same one. */
    size_t shared_cores;     /* With the other tools in a pipe; 0 if every thread is to work. */
    /* Set by `take` or `play`: work for its thread to do once it has left the stage to the others.
     */
    void (*afterwards)(struct stage *stage);
};

/* Returns when the stage fails or wants nothing. `threads` includes the caller's. */
bool pipeline_run(const struct lane *lanes, size_t lane_count, size_t threads, struct stage *stage,
                  struct error *error);

#endif
