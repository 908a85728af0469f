/* The operators of easof-join and ejoin, which share all that is in this folder. */
#ifndef ETIDE_OPS_JOIN_JOIN_H
#define ETIDE_OPS_JOIN_JOIN_H

#include "operator/right/availability.h"

/* Each after its first value, in the order of the option's choices. */
enum join_how {
    HOW_UNSET,
    HOW_LEFT,
    HOW_INNER,
    HOW_RIGHT,
    HOW_FULL,
    HOW_SEMI,
    HOW_ANTI
};
enum join_strategy {
    STRATEGY_UNSET,
    STRATEGY_AUTO,
    STRATEGY_BROADCAST,
    STRATEGY_SHUFFLE
};
enum join_direction {
    DIRECTION_UNSET,
    DIRECTION_BACKWARD,
    DIRECTION_FORWARD,
    DIRECTION_NEAREST
};

struct join_config {
    struct right_config right;
    const char *time, *prefix;
    struct text_list keys, take;
    int how, strategy;
    struct duration within;
    bool explain;

    /* Streaming */
    struct duration delay, idle;
    const char *until;
    struct late_config late;
    struct state_config state;

    /* easof-join */
    int direction;
    const char *valid_to;
    struct availability_config availability;
    bool strict, sorted, audit;

    /* ejoin */
    const char *between;
    bool unique, ignore_op;
};

/* `options` is a join_config, borrowed. NULL on failure. */
struct stream_operator *asof_join_open(struct context *context, const void *options,
                                       struct error *error);
struct stream_operator *equality_join_open(struct context *context, const void *options,
                                           struct error *error);

#endif
