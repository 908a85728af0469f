/* Files under efollow. An output named DIR/ becomes DIR/BATCH.ENDING, so that a batch that runs
 * again replaces just its own. Any other name would be replaced by every batch. */
#ifndef ETIDE_OPERATOR_OUTPUT_BATCH_FILES_H
#define ETIDE_OPERATOR_OUTPUT_BATCH_FILES_H

#include "operator/context.h"

/* All of these do nothing in a run that is not followed. */

/* Changes *path if it names a folder. It may be NULL. */
bool batch_files_name(struct context *context, const char **path, const char *ending,
                      struct error *error);

/* The same for -o, --rejects and --stats. It may give the context new settings. */
bool batch_files_name_settings(struct context *context, struct error *error);

/* Whether `path` is one that batch_files_name has made. */
bool batch_files_has(const struct context *context, const char *path);

/* For such a path, that of the last earlier batch that wrote to the folder. NULL if there is none,
 * and when this batch has written there before. */
const char *batch_files_earlier(struct context *context, const char *path);

/* For each sink of rows, once it is open. */
bool batch_files_see_sink(struct context *context, const char *path, struct file_sink *sink,
                          enum output_role role, struct error *error);

/* The sink of --into, or NULL. */
const struct file_sink *batch_files_carried(const struct context *context);

/* Fails if a sink so far would replace what an earlier batch wrote. `is_whole` says that the main
 * output has all the batches so far. */
bool batch_files_check(const struct context *context, bool is_whole, struct error *error);

/* After the last row: a batch's file that has none is not written. */
void batch_files_settle(struct context *context);

/* Whether the text has the batch's number or its time, and so differs from batch to batch. */
bool batch_is_named_in(struct slice text);

#endif
