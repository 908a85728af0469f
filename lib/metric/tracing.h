/* A model in the lineage: a dataset whose columns are its metrics and dimensions. */
#ifndef ETIDE_METRIC_TRACING_H
#define ETIDE_METRIC_TRACING_H

#include "metric/origin.h"

/* Also declares where a query's columns come from. */
void metric_declare_lineage(struct job *job, const struct origin_state *origin);

#endif
