/* What the tools in efollow's COMMAND note for each other, in its two folders (followed.h).
 * Where a folder is not given, nothing is noted and nothing is found.
 *
 * A subject is a thing that the job writes. A run's notes know it by its real path. The job's notes
 * know it as COMMAND spells it, so that they hold for a job that is moved with its folder, and show
 * one that is started in the wrong folder. */
#ifndef ETIDE_IO_PROCESS_FOLLOWED_NOTES_H
#define ETIDE_IO_PROCESS_FOLLOWED_NOTES_H

#include "io/staged.h"

struct note_subject {
    const char *kind; /* A word, such as "state". */
    const char *path; /* It need not be there yet. */
    const char *part; /* What within that, such as a table's --app; or NULL. */
};

/* Takes the subject for this run of COMMAND. Sets *is_taken if another tool has done so. */
bool run_note_claim(struct note_subject subject, bool *is_taken, struct error *error);

/* All zero for a subject that the job has not met. */
struct job_progress {
    uint64_t written;  /* The last batch that changed it. */
    uint64_t done;     /* The last batch that was run on it, if the tool needs to know. */
    uint64_t identity; /* Whatever tells it from another at the same path. */
};

/* Publishing it saves `next`, durably, if that differs from `found`. */
struct job_note {
    struct staged staged;
    struct job_progress found, next;
    char *path; /* NULL if there are no notes. */
};

/* NULL on failure. Free it through `staged`. */
struct job_note *job_note_open(struct note_subject subject, struct error *error);

/* For efollow: whether the job's notes show that the batch has changed a subject of that kind. */
bool job_notes_have_batch(const char *job_notes, const char *kind, uint64_t batch);

#endif
