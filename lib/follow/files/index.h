/* Finds tracked files by their identity, or by their path. */
#ifndef ETIDE_FOLLOW_FILES_INDEX_H
#define ETIDE_FOLLOW_FILES_INDEX_H

#include "base/containers/map.h"
#include "follow/files/tracked.h"

/* It borrows the files, and has keys of one sort. Zero it to begin. */
struct file_index {
    struct map map;
};

/* Each does nothing if another file has that key. */
void file_index_add_identity(struct file_index *index, struct tracked_file *file);
void file_index_add_path(struct file_index *index, struct tracked_file *file);

/* NULL if there is none. */
struct tracked_file *file_index_find_identity(const struct file_index *index,
                                              const struct storage_status *status);
struct tracked_file *file_index_find_path(const struct file_index *index, struct slice path);

void file_index_release(struct file_index *index);

#endif
