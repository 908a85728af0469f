/* Files, folders and globs as a source. What is new is the whole records that have been appended,
 * and new files.
 *
 *   listing   the files that are there now
 *   match     which of those are the ones that were known, by inode and by `mark`
 *   reader    one file's records, as its `layout` cuts them
 *
 * The position is the `tracked` list. */
#ifndef ETIDE_FOLLOW_FILES_SOURCE_H
#define ETIDE_FOLLOW_FILES_SOURCE_H

#include "follow/source.h"

extern const struct follow_source_type files_source_type;

#endif
