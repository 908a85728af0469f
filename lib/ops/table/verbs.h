/* The operators of etable's verbs. Each takes a `struct table_config`. */
#ifndef ETIDE_OPS_TABLE_VERBS_H
#define ETIDE_OPS_TABLE_VERBS_H

#include "operator/context.h"
#include "ops/table/config.h"

typedef struct stream_operator *table_verb(struct context *context, const void *config,
                                           struct error *error);

/* In ingest.c. */
table_verb table_append_open, table_replace_open, table_merge_open;

/* In update.c. */
table_verb table_update_open;

/* In columns/alter.c. The second is for another operator, and commits at once. */
table_verb table_alter_open;
bool table_alter_now(struct context *context, const struct table_config *config,
                     struct error *error);

/* In read.c and changes.c. */
table_verb table_read_open, table_changes_open;

struct table_following {
    struct table_config config;
    struct buffer *columns; /* It gains the records' columns and types, as --schema spells them. */
};

/* In changes.c too, for efollow. It takes a table_following. Without `since` it gives every row as
 * an insert. If the table has been rolled back to before `since`, it gives the changes that undo
 * what came after. */
table_verb table_following_open;

/* In reports.c. */
table_verb table_log_report_open, table_info_open, table_offsets_open;

/* In upkeep.c and expire.c. */
table_verb table_delete_open, table_restore_open, table_compact_open, table_checkpoint_open,
    table_expire_open;

#endif
