/* A --state under efollow: whose it is, whether it is where the job left it, and what it carries
 * for the job's sake. The state's header names the job. The job's notes say which batch it should
 * have, so that one that was removed or put back is noticed. */
#ifndef ETIDE_RUN_FOLLOWED_STATE_H
#define ETIDE_RUN_FOLLOWED_STATE_H

#include <jansson.h>

#include "io/process/followed_notes.h"
#include "operator/context.h"

/* What the runtime carries between efollow's batches. It is a member of the state's header. */
struct followed_memory {
    int64_t late, records;        /* Of all the batches so far, for --max-late P%. */
    int64_t heard_at[MOST_SIDES]; /* The time of the last batch that had records of each input. */
    int64_t followed_idle;        /* How much of the present silence W has followed. */
    int64_t flushed_by;           /* The first batch that flushed, or 0. */
};

/* Saving gives NULL in a run that is not followed. Loading takes NULL for a first batch. */
json_t *followed_memory_save(const struct followed_memory *memory);
void followed_memory_load(struct followed_memory *memory, const json_t *saved);

/* For batch_state.c, in any run. The first adds the job to a new header. The second fails if a
 * saved one is not of this run's job, or of none if it has none; and if it is ahead of the batch.
 */
void followed_state_sign(json_t *header);
bool followed_state_check_header(const char *folder, const json_t *header, struct error *error);

/* For a followed run, before the folder is locked. The caller hands the result to
 * followed_state_resume, or closes it. NULL on failure. */
struct job_note *followed_state_claim(struct context *context, struct error *error);

/* Once the state is open, so that the note is published after it. `header` is that of the state
 * from which the run starts, or NULL. */
bool followed_state_resume(struct context *context, struct job_note *note, const json_t *header,
                           struct error *error);

#endif
