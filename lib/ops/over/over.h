/* The operator of eover: a window for every record.
 *
 * A record plays up to two parts. As a fact it enters the frames of its key, from the time at which
 * it is known. As a subject it is written, with an answer: the results of those frames at its own
 * time. With -w the right records are the facts and the left ones the subjects; otherwise each
 * record is both. So the work is to put each key's facts and subjects in order of time:
 *
 *     batch.c    sorts them at the end of input, and writes the subjects in their first order
 *     stream.c   holds them until the watermark passes, under --delay
 *     over.c     needs no sorting where there is no -t, and no lead
 *
 * All three give them to the key's history (history.h), and the answers to answer.h. */
#ifndef ETIDE_OPS_OVER_OVER_H
#define ETIDE_OPS_OVER_OVER_H

#include "operator/right/availability.h"

struct over_config {
    struct text_list keys, aggregates, ranges;
    const char *rows;
    bool strict, ignore_op;
    struct right_config right;
    struct availability_config availability;
    struct watermark_config watermark;
    struct duration idle;
    struct late_config late;
    struct state_config state;
};

/* `options` is an over_config. */
operator_opener over_open;

#endif
