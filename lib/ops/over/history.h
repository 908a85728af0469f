/* All that is remembered of one key: its frames, and its sequence. `history_size` zeroed bytes are
 * a key with no records. Its facts and subjects must come in the order of their times. */
#ifndef ETIDE_OPS_OVER_HISTORY_H
#define ETIDE_OPS_OVER_HISTORY_H

#include "ops/over/sequence.h"
#include "store/keyed_table.h"

/* What the histories of a run share. */
struct histories {
    const struct over_plan *plan;
    size_t size;        /* Of one. */
    struct fact *draft; /* The fact at hand, for the caller to fill in. Its cells are borrowed. */
    bool has_met_fact;  /* Some subject's key had a fact before it. */
    struct arena steps;
    struct pool *facts; /* For those in the frames. The caller sets it, unless it has a table. */
};

struct history;

void histories_init(struct histories *histories, const struct over_plan *plan);
void histories_release(struct histories *histories);

/* Makes each payload of an empty table a history. `histories` must not move. */
void histories_fill_table(struct histories *histories, struct keyed_table *table);

/* The draft has become known. */
void history_add(struct histories *histories, struct history *history, int64_t now);

/* Appends the results of the frames at this time. */
void history_answer_frames(struct histories *histories, struct history *history, int64_t now,
                           struct buffer *answer);

/* The same where each frame ends at its record: this adds the draft too, before or after. */
void history_add_and_answer_frames(struct histories *histories, struct history *history,
                                   struct buffer *answer);

/* Appends the result of one sequence call, or of all. Without -w, the draft is the subject. */
void history_answer_call(struct histories *histories, struct history *history, size_t call,
                         struct buffer *answer);
void history_answer_calls(struct histories *histories, struct history *history,
                          struct buffer *answer);

/* Starts the cache misses of adding a fact, and of dropping one. */
void history_prefetch_facts(const struct histories *histories, struct history *history);

/* Frees what it holds, and leaves it empty. */
void history_clear(const struct histories *histories, struct history *history);

#endif
