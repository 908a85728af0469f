/* A query's rows, from a cube that has its dimensions and grain and at least its measures. */
#ifndef ETIDE_OPS_METRIC_ANSWER_H
#define ETIDE_OPS_METRIC_ANSWER_H

#include "operator/report.h"
#include "ops/metric/cube.h"
#include "ops/metric/question.h"

bool answer_write(const struct question *question, struct cube *cube, struct report *report,
                  const struct context *context, struct error *error);

#endif
