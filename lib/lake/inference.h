/* New columns, and their types, from a whole batch of records. A column gets a type that loses
 * nothing of any value like its first; a value of another kind will be a bad record. */
#ifndef ETIDE_LAKE_INFERENCE_H
#define ETIDE_LAKE_INFERENCE_H

#include "lake/binder.h"
#include "lake/schema.h"

/* Begin one with a designated initialiser that sets `schema`, `binder` and `arena`. The binder has
 * the schema's columns, and gains those that the schema does. */
struct column_inference {
    struct table_schema *schema;
    struct column_binder *binder;
    struct arena *arena;

    struct evidence *columns; /* For the new ones, which are the last `count`. */
    size_t count, capacity;
};

/* Takes note of the binder's fields. */
void column_inference_add(struct column_inference *inference);

/* Sets the new columns' types, and ends it. `untyped` gains the names of those that were all null.
 */
void column_inference_finish(struct column_inference *inference, struct buffer *untyped);

#endif
