/* A data file of a Delta table. Its native record is the add action, which is never changed. */
#ifndef ETIDE_LAKE_DELTA_FILE_H
#define ETIDE_LAKE_DELTA_FILE_H

#include "lake/delta/action.h"
#include "lake/table_format.h"

/* A new reference, which shares the action. */
const struct data_file *delta_file_new(json_t *add);

static inline json_t *delta_file_action(const struct data_file *file)
{
    return file->native;
}

/* As in `struct file_operations`. */
bool delta_file_locate(const struct data_file *file, const char *folder, struct buffer *path,
                       struct error *error);
bool delta_file_locate_deletes(const struct data_file *file, const char *folder,
                               struct buffer *path, struct error *error);
bool delta_file_load_deletes(const struct data_file *file, const char *folder, uint64_t rows,
                             struct row_set *deleted, struct error *error);
bool delta_file_partition_value(const struct data_file *file, const struct data_type *column,
                                struct respeller *respeller, struct value *result,
                                struct error *error);
void delta_files_warn_of_zones(const struct table_snapshot *snapshot, struct reporter *reporter);
bool delta_file_name_partition(const struct data_file *file, struct buffer *out);
const struct data_file *delta_file_describe(const struct table_snapshot *snapshot,
                                            const struct written_file *written);
const struct data_file *delta_file_with_deletes(const struct data_file *file,
                                                const struct row_set *deleted, uint64_t rows);
void delta_file_release(void *native);

#endif
