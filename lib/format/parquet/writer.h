/* Builds one Parquet file in memory. It has a single row group, because some readers misplace a
 * deletion vector's rows in a file with more. */
#ifndef ETIDE_FORMAT_PARQUET_WRITER_H
#define ETIDE_FORMAT_PARQUET_WRITER_H

#include "format/parquet/chunk.h"

struct parquet_writer {
    const struct data_type *root;
    struct chunk *chunks; /* By leaf. */
    uint64_t rows;
    uint64_t written; /* The file's size, once it is finished. */
    struct buffer footer;
    struct text_list pieces;
};

/* `root` has been laid out, and is borrowed. */
void parquet_writer_init(struct parquet_writer *writer, const struct data_type *root,
                         enum parquet_codec codec);
void parquet_writer_release(struct parquet_writer *writer);

/* The shredder has been given each of the columns once. */
void parquet_writer_add(struct parquet_writer *writer, const struct shredder *row);

/* The memory that it holds. */
size_t parquet_writer_size(const struct parquet_writer *writer);

/* Returns the file's bytes, in pieces. There must be a row. They, and the chunks' statistics, stay
 * until it is released. */
struct text_list parquet_writer_finish(struct parquet_writer *writer);

#endif
