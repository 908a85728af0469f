/* Builds one Parquet file, and holds one row group of it in memory. A table's files have just one,
 * because some readers misplace a deletion vector's rows in a file with more. */
#ifndef ETIDE_FORMAT_PARQUET_WRITE_WRITER_H
#define ETIDE_FORMAT_PARQUET_WRITE_WRITER_H

#include "format/parquet/write/encoder.h"

/* It must not move while it has rows. */
struct parquet_writer {
    const struct data_type *root;
    /* May be set after parquet_writer_init. Otherwise json is written as a string, since tables
     * have no such type. */
    bool marks_json;
    enum parquet_codec codec;
    struct chunk *chunks; /* By leaf. Only the encoder may touch them before the group ends. */
    struct row_encoder encoder;
    uint64_t rows, group_rows; /* In the file, and in the row group at hand. */
    uint64_t written;          /* The bytes that have been returned. */
    size_t group_count;
    struct buffer groups; /* The footer's account of each row group that has ended. */
    struct buffer footer;
    struct text_list pieces;
};

/* `root` has been laid out, and is borrowed. */
void parquet_writer_init(struct parquet_writer *writer, const struct data_type *root,
                         enum parquet_codec codec);
void parquet_writer_release(struct parquet_writer *writer);

/* The shredder has been given each of the columns once. */
void parquet_writer_add(struct parquet_writer *writer, const struct shredder *row);
void parquet_writer_add_packed(struct parquet_writer *writer, struct slice row);

/* Has it gather fewer rows at a time, so that it can stay within `size` bytes. */
void parquet_writer_fit(struct parquet_writer *writer, size_t size);

/* The memory that it holds, which is the same for any number of threads. */
size_t parquet_writer_size(const struct parquet_writer *writer);

/* Ends the row group, which must have a row, and returns the file's next bytes in pieces. They stay
 * until parquet_writer_begin_group, which must be the next call. */
struct text_list parquet_writer_end_group(struct parquet_writer *writer);
void parquet_writer_begin_group(struct parquet_writer *writer);

/* Returns the rest of the file's bytes. They, and the chunks' statistics, stay until it is
 * released. */
struct text_list parquet_writer_finish(struct parquet_writer *writer);

#endif
