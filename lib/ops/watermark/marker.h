/* The operator of ewatermark: passes records on with the watermark, perhaps in time order. */
#ifndef ETIDE_OPS_WATERMARK_MARKER_H
#define ETIDE_OPS_WATERMARK_MARKER_H

#include "operator/context.h"

struct marker_config {
    struct watermark_config watermark;
    struct state_config state;
    const char *behind, *stamp;
    bool sort, advise;
    struct duration tumble;
};

/* `config` is a marker_config, borrowed. NULL on failure. */
struct stream_operator *marker_open(struct context *context, const void *config,
                                    struct error *error);

#endif
