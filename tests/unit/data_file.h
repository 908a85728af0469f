/* Writes a Parquet file from rows of JSON text. */
#ifndef ETIDE_TESTS_DATA_FILE_H
#define ETIDE_TESTS_DATA_FILE_H

#include "support.h"

#include "format/parquet/writer.h"

struct data_file {
    struct data_type root;
    struct parquet_writer writer;
    struct shredder shredder;
    struct field_list row; /* The values that were last added, borrowed from their text. */
    struct arena arena;
};

/* `schema` is as for --schema. Its first `partitions` columns are left out of the file. */
void data_file_begin(struct data_file *file, const char *schema, size_t partitions,
                     enum parquet_codec codec);

/* `row` is an array with a value for each column. False if one does not fit. */
bool data_file_add(struct data_file *file, struct slice row, struct error *error);
void data_file_finish(struct data_file *file, const char *path);
void data_file_release(struct data_file *file);

#endif
