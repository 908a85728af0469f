/* The rows of a join: the left record, and then the right side's columns. A right name gets
 * --prefix in front, and then `_right` once any left record has had it too. */
#ifndef ETIDE_OPS_JOIN_JOINED_H
#define ETIDE_OPS_JOIN_JOINED_H

#include "operator/context.h"
#include "ops/join/right.h"

struct joined {
    struct context *context;
    const struct joined *whole; /* In a shard, which needs only this, `context` and `values`. */
    const struct right_columns *columns;
    struct text_list keys; /* The left's. */
    struct slice prefix;
    struct sink *sink; /* NULL until joined_open. */
    struct text_list lone_keys;

    struct row_edits edits, lone_edits; /* The second is for a right row with no left. */
    struct value *values;               /* By column, and then those of a lone right row. */
    size_t value_capacity, columns_named, left_named;
    struct text_list left_names;
    struct buffer left_kinds; /* For each of those, 1 if a header had it, and 0 if JSON did. */
    bool wrote_earlier;       /* In an earlier batch. */
    struct map left_known, right_named;
    const struct shape *last_shape;
    const struct shape **known_shapes; /* Some whose names are all known. */
    struct field_list fields;
    struct buffer name, nested;
    struct arena arena, names_arena;
};

/* All is borrowed. `prefix` may be NULL. */
static inline void joined_init(struct joined *joined, struct context *context,
                               const struct right_columns *columns, struct text_list keys,
                               const char *prefix)
{
    *joined = (struct joined){.context = context,
                              .columns = columns,
                              .keys = keys,
                              .prefix = slice_of(prefix ? prefix : "")};
}

/* Opens the main output. `lone_keys` are the right's if a right row with no left is written too,
 * and else empty. */
bool joined_open(struct joined *joined, struct text_list lone_keys, struct error *error);
void joined_release(struct joined *joined);

/* Learns the names of a left record, which joined_write does too; and brings `edits` up to date. */
void joined_see(struct joined *joined, const struct record *left);
void joined_name_columns(struct joined *joined);

/* Whether there is nothing to learn from such left records, so that a shard may write them. */
bool joined_knows(struct joined *joined, const struct shape *shape);
bool joined_knows_all(struct joined *joined, struct entries entries);

/* For --state, after the columns. Loading leaves damage for the caller to find in `reader`. */
void joined_save(const struct joined *joined, struct buffer *out);
void joined_load(struct joined *joined, struct byte_reader *reader);

/* Either may be NULL, and its fields are then null. */
bool joined_write(struct joined *joined, const struct record *left, const struct right_row *right,
                  struct error *error);

#endif
