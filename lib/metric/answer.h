/* A query's rows, from a cube that has its dimensions and grain and at least its measures. */
#ifndef ETIDE_METRIC_ANSWER_H
#define ETIDE_METRIC_ANSWER_H

#include "metric/cube.h"
#include "metric/question.h"
#include "stream/report.h"

bool answer_write(const struct question *question, struct cube *cube, struct report *report,
                  const struct job *job, struct error *error);

#endif
