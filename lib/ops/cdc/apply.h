/* The operator of ecdc-apply: folds a change log into its current tables. */
#ifndef ETIDE_OPS_CDC_APPLY_H
#define ETIDE_OPS_CDC_APPLY_H

#include "ops/upsert/journal.h"

/* After the first, in the order of the choices of --resnapshot. */
enum resnapshot {
    RESNAPSHOT_UNSAID,
    RESNAPSHOT_REPLACE,
    RESNAPSHOT_MERGE
};

struct cdc_config {
    struct text_list keys;
    const char *table, *split, *base;
    const char *as_of, *until_position, *time;
    int dialect;    /* Counts from 1 in cdc_dialect_names. */
    int resnapshot; /* enum resnapshot */
    bool position;
    struct journal_config journal;
    struct state_config state;
};

extern const char *const cdc_dialect_names[];

/* `options` is a cdc_config, borrowed. NULL on failure. */
struct stream_operator *cdc_open(struct context *context, const void *options, struct error *error);

/* In resume.c: the operator for --position. */
struct stream_operator *cdc_open_position(struct context *context, struct error *error);

#endif
