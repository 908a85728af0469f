/* The operator of ededup-upsert: one record for each key. */
#ifndef ETIDE_OPS_UPSERT_DEDUP_H
#define ETIDE_OPS_UPSERT_DEDUP_H

#include "ops/upsert/journal.h"
#include "value/time/duration.h"

struct dedup_config {
    struct text_list keys, order, aggregates, groups;
    int merge; /* enum merge_engine */
    const char *time, *delete_when;
    struct duration within;
    const char *into, *replace, *replace_where;
    struct journal_config journal;
    struct state_config state;
};

/* `options` is a dedup_config, borrowed. NULL on failure. */
struct stream_operator *dedup_open(struct context *context, const void *options,
                                   struct error *error);

#endif
