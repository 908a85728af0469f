/* Builds one Parquet file in memory. It has a single row group, because some readers misplace a
 * deletion vector's rows in a file with more. */
#ifndef ETIDE_FORMAT_PARQUET_WRITER_H
#define ETIDE_FORMAT_PARQUET_WRITER_H

#include "format/parquet/chunk.h"
#include "io/output.h"

struct parquet_writer {
    const struct data_type *root;
    struct chunk *chunks;   /* By leaf. */
    uint64_t rows, written; /* The second is in bytes. */
};

/* `root` has been laid out, and is borrowed. */
void parquet_writer_init(struct parquet_writer *writer, const struct data_type *root,
                         enum parquet_codec codec);
void parquet_writer_release(struct parquet_writer *writer);

/* The shredder has been given each of the columns once. */
void parquet_writer_add(struct parquet_writer *writer, const struct shredder *row);

/* The memory that it holds. */
size_t parquet_writer_size(const struct parquet_writer *writer);

/* There must be a row. The chunks' statistics stay, until it is released. */
bool parquet_writer_finish(struct parquet_writer *writer, struct output *output,
                           struct error *error);

#endif
