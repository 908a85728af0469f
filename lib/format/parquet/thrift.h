/* Thrift's compact protocol, in which Parquet writes its footer and page headers. */
#ifndef ETIDE_FORMAT_PARQUET_THRIFT_H
#define ETIDE_FORMAT_PARQUET_THRIFT_H

#include "base/arena.h"
#include "base/bytes.h"

enum thrift_type {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT
};

/* A value that has been read: the fields of a struct or the items of a list are its children. What
 * does not belong to its type is zero, so a field of the wrong type reads as an empty one. */
struct thrift {
    int id;
    int64_t number;
    struct slice bytes; /* Borrowed from the input. */
    size_t count;
    struct thrift *first, *next;
};

/* A struct, in `arena`. Check the reader for damage. */
const struct thrift *thrift_read(struct byte_reader *reader, struct arena *arena);

/* Never NULL: a field that is absent has the id 0, and is empty. */
const struct thrift *thrift_field(const struct thrift *parent, int id);

static inline int64_t thrift_number(const struct thrift *parent, int id)
{
    return thrift_field(parent, id)->number;
}

/* `{.out = buffer}` begins the outermost struct. Every struct ends with thrift_end. */
struct thrift_writer {
    struct buffer *out;
    int depth, last_ids[8];
};

/* An id of 0 writes an item of a list. */
void thrift_put_number(struct thrift_writer *writer, int id, enum thrift_type type, int64_t number);
void thrift_put_bytes(struct thrift_writer *writer, int id, struct slice bytes);
void thrift_put_truth(struct thrift_writer *writer, int id, bool truth);
void thrift_begin_list(struct thrift_writer *writer, int id, enum thrift_type type, size_t count);
void thrift_begin(struct thrift_writer *writer, int id);
void thrift_end(struct thrift_writer *writer);

/* A struct with no fields, which is how a union names most of its choices. */
void thrift_put_empty(struct thrift_writer *writer, int id);

#endif
