/* Going through the right side's partitions on every thread, and making the index of each. */
#ifndef ETIDE_OPS_JOIN_CREW_H
#define ETIDE_OPS_JOIN_CREW_H

#include <stdatomic.h>

#include "base/tasks.h"
#include "ops/join/core.h"
#include "ops/join/index.h"

struct crew_member {
    _Alignas(CACHE_LINE) struct task task;
    struct crew *crew;
    size_t number;
    struct indexer indexer;
    struct error failure;
};

/* Begin with a designated initialiser that sets the members up to `most_size`. */
struct crew {
    const struct join *join;
    /* It is called on any thread, and may change only what is the member's or the partition's. */
    bool (*use_index)(struct crew_member *member, size_t partition, struct index index,
                      struct error *error);
    bool is_on_disk;
    size_t size;        /* How many members there are. */
    uint64_t most_size; /* A partition whose crew_size_of is more than this is passed over. */

    struct crew_member *members;
    atomic_size_t next;
    bool is_done[MOST_PARTITIONS];
};

/* About the memory that a partition of this size takes with its index. */
uint64_t crew_size_of(const struct join *join, struct divided_size size);

/* How many members are worth starting for this many rows and left records. */
size_t crew_worth_starting(uint64_t items);

/* It fails if --unique does. Release the crew either way. */
bool crew_run(struct crew *crew, struct error *error);
void crew_release(struct crew *crew);

#endif
