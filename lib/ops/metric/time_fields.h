/* Which fields of a model's source hold times. SQL must know, since there one time minus another is
 * an interval, and one date minus another is days. */
#ifndef ETIDE_OPS_METRIC_TIME_FIELDS_H
#define ETIDE_OPS_METRIC_TIME_FIELDS_H

#include "operator/context.h"
#include "ops/metric/question.h"

/* Those that the model or the question names, going by a table's columns or by the first block of
 * the first file. Epoch numbers do not count. SQL may be for a source that is not at hand, and then
 * only the model's own time is known. The list is in the model's arena. */
struct text_list metric_time_fields(struct model *model, const struct question *question,
                                    struct context *context);

#endif
