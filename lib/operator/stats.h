/* Where the records went. Each one read is used, or counted under exactly one reason. */
#ifndef ETIDE_OPERATOR_STATS_H
#define ETIDE_OPERATOR_STATS_H

#include "base/buffer.h"

enum counter_kind {
    COUNTER_REASON, /* Records that were not used. */
    COUNTER_NOTE,   /* Anything else worth knowing. */
};

struct stats {
    uint64_t records, resumed, bytes, filtered, rejected;
    uint64_t empty_arrays; /* It is listed once there is one, or if `explodes`. */
    bool explodes;
    struct {
        const char *name;
        enum counter_kind kind;
        uint64_t value;
    } counters[16];
    size_t count;
};

/* A new counter, at 0. `name` is borrowed. */
uint64_t *stats_counter(struct stats *stats, const char *name, enum counter_kind kind);

/* Records that an earlier batch left in the state, and whose fate is counted in this one. */
static inline void stats_add_resumed(struct stats *stats, uint64_t count)
{
    stats->records += count;
    stats->resumed += count;
}

/* Adds a shard's counters to those of the same names. */
void stats_absorb(struct stats *stats, const struct stats *shard);

/* The records that are counted under no reason. */
uint64_t stats_used(const struct stats *stats);

/* The object that --stats holds. */
void stats_write(const struct stats *stats, uint64_t rows_written, struct buffer *out);

#endif
