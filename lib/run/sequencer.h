/* The sequencer does all that needs every record in one order, and little else. It judges jumps,
 * lets the operator admit each record, numbers it, and stamps it with the watermark before and
 * after it. The record then goes to a shard, which needs to know nothing of any other.
 *
 * The records of an operator that has only `take` pass through untouched. */
#ifndef ETIDE_RUN_SEQUENCER_H
#define ETIDE_RUN_SEQUENCER_H

#include "run/followed_state.h"
#include "run/jumps.h"
#include "run/shards.h"
#include "run/waiting.h"
#include "run/watermark.h"

struct sequencer {
    struct context *context;
    struct stream_operator *logic;
    struct watermark watermark;
    struct jumps jumps;
    struct shard shard;
    struct shards shards;
    uint64_t records; /* Those that have been admitted. */
    /* How many of those were in earlier batches. With one input each batch counts from 0. */
    uint64_t earlier_records;
    bool has_begun;
    int64_t clock;         /* When the records at hand arrived. It never goes back. */
    int64_t followed_idle; /* How much of the present silence W has followed. */
    uint64_t *awaiting;    /* Counts the records that are left for the next batch. */

    /* For two inputs. */
    struct waiting waiting;
    int64_t stalled_since; /* When it began to wait for the one behind, or 0. */

    /* Under efollow. */
    bool has_batch_clock; /* `clock` is the batch's time, and stands still. */
    bool refuses_future;
    struct followed_memory followed;
};

/* Call this once the operator has opened, and sequencer_start once it has started. The arguments
 * are borrowed, and the sequencer must not move. A zeroed one may be released too. */
void sequencer_init(struct sequencer *sequencer, struct context *context,
                    struct stream_operator *logic);
void sequencer_start(struct sequencer *sequencer, struct monitor *monitor);
void sequencer_release(struct sequencer *sequencer);

bool sequencer_take(struct sequencer *sequencer, size_t input, struct entries entries,
                    struct error *error);

/* The same for one entry of an operator that takes turns. */
bool sequencer_take_turn(struct sequencer *sequencer, size_t input, const struct entry *entry,
                         struct error *error);

/* A record that --where dropped carried this watermark. */
bool sequencer_take_watermark(struct sequencer *sequencer, int64_t time, struct error *error);

/* There is nothing to read, and no record has come for `silence` nanoseconds. */
bool sequencer_idle(struct sequencer *sequencer, int64_t silence, struct error *error);

bool sequencer_end_input(struct sequencer *sequencer, size_t input, struct error *error);

/* Every input has ended. W moves to --until; and unless a later batch is to go on, the remaining
 * timers fire. Then the operator settles. */
bool sequencer_end(struct sequencer *sequencer, struct error *error);

/* What it carries to the next batch, if the operator follows event time. */
bool sequencer_save(struct sequencer *sequencer, struct state *state, struct error *error);
bool sequencer_load(struct sequencer *sequencer, struct state *state, struct error *error);

/* The rest is private to the sequencer's files: sequencer.c, followed_time.c and turns.c. */

static inline const struct event_time *sequencer_event_time(const struct sequencer *sequencer)
{
    return &sequencer->context->description.event_time;
}

static inline bool sequencer_ends_stream(const struct sequencer *sequencer)
{
    const struct context *context = sequencer->context;
    return !context_has_state(context) || context->description.state.config.flush;
}

/* In sequencer.c. The first takes a record whose turn has come. The second moves W by the length of
 * a silence, once that has lasted --idle. */
bool sequencer_pass(struct sequencer *sequencer, size_t input, const struct entry *entry,
                    struct error *error);
bool sequencer_follow_clock(struct sequencer *sequencer, int64_t silence, struct error *error);

/* Also there: all that a silence of the one input brings about; and how far a record shows its
 * input to have come, if that input has a time. */
bool sequencer_pass_silence(struct sequencer *sequencer, int64_t silence, struct error *error);
int64_t sequencer_time_of(const struct sequencer *sequencer, size_t input,
                          const struct entry *entry);

/* In followed_time.c. At the end of input comes followed_time_end, and followed_time_count once no
 * more records can be late. Those and the first do nothing in a run that is not followed. */
void followed_time_start(struct sequencer *sequencer);
/* The index of the first entry from `start` on whose time is in the future, or the count. */
size_t followed_time_find_future(const struct sequencer *sequencer, size_t input,
                                 struct entries entries, size_t start);
bool followed_time_refuse(const struct sequencer *sequencer, size_t input,
                          const struct entry *entry, struct error *error);
bool followed_time_end(struct sequencer *sequencer, struct error *error);
void followed_time_count(struct sequencer *sequencer);

/* Whether efollow has more records waiting, which --until must not make late. */
bool followed_time_has_backlog(void);

/* In turns.c: the parts of the functions above that are for two inputs. */
void turns_start(struct sequencer *sequencer);
bool turns_take(struct sequencer *sequencer, size_t input, const struct entry *entry,
                struct error *error);
bool turns_idle(struct sequencer *sequencer, int64_t silence, struct error *error);
bool turns_give_up(struct sequencer *sequencer, struct error *error); /* On the one behind. */
bool turns_end_input(struct sequencer *sequencer, size_t input, struct error *error);
bool turns_reach(struct sequencer *sequencer, int64_t watermark, struct error *error);
bool turns_save(struct sequencer *sequencer, struct state *state, struct error *error);
bool turns_load(struct sequencer *sequencer, struct state *state, struct error *error);

#endif
