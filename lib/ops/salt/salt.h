/* The operator of esalt. With a plan it streams; without, it holds the input until it has made one.
 */
#ifndef ETIDE_OPS_SALT_SALT_H
#define ETIDE_OPS_SALT_SALT_H

#include "operator/context.h"

struct salt_config {
    struct text_list keys;
    const char *partitions; /* As typed, so that 0 is not taken for absent. */
    const char *plan, *save_plan, *split;
    bool replicate, report, strip;
};

struct stream_operator *salt_open(struct context *context, const void *config, struct error *error);

#endif
