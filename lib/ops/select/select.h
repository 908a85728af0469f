/* The operator of eselect: passes on the records that --where keeps. */
#ifndef ETIDE_OPS_SELECT_SELECT_H
#define ETIDE_OPS_SELECT_SELECT_H

#include "operator/context.h"

/* NULL on failure. */
struct stream_operator *select_open(struct context *context, const void *config,
                                    struct error *error);

#endif
