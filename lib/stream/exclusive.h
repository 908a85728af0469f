/* The lock of a job that reads, changes and replaces a file or a folder. */
#ifndef ETIDE_STREAM_EXCLUSIVE_H
#define ETIDE_STREAM_EXCLUSIVE_H

#include "stream/job.h"

/* Waits, saying so, until no other run has `path`, and keeps it until the job is released. */
bool job_lock_file(struct job *job, const char *path, struct error *error);

/* The same for a folder, which is made if it is not there. */
bool job_lock_folder(struct job *job, const char *path, struct error *error);

#endif
