/* What a draft adds to a table: a data file that has just been written, or more deletes for one
 * that the table has. Only a commit looks into these. */
#ifndef ETIDE_LAKE_ICEBERG_WRITE_NEW_FILE_H
#define ETIDE_LAKE_ICEBERG_WRITE_NEW_FILE_H

#include "lake/iceberg/manifest.h"
#include "lake/table_format.h"

struct new_file {
    /* For a data file. Its path and its spec's id are left for the commit to fill in. */
    struct iceberg_entry entry;
    json_t *spec_fields;
    struct buffer partition_name; /* Empty if the table does not have its spec yet. */
    struct arena arena;

    /* For deletes. */
    const struct data_file *former;
    struct row_set deleted;
};

static inline const struct new_file *new_file_of(const struct data_file *file)
{
    return file->native;
}

/* For `struct file_operations`. */
const struct data_file *iceberg_describe(const struct table_snapshot *snapshot,
                                         const struct written_file *written);
const struct data_file *iceberg_with_deletes(const struct data_file *file,
                                             const struct row_set *deleted, uint64_t rows);

#endif
