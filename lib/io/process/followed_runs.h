/* Lets efollow know of a tool that failed where bash does not report it: inside `>(...)`, in the
 * background, or before `|| true`. Each tool leaves a note as it starts, and removes it if it ends
 * well. A tool also notes that it has a large state, for which efollow takes larger batches. */
#ifndef ETIDE_IO_PROCESS_FOLLOWED_RUNS_H
#define ETIDE_IO_PROCESS_FOLLOWED_RUNS_H

#include "base/error.h"

/* Both do nothing in a run that is not followed. */
bool followed_run_begin(const char *tool, struct error *error);
void followed_run_end(void);

/* For efollow. Fails if a note is left. The message completes "COMMAND ...". */
bool followed_runs_check(const char *run_notes, struct error *error);

/* The first is for a tool, and the second for efollow. */
void followed_run_note_large_state(void);
bool followed_runs_had_large_state(const char *run_notes);

#endif
