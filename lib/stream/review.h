/* Turns a job's doubts (base/doubts.h) into warnings and refusals, once for each kind.
 *
 * Those of the workers come with each batch, and have a line. Any other code raises its own in
 * `shared`, where the time format of every input points. All of these functions run on the ordered
 * stage, or after it. */
#ifndef ETIDE_STREAM_REVIEW_H
#define ETIDE_STREAM_REVIEW_H

#include "base/doubts.h"
#include "base/error.h"

struct batch;
struct job;

/* Zero it to begin. */
struct review {
    struct doubts shared, known;
    size_t shared_taken;
    struct suspicion stored_digits; /* Of the times that are read outside the workers. */
    struct suspicion *digits[2];    /* Of each column of each input. */
    bool has_warned_early;
};

/* Gives an input's time format its place to raise doubts. */
void review_add_input(struct job *job, size_t input);

void review_batch(struct job *job, size_t input, const struct batch *batch);

/* Live input may never end, so this warns of a suspicion that would refuse it if it did. */
void review_pause(struct job *job);

/* Reports the suspicions that still stand. It may be called again, for those raised since. */
bool review_conclude(struct job *job, struct error *error);

void review_release(struct review *review);

#endif
