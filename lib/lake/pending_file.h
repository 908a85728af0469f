/* A finished data file on its way to storage. Syncing or uploading one mostly waits, so a thread of
 * its own can do that while the next file's rows are gathered. */
#ifndef ETIDE_LAKE_PENDING_FILE_H
#define ETIDE_LAKE_PENDING_FILE_H

#include "format/parquet/write/writer.h"
#include "lake/change.h"

struct pending_file;

/* Takes over `writer`, whose `pieces` are the whole file, and leaves it zeroed. Unless
 * `may_overlap` is set, the file has been stored by the time that this returns. */
struct pending_file *pending_file_start(const char *path, struct parquet_writer *writer,
                                        bool may_overlap);

/* Whether pending_file_finish would not have to wait. */
bool pending_file_is_ready(const struct pending_file *file);

/* Both wait for it and free it. The first notes it in the draft, and the second removes it. */
bool pending_file_finish(struct pending_file *file, struct table_draft *draft, struct error *error);
void pending_file_abandon(struct pending_file *file);

#endif
