/* The operator for a run that reads no input: it has work to do only at the end. */
#ifndef ETIDE_OPERATOR_COMMAND_H
#define ETIDE_OPERATOR_COMMAND_H

#include "operator/context.h"

struct command {
    struct stream_operator base;
    struct context *context;
    const void *config;
    bool (*run)(struct command *command, struct error *error);
    void (*release)(struct command *command); /* Optional. */
};

/* It is the start of `size` zeroed bytes, which last until the run has committed. */
struct stream_operator *command_open(struct context *context, const void *config, size_t size,
                                     bool (*run)(struct command *command, struct error *error),
                                     void (*release)(struct command *command));

#endif
