/* The operator of ediff: the changes that turn one snapshot into another, or why they differ. */
#ifndef ETIDE_OPS_DIFF_DIFF_H
#define ETIDE_OPS_DIFF_DIFF_H

#include "operator/context.h"

struct diff_config {
    struct text_list keys, ignored;
    bool check;
    const char *tolerance;
};

/* `options` is a diff_config, borrowed. NULL on failure. */
struct stream_operator *diff_open(struct context *context, const void *options,
                                  struct error *error);

#endif
