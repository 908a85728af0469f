/* The rows of a joined source by their keys, in memory.
 *
 * A key has one row; or, if the source has valid_from, one for each stretch of time. Anything else
 * would multiply the records that are joined to it, and ends the run. */
#ifndef ETIDE_OPS_METRIC_LOOKUP_H
#define ETIDE_OPS_METRIC_LOOKUP_H

#include "operator/context.h"
#include "ops/metric/model/model.h"

/* It must not move. Call lookup_init and lookup_field while the operator opens; then lookup_take
 * for all of its input, and lookup_settle; and only then lookup_find. */
struct lookup {
    struct context *context;
    const struct model_source *source;
    size_t input;
    bool ignores_op;
    int op_column, kept_column, from_column, to_column; /* Or -1. */
    size_t *key_columns, *columns;
    size_t column_count, column_capacity;

    bool has_versions, has_ends; /* Its records have valid_from, and valid_to. */
    struct map keys;
    struct value *key;
    const char *file; /* A copy of the name of the file at hand. */
    struct buffer scratch;
    struct arena arena, texts;
};

void lookup_init(struct lookup *lookup, struct context *context, size_t input,
                 const struct model_source *source, bool ignores_op);
void lookup_release(struct lookup *lookup);

/* Has the rows keep a field, and returns its place among their values. The name is borrowed. */
size_t lookup_field(struct lookup *lookup, struct slice name);

bool lookup_take(struct lookup *lookup, struct entries entries, struct error *error);
bool lookup_settle(struct lookup *lookup, struct error *error);

/* The values of the row that the key has at `time`, or NULL. Sets *is_unknown if the source has
 * said nothing of the key by then, or `time` falls in a gap between two versions. It does not for a
 * row that the source leaves out, deletes or ends for good. */
const struct value *lookup_find(struct lookup *lookup, const struct value *key, int64_t time,
                                bool *is_unknown);

/* A key's values, quoted for a message. */
struct phrase lookup_key_phrase(const struct lookup *lookup, const struct value *key);

#endif
