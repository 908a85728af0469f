/* One of several shards that work side by side: an instance of the operator with a context of its
 * own. It goes through its part of each round, and writes transcripts. Any thread may run it, but
 * only one at a time. */
#ifndef ETIDE_RUN_SIDE_SHARD_H
#define ETIDE_RUN_SIDE_SHARD_H

#include "run/round.h"
#include "run/shard.h"
#include "store/table_shards.h"

struct side_shard {
    struct context context;
    struct shard shard;
    struct table_shard table; /* Its rows are NULL if the operator has no table. */
    size_t input;
    bool is_keyed;

    /* How far it has come in the part at hand. */
    size_t records_done;
    uint32_t steps_done; /* The timers of the steps before this one have fired. */
};

/* `whole` is the run's first shard, and is borrowed. There are to be `count` of these. */
struct side_shard *side_shard_open(const struct shard *whole, size_t count, size_t input,
                                   bool is_keyed);

/* Gives the whole shard its counters and findings, and frees it. Its rows must be gone. */
void side_shard_close(struct side_shard *self, const struct shard *whole);

/* Goes on with the part until the transcript is full, or the part is done and the transcript
 * `is_last`. False if it has failed: the transcript then ends with that, and the shard is over. */
bool side_shard_run(struct side_shard *self, const struct round_part *part,
                    struct transcript *transcript);

#endif
