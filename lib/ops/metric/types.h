/* The types of the columns of a query's answer. */
#ifndef ETIDE_OPS_METRIC_TYPES_H
#define ETIDE_OPS_METRIC_TYPES_H

#include "ops/metric/question.h"
#include "ops/metric/reading.h"

/* Both are borrowed. */
void metric_declare_types(const struct reading *reading, const struct question *question);

#endif
