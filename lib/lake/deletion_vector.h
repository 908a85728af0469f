/* A deletion vector is the set of a data file's rows that no longer count. Delta Lake, Iceberg and
 * Paimon all store one in the same way.
 *
 * Its body is a magic number and a Roaring bitmap of 64 bits. In a file the body is framed: its
 * size stands before it and its CRC-32 after it, both big-endian. Any thread may call these. */
#ifndef ETIDE_LAKE_DELETION_VECTOR_H
#define ETIDE_LAKE_DELETION_VECTOR_H

#include "base/error.h"
#include "lake/row_set.h"

#define VECTOR_MAGIC "\xD1\xD3\x39\x64"

enum {
    VECTOR_FRAME_BYTES = 8
};

void deletion_vector_add_body(struct buffer *out, const struct row_set *deleted);
void deletion_vector_add_framed(struct buffer *out, struct slice body);

/* Appends the bytes of a file from `offset` on: enough for a body of `size` and its frame, or fewer
 * if the file ends before that. */
bool deletion_vector_fetch(const char *path, uint64_t offset, uint64_t size, struct buffer *out,
                           struct error *error);

/* Finds the body in bytes that start with its frame. The error does not name the file. */
bool deletion_vector_unframe(struct slice bytes, struct slice *body, struct error *error);

/* Fills an empty set. False if the body is damaged, or has a row from `rows` up. */
bool deletion_vector_decode(struct slice body, uint64_t rows, struct row_set *deleted);

#endif
