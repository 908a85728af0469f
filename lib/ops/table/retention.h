/* How far back an expiry keeps a table's data files and its log, by --older-than and --keep and by
 * the table's own properties. */
#ifndef ETIDE_OPS_TABLE_RETENTION_H
#define ETIDE_OPS_TABLE_RETENTION_H

#include "lake/delta/log.h"
#include "operator/context.h"
#include "ops/table/config.h"

struct delta_retention {
    int64_t cutoff;          /* Data files that were in use after this instant are kept. */
    int64_t oldest_readable; /* The oldest version that keeps its data files. */
    int64_t oldest_logged;   /* The oldest that stays in the log. It is never the later one. */
    bool log_covers_cutoff;  /* False if the log starts after the cutoff. */
};

/* `listing` has its times, and `metadata` is the newest version's. */
bool delta_retention_choose(struct delta_retention *retention, const struct delta_listing *listing,
                            const json_t *metadata, const struct table_config *config,
                            struct context *context, struct error *error);

#endif
