/* Warns when a batch is given a file that begins with all that an earlier batch read of one, as a
 * cron job does that reads a growing log from its start.
 *
 * A text file is known by the size and checksum of its records, as the ordered stage sees them. So
 * its name, its compression and whether it comes through a pipe make no difference. Each file has a
 * running checksum, which is compared at every size that the state remembers. A typed file is known
 * only whole. The state remembers the newest files, and a run follows only as many. */
#ifndef ETIDE_RUN_READ_FILES_H
#define ETIDE_RUN_READ_FILES_H

#include <jansson.h>

#include "input/batch.h"
#include "operator/context.h"

/* NULL if the run has no state, or is under efollow. Every function below
 * takes that too. `saved` is the last batch's result of read_files_save, or NULL. */
struct read_files *read_files_open(struct context *context, json_t *saved);

/* For each batch in turn. `is_first` is whether it starts its file. */
void read_files_see(struct read_files *files, size_t input, const struct batch *batch,
                    bool is_first);

/* A new array, as etide-state(5) describes it. */
json_t *read_files_save(const struct read_files *files);

void read_files_close(struct read_files *files);

#endif
