/* Works out the answers of one partition of a batch, by going through each key's events in order.
 *
 * An answer comes in parts, since they are not all known at once: that of the frames has to wait
 * for the other records of its time, and that of lead for a later record. */
#ifndef ETIDE_OPS_OVER_SWEEP_H
#define ETIDE_OPS_OVER_SWEEP_H

#include "ops/over/events.h"
#include "ops/over/history.h"
#include "store/reorder.h"

/* What one thread needs to sweep partitions. */
struct sweep {
    const struct over_plan *plan;
    struct workspace *workspace;
    struct histories histories;
    struct history *history; /* Of the key at hand. */
    struct pool facts;
    struct sorted_events events;
    struct reorder parts;
    struct buffer part;

    /* The subjects at `peer_time`, which share their frames. Most times have only the first. */
    int64_t peer_time;
    bool has_peer;
    uint64_t first_peer;
    struct spool other_peers;
    struct buffer peer_answer;

    struct heap *leads; /* For each call of lead, the subjects that wait for its value. */
};

/* The sweep must not move. */
void sweep_init(struct sweep *sweep, const struct over_plan *plan, struct workspace *workspace);
void sweep_release(struct sweep *sweep);

/* One for the frames, and then one for each sequence call. */
static inline size_t sweep_part_count(const struct over_plan *plan)
{
    return (plan->aggregates.count > 0) + plan->call_count;
}

/* The most memory that a partition may need, if it is swept in memory. */
uint64_t sweep_size(const struct over_plan *plan, const struct event_sources *sources,
                    size_t index);

/* Reads that partition of each source. In place of the events it leaves the
 * parts of each subject's answer, in the order in which the subjects were added. `room` is at least
 * sweep_size, or else 0: the partition is then sorted within the workspace's budget. */
bool sweep_partition(struct sweep *sweep, const struct event_sources *sources, size_t index,
                     size_t room, struct error *error);

#endif
