/* The events of one partition of a batch, in the order that the histories need: by key, by when
 * they count, facts before subjects, by their own times, and by arrival.
 *
 * A partition that fits in memory is grouped by key, and each key's events, which are mostly in
 * order already, are then sorted by themselves. Any other goes through the external sorter. */
#ifndef ETIDE_OPS_OVER_EVENTS_H
#define ETIDE_OPS_OVER_EVENTS_H

#include "ops/over/event_sources.h"
#include "ops/over/plan.h"
#include "store/sorter.h"

/* With -w an event is a subject or a fact. Without it, it is a subject that is a fact too. */
struct event {
    int64_t at;   /* When it counts: a subject at its time, and a fact once it is known. */
    int64_t time; /* The record's own. */
    bool is_subject;
    uint64_t arrival; /* Its record's number; once it is read back, any that sorts as that does. */

    /* The rest is set when it is read back. */
    bool starts_key;
    uint64_t position;  /* From 0, through the partition's events of each source in turn. */
    struct slice cells; /* Those of a fact, packed. */
};

/* Zero it, and initialise the partitions. */
struct events {
    struct partitions partitions;
    uint64_t last_arrivals[MOST_PARTITIONS];
};

/* Adds it to the partition of the entry's key. */
bool events_add(struct events *events, const struct over_plan *plan, const struct entry *entry,
                const struct event *event, struct error *error);

/* Begin with `{.plan = plan, .sorter.workspace = workspace}`. One serves any number of partitions,
 * one after another. It must not move. */
struct sorted_events {
    const struct over_plan *plan;
    bool is_in_memory;
    uint64_t count, taken;

    struct buffer bytes; /* In memory, every event; else the sort key at hand. */
    struct placed_event *unsorted, *sorted;
    size_t unsorted_capacity, sorted_capacity;
    struct map groups;
    struct arena arena;

    struct sorter sorter;
};

/* About how much memory it takes to hold a partition. */
uint64_t sorted_events_size(const struct event_sources *sources, size_t index);

/* Reads and drops the partition. It must be under 4 GiB to be sorted `in_memory`. */
bool sorted_events_load(struct sorted_events *sorted, const struct event_sources *sources,
                        size_t index, bool in_memory, struct error *error);

/* Call this `count` times. The event's cells last until the next call. */
bool sorted_events_next(struct sorted_events *sorted, struct event *event, struct error *error);

void sorted_events_release(struct sorted_events *sorted);

#endif
