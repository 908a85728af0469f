/* The operator of eselect: passes on the records that --where keeps, perhaps renamed, sorted and
 * limited. */
#ifndef ETIDE_OPS_SELECT_SELECT_H
#define ETIDE_OPS_SELECT_SELECT_H

#include "operator/context.h"

struct select_config {
    struct text_list renames, drops, sort, keys;
    const char *limit;
    bool grouped, ignore_op;
};

/* `config` is a select_config, borrowed. NULL on failure. */
struct stream_operator *select_open(struct context *context, const void *config,
                                    struct error *error);

#endif
