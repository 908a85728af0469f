/* Which fields of a job's input a tag reaches. Where that cannot be known, it fails. */
#ifndef ETIDE_LINEAGE_VERDICTS_H
#define ETIDE_LINEAGE_VERDICTS_H

#include "lineage/tags.h"

/* Zero it to begin. */
struct verdicts {
    const struct lineage_config *config;
    struct graph graph;
    struct walk walk;
    struct version **inputs;
    size_t input_count;
    struct map known;
};

/* Once the job has read all its input, since the tools before it write their events at their ends.
 */
bool verdicts_init(struct verdicts *self, struct job *job, const struct lineage_config *config,
                   struct error *error);
void verdicts_release(struct verdicts *self);

bool verdict_on(struct verdicts *self, struct slice path, enum cover *cover, struct error *error);

#endif
