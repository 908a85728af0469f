/* Works out the answers of one partition of a batch, by going through each key's events in order.
 *
 * An answer comes in parts, since they are not all known at once: that of the frames has to wait
 * for the other records of its time, and that of lead for a later record. */
#ifndef ETIDE_OPS_OVER_SWEEP_H
#define ETIDE_OPS_OVER_SWEEP_H

#include "ops/over/history.h"
#include "store/partitions.h"

/* With -w an event is a subject or a fact. Without it, it is a subject that is a fact too. */
struct event {
    int64_t at;   /* When it counts: a subject at its time, and a fact once it is known. */
    int64_t time; /* The record's own. */
    bool is_subject;
};

void sweep_pack_event(const struct over_plan *plan, const struct entry *entry, struct event event,
                      struct buffer *out);

/* One for the frames, and then one for each sequence call. */
static inline size_t sweep_part_count(const struct over_plan *plan)
{
    return (plan->aggregates.count > 0) + plan->call_count;
}

/* Reads and drops that partition of `events`. To the same one of `parts` it adds the parts of each
 * subject's answer, in the order in which the subjects were added. */
bool sweep_partition(struct histories *histories, struct partitions *events,
                     struct partitions *parts, size_t index, struct error *error);

#endif
