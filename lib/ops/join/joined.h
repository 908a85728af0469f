/* The rows of a join: the left record, and then the right side's columns. A right name gets
 * `_right` once any left record has had it too. */
#ifndef ETIDE_OPS_JOIN_JOINED_H
#define ETIDE_OPS_JOIN_JOINED_H

#include "operator/context.h"
#include "ops/join/right.h"

struct joined {
    struct context *context;
    const struct right_columns *columns;
    struct text_list keys; /* The left's. */
    struct sink *sink;     /* The owner's to open, with `edits`. */

    struct row_edits edits, lone_edits; /* The second is for a right row with no left. */
    struct value *values;               /* By column, and then those of a lone right row. */
    size_t value_capacity, columns_named, left_named;
    struct text_list left_names;
    struct map left_known, right_named;
    const struct shape *last_shape;
    struct field_list fields;
    struct buffer name, nested;
    struct arena arena, names_arena;
};

/* All is borrowed. */
static inline void joined_init(struct joined *joined, struct context *context,
                               const struct right_columns *columns, struct text_list keys)
{
    *joined = (struct joined){.context = context, .columns = columns, .keys = keys};
}

void joined_release(struct joined *joined);

/* Learns the names of a left record, which joined_write does too; and brings `edits` up to date. */
void joined_see(struct joined *joined, const struct record *left);
void joined_name_columns(struct joined *joined);

/* Either may be NULL, and its fields are then null. */
bool joined_write(struct joined *joined, const struct record *left, const struct right_row *right,
                  struct error *error);

#endif
