/* A query's rows, from a cube for each source that it reads. Each has the query's dimensions and
 * grain, and at least its measures of that source. So metrics of different sources meet only here,
 * once they have been aggregated. */
#ifndef ETIDE_OPS_METRIC_ANSWER_H
#define ETIDE_OPS_METRIC_ANSWER_H

#include "operator/report.h"
#include "ops/metric/cube.h"
#include "ops/metric/question.h"

/* `cubes` has a place for each source of the model. */
bool answer_write(const struct question *question, struct cube *const *cubes, struct report *report,
                  struct context *context, struct error *error);

#endif
