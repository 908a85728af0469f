/* An operator takes records and writes rows. It is called in input order, on one thread at a time.
 * It knows nothing of argv, threads or exit statuses, and reaches all else through its context
 * (operator/context.h). */
#ifndef ETIDE_OPERATOR_OPERATOR_H
#define ETIDE_OPERATOR_OPERATOR_H

#include "value/entry.h"

struct stream_operator;

struct operator_type {
    bool (*take)(struct stream_operator *self, size_t input, struct entries entries,
                 struct error *error);
    /* Every input has ended. An error of kind ERROR_CHECK still publishes reports and dead letters.
     */
    bool (*finish)(struct stream_operator *self, struct error *error);
    void (*close)(struct stream_operator *self);

    /* Optional: one input of several has ended. */
    bool (*end_input)(struct stream_operator *self, size_t input, struct error *error);
    /* For a request that `follows_watermark`: a record that --where dropped carried this one. */
    bool (*take_watermark)(struct stream_operator *self, int64_t watermark, struct error *error);
    /* Optional: there is nothing to read, and no record has come for `silence` nanoseconds. */
    bool (*idle)(struct stream_operator *self, int64_t silence, struct error *error);
};

enum {
    OPERATOR_ANY_INPUT = -1
};

struct stream_operator {
    const struct operator_type *type;
    int wanted_input; /* May change in any call. Once that input ends, any other is read. */
    /* It takes one entry at a time, so where it changes inputs never depends on their blocks. An
     * entry then lasts until its input is wanted again. */
    bool takes_turns;
    int64_t idle_interval; /* How often to repeat `idle`; 0 for once each time input stops. */
};

struct context;

/* Makes an operator from a tool's options, which it may borrow. NULL on failure. */
typedef struct stream_operator *operator_opener(struct context *context, const void *config,
                                                struct error *error);

#endif
