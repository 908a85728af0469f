/* The operator for a job that reads no input: it has work to do only at the end. */
#ifndef ETIDE_STREAM_CHORE_H
#define ETIDE_STREAM_CHORE_H

#include "stream/job.h"

struct chore {
    struct stream_operator base;
    struct job *job;
    const void *config;
    bool (*run)(struct chore *chore, struct error *error);
    void (*release)(struct chore *chore); /* Optional. */
};

/* It is the start of `size` zeroed bytes, which last until the job has committed. */
struct stream_operator *chore_open(struct job *job, const void *config, size_t size,
                                   bool (*run)(struct chore *chore, struct error *error),
                                   void (*release)(struct chore *chore));

#endif
