/* What the options of emetric's verbs have said, and the operators of those verbs. The operands
 * after the model are the job's input files. */
#ifndef ETIDE_OPS_METRIC_CONFIG_H
#define ETIDE_OPS_METRIC_CONFIG_H

#include "operator/context.h"

struct metric_config {
    const char *model;
    struct text_list by;
    int grain; /* Counts from 1 in grain_names. */
    const char *since, *until;
    struct text_list tables;
    bool explain, no_rollup, full, ignore_op;
    const char *queries_per_day, *refreshes_per_day;
    uint64_t new_per_day;
};

typedef struct stream_operator *metric_verb(struct context *context, const void *config,
                                            struct error *error);

/* Each is in the file that is named after its verb. */
metric_verb metric_query_open, metric_refresh_open, metric_advise_open, metric_sql_open,
    metric_list_open;

#endif
