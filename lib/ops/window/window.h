/* The operator of ewindow: aggregates records by key and window of event time. */
#ifndef ETIDE_OPS_WINDOW_WINDOW_H
#define ETIDE_OPS_WINDOW_WINDOW_H

#include "operator/context.h"

/* In the order of the choices of --align. */
enum alignment {
    ALIGN_UNSAID,
    ALIGN_UTC,
    ALIGN_LOCAL
};

struct window_config {
    struct watermark_config watermark;
    struct late_config late;
    struct state_config state;
    /* Each has items, perhaps none, once its option is given. The aggregates are not split yet. */
    struct text_list keys, aggregates;
    struct duration tumble, slide, every, session, offset;
    struct duration lateness, early, idle;
    int align; /* enum alignment */
    bool fill, partial, combine, ignore_op;
};

/* `options` is a window_config, borrowed. NULL on failure. */
struct stream_operator *window_open(struct context *context, const void *options,
                                    struct error *error);

#endif
