/* What efollow tells the tools in its COMMAND, through their environment. efollow(1) lists the
 * variables. A run is followed if ETIDE_JOB is set and not empty. */
#ifndef ETIDE_IO_PROCESS_FOLLOWED_H
#define ETIDE_IO_PROCESS_FOLLOWED_H

#include "base/error.h"

#define FOLLOWED_JOB "ETIDE_JOB"
#define FOLLOWED_BATCH "ETIDE_BATCH"
#define FOLLOWED_BATCH_TIME "ETIDE_BATCH_TIME"
#define FOLLOWED_INPUT "ETIDE_INPUT"
#define FOLLOWED_WITH "ETIDE_WITH"
#define FOLLOWED_INPUT_SOURCE "ETIDE_INPUT_SOURCE"
#define FOLLOWED_WITH_SOURCE "ETIDE_WITH_SOURCE"
#define FOLLOWED_INPUT_HEADING "ETIDE_INPUT_HEADING"
#define FOLLOWED_WITH_HEADING "ETIDE_WITH_HEADING"
#define FOLLOWED_INPUT_COLUMNS "ETIDE_INPUT_COLUMNS"
#define FOLLOWED_WITH_COLUMNS "ETIDE_WITH_COLUMNS"
#define FOLLOWED_FLUSH "ETIDE_FLUSH"
#define FOLLOWED_CAUGHT_UP "ETIDE_CAUGHT_UP"
#define FOLLOWED_COMMAND_SINCE "ETIDE_COMMAND_SINCE"
#define FOLLOWED_JOB_NOTES "ETIDE_JOB_NOTES"
#define FOLLOWED_RUN_NOTES "ETIDE_RUN_NOTES"

/* A source whose columns have types keeps those in this file of its folder, as --schema spells
 * them. The variables that end in COLUMNS name it, whether or not it is there. */
#define FOLLOWED_COLUMNS_FILE "columns"

/* All of it is the same when a batch runs again, except that COMMAND may have been changed. */
struct followed {
    const char *job; /* The random id of efollow's state. NULL if this run is not followed. */
    uint64_t batch;  /* From 1. */
    const char *batch_text;
    const char *time;  /* When the batch was taken, or NULL. The driver makes it time_now(). */
    bool flush;        /* Every tool is to end its stream. */
    bool is_caught_up; /* The batch reached the confirmed end of every source. */
    /* The first batch that today's COMMAND was given, which may still be pending. */
    uint64_t command_since;
    /* Two folders that exist, for the tools' own use; or NULL. The first lasts as long as the job.
     * The second is emptied before each run of COMMAND. */
    const char *job_notes, *run_notes;
};

/* Reads the environment. The driver calls it once, before there are threads. */
bool followed_read(struct error *error);

/* Never NULL. It is all zero until followed_read, and in a run that is not followed. */
const struct followed *followed(void);

#endif
