/* Whether a rollup can answer what a question asks of the rollup's source. */
#ifndef ETIDE_OPS_METRIC_CHOICE_H
#define ETIDE_OPS_METRIC_CHOICE_H

#include "ops/metric/question.h"
#include "ops/metric/stored.h"

/* Opens it if need be. If it cannot, `reason` says why not. */
bool rollup_answers(struct stored *stored, struct question *question, struct reading *reading,
                    struct error *reason);

#endif
