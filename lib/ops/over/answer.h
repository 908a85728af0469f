/* Writes a subject, with the outputs of -a that come of its answer. */
#ifndef ETIDE_OPS_OVER_ANSWER_H
#define ETIDE_OPS_OVER_ANSWER_H

#include "ops/over/plan.h"

struct answers {
    struct over_plan *plan;
    struct value watermark; /* For the caller to fill in, for `watermark_edits`. */
    struct value *fields;   /* The same: the subject's, as the formulas name them. */

    bool outputs_are_results; /* The outputs need no evaluating. */
    struct sink *sink;
    struct row_edits edits;
    struct row_edits watermark_edits; /* The same names, and then _watermark. */
    struct value *results, *outputs, *values;
    struct arena copies;
};

/* The first names the outputs and declares their lineage, and the second opens the main output. */
bool answers_init(struct answers *answers, struct over_plan *plan, struct error *error);
bool answers_open(struct answers *answers, struct error *error);
void answers_release(struct answers *answers);

/* If a formula fails, the record is a bad one; so if the plan has formulas, it needs its origin.
 * `edits` is one of the two above, or sets the same fields as the first. */
bool answers_write(struct answers *answers, const struct record *record, struct slice answer,
                   const struct row_edits *edits, struct error *error);

#endif
