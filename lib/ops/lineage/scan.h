/* The operator of `elineage scan`: lineage events from SQL files, folders of them, and dbt
 * manifests. These are the job's input files. */
#ifndef ETIDE_OPS_LINEAGE_SCAN_H
#define ETIDE_OPS_LINEAGE_SCAN_H

#include "operator/context.h"

struct scan_config {
    const char *space;   /* The datasets' namespace, if not "sql". */
    const char *catalog; /* dbt's. */
    const char *dialect; /* NULL means PostgreSQL's, or for a manifest its adapter's. */
};

struct stream_operator *lineage_scan_open(struct context *context, const void *config,
                                          struct error *error);

#endif
