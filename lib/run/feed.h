/* The ordered stage: numbers the lines, deals with bad records, merges files that are read side by
 * side, and hands the entries to the sequencer. While input is awaited it flushes the outputs. */
#ifndef ETIDE_RUN_FEED_H
#define ETIDE_RUN_FEED_H

#include "run/job.h"

/* Returns once every input has ended. */
bool feed_run(struct job *job, struct error *error);

#endif
