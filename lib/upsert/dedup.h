/* The operator of ededup-upsert: one record for each key. */
#ifndef ETIDE_UPSERT_DEDUP_H
#define ETIDE_UPSERT_DEDUP_H

#include "upsert/journal.h"
#include "value/duration.h"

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
struct stream_operator *dedup_open(struct job *job, const void *options, struct error *error);

#endif
