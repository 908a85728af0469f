/* Tells a table's folder from a folder of plain files. */
#ifndef ETIDE_LAKE_RECOGNISE_H
#define ETIDE_LAKE_RECOGNISE_H

#include "io/storage.h"

/* Whether the folder is a table that can be read: by its path, or by its listing. */
bool table_is_at(const char *folder);
bool table_is_in(const char *folder, const struct storage_listing *listing);

/* Whether the folder has any format's log, even one whose first commit is still to come. */
bool table_may_be_at(const char *folder);

/* Whether a file is named as etable names its data files, or as Iceberg's other writers do. That is
 * all that shows a table before its first commit. Delta Lake's other writers use Spark's names for
 * plain files. */
bool table_names_data_file(const char *path);

/* Whether the path is that of a metadata file, which can stand wherever a table's folder can. */
bool table_is_named_by(const char *path);

/* For such a file, its table's folder, which is put in the empty buffer. Otherwise `path`. */
const char *table_folder_of(const char *path, struct buffer *folder);

/* If the folder is a table that cannot be read, a phrase that says so, as in "a Hudi table, which
 * cannot be read yet"; or NULL.
 * Its files must not be read as plain ones, since some of their rows have been deleted. */
const char *table_unread_kind(const char *folder, const struct storage_listing *listing);

#endif
