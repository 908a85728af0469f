/* What SQL must know of a source's fields. There one time minus another is an interval, and one
 * date minus another is days; and a join is written in another way if its source has versions. */
#ifndef ETIDE_OPS_METRIC_SQL_SURVEY_H
#define ETIDE_OPS_METRIC_SQL_SURVEY_H

#include "operator/context.h"
#include "ops/metric/model/model.h"

/* The lists are in the model's arena. */
struct survey {
    struct model *model;
    const struct model_source *source;
    struct text_list fields;  /* To look for, besides those that the model names. */
    struct text_list present; /* Those that the source has, */
    struct text_list times;   /* and those that hold times. Epoch numbers do not count. */
    bool is_done;
};

/* Goes by a table's columns, or by the first block of the first file. SQL may be for a source that
 * is not at hand, and then only the source's own time is known. */
void survey_run(struct survey *survey, struct context *context);

#endif
