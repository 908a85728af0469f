/* elineage's verbs. */
#ifndef ETIDE_ELINEAGE_VERBS_H
#define ETIDE_ELINEAGE_VERBS_H

#include "cli/cli.h"

extern const struct cli_tool scan_verb;

#endif
