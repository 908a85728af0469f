/* An open Parquet file, and what its footer says. */
#ifndef ETIDE_FORMAT_PARQUET_FOOTER_H
#define ETIDE_FORMAT_PARQUET_FOOTER_H

#include "format/parquet/thrift.h"
#include "format/parquet/type.h"
#include "io/storage.h"

struct parquet_file {
    struct storage_reader *stored;
    uint64_t size, rows;
    struct data_type root;
    const struct thrift *groups; /* The first row group. Each has a chunk for every leaf. */
    struct arena arena;
};

/* Close it even if this fails. Errors do not name the file. */
bool parquet_file_open(struct parquet_file *file, const char *path, struct error *error);
void parquet_file_close(struct parquet_file *file);

bool parquet_file_read(const struct parquet_file *file, uint64_t offset, void *to, size_t size,
                       struct error *error);

/* In elements.c: the tree for a footer's list of schema elements. */
bool elements_read(const struct thrift *list, struct data_type *root, struct arena *arena,
                   struct error *error);

#endif
