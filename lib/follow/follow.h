/* efollow: runs a pipeline exactly once over what is new. follower.h explains how. */
#ifndef ETIDE_FOLLOW_FOLLOW_H
#define ETIDE_FOLLOW_FOLLOW_H

#include "follow/config.h"

/* With ERROR_INTERRUPTED, stop_signal says by which signal. */
bool follow_run(const struct follow_config *config, struct reporter *reporter, struct error *error);

#endif
