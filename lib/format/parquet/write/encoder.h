/* Takes leaf rows to their chunks, on every thread. Rows gather until they make a round. Tasks
 * then encode and compress that round, some leaves each, while the next one gathers.
 *
 * A chunk gets the same entries in the same order whoever encodes them, and rounds are cut by size
 * alone. So neither the file nor the memory that is reported depends on the threads. */
#ifndef ETIDE_FORMAT_PARQUET_WRITE_ENCODER_H
#define ETIDE_FORMAT_PARQUET_WRITE_ENCODER_H

#include "format/parquet/write/chunk.h"

enum {
    LARGEST_ROUND = 256 << 10
};

/* It must not move while it has rows. */
struct row_encoder {
    struct chunk *chunks;
    size_t leaves;
    size_t round_size; /* It may be lowered after row_encoder_init. */
    struct buffer gathered, encoding;
    size_t chunks_size; /* The memory that they held when the round at hand was started. */
    struct leaf_task *tasks;
    size_t task_count;
};

/* The chunks are borrowed. Touch them only after row_encoder_finish. */
void row_encoder_init(struct row_encoder *encoder, struct chunk *chunks, size_t leaves);
void row_encoder_release(struct row_encoder *encoder);

void row_encoder_add(struct row_encoder *encoder, const struct shredder *row);
void row_encoder_add_packed(struct row_encoder *encoder, struct slice row);

/* Encodes what is left, and finishes the chunks. */
void row_encoder_finish(struct row_encoder *encoder);

/* Call it once the finished chunks have been replaced by new ones. */
void row_encoder_measure(struct row_encoder *encoder);

/* The memory that it and the chunks hold. */
static inline size_t row_encoder_size(const struct row_encoder *encoder)
{
    return encoder->chunks_size + encoder->gathered.capacity + encoder->encoding.capacity;
}

#endif
