/* Whether a rollup can answer a question. */
#ifndef ETIDE_METRIC_CHOICE_H
#define ETIDE_METRIC_CHOICE_H

#include "metric/question.h"
#include "metric/stored.h"

/* Opens it if need be. If it cannot, `reason` says why not. */
bool rollup_answers(struct stored *stored, struct question *question,
                    const struct origin_state *origin, struct error *reason);

#endif
