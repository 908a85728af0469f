/* A model in the lineage: a dataset whose columns are its metrics and dimensions. */
#ifndef ETIDE_OPS_METRIC_TRACING_H
#define ETIDE_OPS_METRIC_TRACING_H

#include "ops/metric/origin.h"

/* Also declares where a query's columns come from. */
void metric_declare_lineage(struct context *context, const struct origin_state *origin);

#endif
