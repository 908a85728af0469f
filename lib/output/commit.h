/* All of a run's outputs, and the order in which they appear. Everything is prepared before
 * anything is published, and what a rerun reads is published last. */
#ifndef ETIDE_OUTPUT_COMMIT_H
#define ETIDE_OUTPUT_COMMIT_H

#include "io/storage.h"
#include "output/file_sink.h"

/* In the order of publication. */
enum output_role {
    ROLE_DEAD_LETTERS,
    ROLE_REPORT,
    ROLE_MAIN,
    ROLE_STATE
};

enum outcome {
    OUTCOME_DONE,
    OUTCOME_CHECK_FAILED, /* Publishes reports and dead letters. */
    OUTCOME_INTERRUPTED,  /* Publishes dead letters, if there are any. */
    OUTCOME_FAILED,       /* Publishes nothing. */
};

/* Zero it to begin. It owns all that is added. */
struct commit {
    struct commit_item *items;
    size_t count, capacity;
    /* This run continues a stream, so it sets an earlier run's dead letters aside as FILE.1. */
    bool keeps_dead_letters;

    /* Each file is one batch's own, so an earlier one is of an earlier try, and is never kept. */
    bool has_files_of_batch;
};

void commit_add(struct commit *commit, struct staged *staged, enum output_role role);

/* Opens `path` for a copy of `draft`. NULL on failure. */
struct sink *commit_add_sink(struct commit *commit, const char *path, enum output_role role,
                             const struct file_sink *draft, struct error *error);

/* Opens `path` for what the returned buffer holds at the end. NULL on failure. */
struct buffer *commit_add_report(struct commit *commit, const char *path, struct error *error);

/* Whether dead letters or a report would replace this file or object. */
bool commit_replaces_with_side_file(const struct commit *commit, const struct storage_status *file);

/* Whether there is a main output, and neither it nor any other goes to stdout. */
bool commit_avoids_stdout(const struct commit *commit);

/* Whether its one output is rows on stdout. */
bool commit_has_only_stdout(const struct commit *commit);

/* The name of a main output that has no rows, and would replace a file that has; or NULL. */
const char *commit_erases_rows(const struct commit *commit);

/* The rows written to all main outputs. */
uint64_t commit_main_rows(const struct commit *commit);

/* Leaves the file that `sink` would have replaced as it is. */
void commit_withdraw(struct commit *commit, const struct sink *sink);

/* See file_sink_catch_up. */
bool commit_catch_up(struct commit *commit, struct error *error);

/* After the last row: see file_sink_settle. */
bool commit_settle(struct commit *commit, struct error *error);

/* Flushes the sinks that others can read already. */
bool commit_flush(struct commit *commit, struct error *error);

/* Whether some dead letters have been written to a file that is not published yet. */
bool commit_hides_dead_letters(const struct commit *commit);

/* Publishes such files before the run has ended. Later dead letters are appended to them. */
bool commit_show_dead_letters(struct commit *commit, struct error *error);

/* After a signal, no output but the dead letters is to be waited for. See io/process/interrupt.h.
 */
void commit_allow_interrupt(const struct commit *commit);

/* Prepares and publishes the outputs that `outcome` allows. After a run that was interrupted or
 * has failed, it saves what it can and returns true. */
bool commit_finish(struct commit *commit, enum outcome outcome, struct error *error);

/* Publishes the dead letters alone, after the run or commit_finish has failed. */
void commit_save_dead_letters(struct commit *commit);

void commit_release(struct commit *commit);

#endif
