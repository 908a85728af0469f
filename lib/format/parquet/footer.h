/* An open Parquet file, and what its footer says. */
#ifndef ETIDE_FORMAT_PARQUET_FOOTER_H
#define ETIDE_FORMAT_PARQUET_FOOTER_H

#include "format/parquet/thrift.h"
#include "format/parquet/type.h"
#include "io/storage.h"

/* The magic, and the first byte of a page's header or of the footer. A CSV may start with PAR1. */
#define PARQUET_START PARQUET_MAGIC "\x15"

struct parquet_file {
    struct storage_reader *stored;
    uint64_t size, rows;
    struct data_type root;
    const struct thrift *groups; /* The first row group. Each has a chunk for every leaf. */
    const struct thrift *orders; /* For each leaf, how its statistics are ordered. */
    struct arena arena;
};

/* Close it even if this fails. Errors do not name the file. */
bool parquet_file_open(struct parquet_file *file, const char *path, struct error *error);
void parquet_file_close(struct parquet_file *file);

/* The same for bytes that are open already. It takes them over. */
bool parquet_file_adopt(struct parquet_file *file, struct storage_reader *stored,
                        struct error *error);

/* Whether the bytes end, or failing that start, as Parquet does. */
bool parquet_is_in(struct storage_reader *stored);

/* A row group's chunks, by leaf. */
const struct thrift *const *parquet_group_chunks(const struct thrift *group, struct arena *arena);

bool parquet_file_read(const struct parquet_file *file, uint64_t offset, void *to, size_t size,
                       struct error *error);

/* In elements.c: the tree for a footer's list of schema elements. */
bool elements_read(const struct thrift *list, struct data_type *root, struct arena *arena,
                   struct error *error);

#endif
