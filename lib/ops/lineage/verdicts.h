/* Which fields of a job's input a tag reaches. Where that cannot be known, it fails. */
#ifndef ETIDE_OPS_LINEAGE_VERDICTS_H
#define ETIDE_OPS_LINEAGE_VERDICTS_H

#include "ops/lineage/tags.h"

/* It must be zeroed before verdicts_init, and can then be released even without that call. */
struct verdicts {
    const struct lineage_config *config;
    struct graph graph;
    struct walk walk;
    struct version **inputs;
    size_t input_count, input_capacity;
    struct map known;
    json_t *event_names;           /* The columns in the events, as the names of members. */
    struct text_list tagged_names; /* The columns that are tagged in what the input comes from. */
};

/* Once the job has read all its input, since the tools before it write their events at their ends.
 */
bool verdicts_init(struct verdicts *self, struct context *context,
                   const struct lineage_config *config, struct error *error);
void verdicts_release(struct verdicts *self);

struct verdict {
    struct map_key path;
    enum cover cover;
    bool is_namesake; /* The path ends in the name of a tagged column. */
};

/* It lasts as long as `self`. NULL on failure. */
const struct verdict *verdict_on(struct verdicts *self, struct slice path, struct error *error);

/* Whether a source of the input has a tagged column of this name. */
bool verdicts_tag_name(const struct verdicts *self, struct slice name);

/* Whether text looks like JSON in which a tagged column is named: anywhere, or as a member's key.
 */
bool verdicts_tag_text(const struct verdicts *self, struct slice text, bool only_as_key);

/* Whether a tag or an event has such a column, or a tag nearly has. */
bool verdicts_know_name(const struct verdicts *self, struct slice name);

#endif
