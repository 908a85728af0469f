/* Each run chooses its Parquet types from its own rows, so a sum may be a long in one partition and
 * a double in the next, and likewise in the files of efollow's batches. Some readers take the first
 * file's type for all, and then round. */
#ifndef ETIDE_OUTPUT_PARTITION_TYPES_H
#define ETIDE_OUTPUT_PARTITION_TYPES_H

#include "format/parquet/type.h"
#include "output/partition_names.h"

/* Warns if a column of numbers has another type in the first data file below `folder` than in
 * `root`. A folder or file that cannot be read is passed over, since the run does not need it. */
void partition_types_compare(const struct data_type *root, const char *folder,
                             const struct file_sink *sink);

/* The same for one file. False if that cannot be read. */
bool partition_types_compare_file(const struct data_type *root, const char *path,
                                  const struct file_sink *sink);

#endif
