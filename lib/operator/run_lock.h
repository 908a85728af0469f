/* The lock of a run that reads, changes and replaces a file or a folder. */
#ifndef ETIDE_OPERATOR_RUN_LOCK_H
#define ETIDE_OPERATOR_RUN_LOCK_H

#include "operator/context.h"

/* Waits, saying so, until no other run has `path`, and keeps it until the run is released. */
bool context_lock_file(struct context *context, const char *path, struct error *error);

/* The same for a folder, which is made if it is not there. */
bool context_lock_folder(struct context *context, const char *path, struct error *error);

#endif
