/* Turns a job's doubts (base/doubts.h) into warnings and refusals, once for each kind.
 *
 * Those of the workers come with each batch, and have a line. Any other code raises its own in
 * the context, where the time format of every input points. All of these functions run on the
 * ordered stage, or after it. */
#ifndef ETIDE_RUN_REVIEW_H
#define ETIDE_RUN_REVIEW_H

#include "base/doubts.h"
#include "base/error.h"
#include "input/settings.h"

struct batch;
struct context;

struct review {
    struct context *context;
    struct doubts known;
    size_t shared_taken;                   /* How many of the context's it has seen. */
    struct suspicion *digits[MOST_INPUTS]; /* Of each column of each input. */
    bool has_warned_early;
};

void review_init(struct review *review, struct context *context);

void review_batch(struct review *review, size_t input, const struct batch *batch);

/* Live input may never end, so this warns of a suspicion that would refuse it if it did. */
void review_pause(struct review *review);

/* Reports the suspicions that still stand. It may be called again, for those raised since. */
bool review_conclude(struct review *review, struct error *error);

void review_release(struct review *review);

#endif
