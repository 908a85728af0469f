/* The operators of etable's verbs. Each takes a `struct delta_config`. */
#ifndef ETIDE_OPS_TABLE_VERBS_H
#define ETIDE_OPS_TABLE_VERBS_H

#include "lake/config.h"
#include "operator/context.h"

typedef struct stream_operator *delta_verb(struct context *context, const void *config,
                                           struct error *error);

/* In ingest.c. */
delta_verb delta_append_open, delta_replace_open, delta_merge_open;

/* In read.c and changes.c. */
delta_verb delta_read_open, delta_changes_open;

/* In reports.c. */
delta_verb delta_log_report_open, delta_info_open, delta_offsets_open;

/* In upkeep.c and expire.c. */
delta_verb delta_delete_open, delta_restore_open, delta_compact_open, delta_checkpoint_open,
    delta_expire_open;

#endif
