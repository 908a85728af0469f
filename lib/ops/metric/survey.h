/* What can be learnt of a source's fields without reading it all. SQL must know which hold times,
 * since there one time minus another is an interval, and one date minus another is days. Both SQL
 * and lineage must know whether a joined source has versions. */
#ifndef ETIDE_OPS_METRIC_SURVEY_H
#define ETIDE_OPS_METRIC_SURVEY_H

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

/* One for each source, none of them run yet. */
struct survey *surveys_of(struct model *model);

/* Goes by a table's columns, or by the first block of the first file. SQL may be for a source that
 * is not at hand, and then only the source's own time is known. */
void survey_run(struct survey *survey, struct context *context);

/* Whether the model names the field, or the source was seen to have it. */
bool survey_has(const struct survey *survey, struct validity_field field);

#endif
