/* Keeps the input's values out of what mask says.
 *
 * Warnings that come while the input is read may quote any of it. They are held until the lineage
 * has been loaded, since only that shows whether the first line of a delimited file is a header,
 * whose names may be quoted, or a record.
 *
 * discretion_init when the operator opens; discretion_end_reading and then discretion_speak when it
 * finishes; discretion_release in any case. */
#ifndef ETIDE_OPS_LINEAGE_DISCRETION_H
#define ETIDE_OPS_LINEAGE_DISCRETION_H

#include "ops/lineage/verdicts.h"

/* A zeroed one can be released. */
struct discretion {
    struct reporter reporter; /* Stands in for the job's own. */
    struct reporter *outer;
    struct context *context;
    struct text_list held;
    struct arena arena;
};

void discretion_init(struct discretion *self, struct context *context);

/* Later warnings are mask's own, and go out at once. */
void discretion_end_reading(struct discretion *self);

/* Gives the held warnings. If the input's names may be values, it takes them out of `refusal` too,
 * unless that is NULL. */
void discretion_speak(struct discretion *self, const struct verdicts *verdicts,
                      struct error *refusal);

/* Gives any warnings that are still held. */
void discretion_release(struct discretion *self);

#endif
