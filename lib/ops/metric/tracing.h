/* A model in the lineage: a dataset whose columns are its metrics and dimensions. */
#ifndef ETIDE_OPS_METRIC_TRACING_H
#define ETIDE_OPS_METRIC_TRACING_H

#include "ops/metric/question.h"
#include "ops/metric/reading.h"

/* Call it once the run has all its inputs. It also declares where the columns of the answer to
 * `question` come from, unless that is NULL. */
void metric_declare_lineage(struct reading *reading, const struct question *question);

#endif
