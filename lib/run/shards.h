/* Running an operator on every thread.
 *
 * A run starts with one shard, in the ordered stage. Once it has had some records, and if the
 * operator agrees (`struct sharding`), the work is split among a side shard for each thread:
 *
 *   1. The sequencer only stamps the records of a batch, and sorts them into a round (round.h).
 *   2. Each shard works through its parts in order, on any thread, and writes transcripts of
 *      formatted rows.
 *   3. The ordered stage plays each round's transcripts together (output/transcript.h).
 *
 * Whatever else the stage does that could be seen, such as a warning or a flush, it first catches
 * up with the shards. They are gathered into one again before the operator settles, and for good
 * once memory is half used. So state and spilling never meet more than one shard.
 *
 * The scheduling is in shards.c, and splitting and gathering in splitting.c. */
#ifndef ETIDE_RUN_SHARDS_H
#define ETIDE_RUN_SHARDS_H

#include "base/monitor.h"
#include "run/side_shard.h"

/* What the monitor guards of one side shard. */
struct shard_queue {
    struct side_shard *shard;
    struct row_formatter *formatter; /* NULL until the main sink can give one. */
    struct round_part *first, *last; /* Those that it has yet to finish. */
    struct transcript *spares;
    size_t unplayed_size; /* Of its transcripts. */
    int64_t memory;       /* What it held when it last stopped. */
    int core;             /* Where it last ran, and so where its rows are in the cache. */
    bool is_busy, has_failed;
};

struct shards {
    struct pending_work pending;
    struct shard *whole;

    /* The ordered stage's own. */
    size_t threads, input;
    enum division division;     /* DIVIDE_NOT while there are no side shards. */
    uint64_t records, next_try; /* Records so far, and how many before it next tries to split. */
    struct round *open;         /* The one that the sequencer adds to. */
    struct round *spares;
    const struct batch *batch; /* The one at hand, */
    size_t batch_shard;        /* and the shard that is to have it, if it is not divided by key. */
    int64_t memory;            /* About what the side shards hold. */
    bool is_playing;
    struct error failure;

    struct monitor *monitor; /* Borrowed. It guards the rest. */
    pthread_cond_t progress;
    size_t count;
    struct shard_queue *queues;
    struct round *oldest, *newest; /* Those that have been given out and not yet played. */
    bool is_over;                  /* For the threads of shards_finish. */
};

/* It must not move. A zeroed one may be released too. */
void shards_init(struct shards *shards, struct shard *whole, struct monitor *monitor);
void shards_release(struct shards *shards);

/* For the ordered stage */

static inline bool shards_are_split(const struct shards *shards)
{
    return shards->division != DIVIDE_NOT;
}

/* Call this before handing over records of a batch. It splits or gathers if that is due, and may
 * lower *count. */
bool shards_prepare(struct shards *shards, size_t input, size_t *count, struct error *error);

/* These two are for while they are split. Records go into the `open` round, in this part. */
static inline size_t shards_route(const struct shards *shards, const struct entry *entry)
{
    if (shards->division == DIVIDE_BY_KEY)
        return shard_of_hash(entry->key.hash, shards->count);
    return shards->batch_shard;
}

bool shards_add_entries(struct shards *shards, struct entries entries, struct error *error);

/* Gives out what has been added, and plays what is ready. It does not wait. */
bool shards_go_on(struct shards *shards, struct error *error);

/* The same until all has been played. This thread helps meanwhile. */
bool shards_catch_up(struct shards *shards, struct error *error);

/* Catches up, and leaves the whole shard with everything. */
bool shards_gather(struct shards *shards, struct error *error);

/* The same at the end of an input, unless the shards hold its records. */
bool shards_end_input(struct shards *shards, struct error *error);

/* The same for after the pipeline has ended, on threads of its own. If `ends_stream`, every timer
 * fires first. */
bool shards_finish(struct shards *shards, bool ends_stream, struct error *error);

/* For the pipeline. All of these need the monitor, and the first also the stage. */

void shards_begin_batch(struct shards *shards, const struct batch *batch, int decoding_core);

/* Whether the batch is still in use. Ask of batches in their order, and stop at the first that is.
 */
static inline bool shards_need_batch(const struct shards *shards, const struct batch *batch)
{
    return shards->oldest && shards->oldest->batch == batch;
}

/* Whether shards_go_on would play something. */
bool shards_can_play(const struct shards *shards);

/* Each runs a shard for a while, without the monitor, and is false if it found none to run. The
 * first takes one that last ran on this core. The second takes one from another core, if that has
 * two, or if no other thread is awake to come for it. */
bool shards_try_near(struct shards *shards);
bool shards_try_far(struct shards *shards, bool is_alone);

/* Private to the two files. */
static inline bool shards_have_timers(const struct shards *shards)
{
    return shards->division == DIVIDE_BY_KEY && shards->whole->context->description.table.on_timer;
}

void shards_catch_up_side_by_side(struct shards *shards);
void shards_start_queues(struct shards *shards, struct side_shard **opened, size_t count);
void shards_end_queues(struct shards *shards);

#endif
