/* One run of one operator, from its options to the commit.
 *
 * job_run opens the operator and loads its state. It freezes the description, and compiles a plan
 * for each input from that. It then feeds every record (run/feed.h) through the sequencer, saves
 * the state, has the operator finish, checks what can only be checked at the end, and commits the
 * outputs. The operator sees only the job's context. */
#ifndef ETIDE_RUN_JOB_H
#define ETIDE_RUN_JOB_H

#include "input/clock_watcher.h"
#include "input/files/list.h"
#include "input/plan.h"
#include "input/typed/input_types.h"
#include "io/process/followed_scope.h"
#include "operator/context.h"
#include "run/early_end.h"
#include "run/review.h"
#include "run/sequencer.h"

struct job {
    struct context context;
    struct stream_operator *consumer;
    struct sequencer sequencer;
    struct state *state; /* NULL without --state. The commit owns it. */
    bool has_saved_start;
    bool assumes_format; /* The main input's `first_shape` is the state's, until a file has one. */
    struct commit commit;
    struct plan plans[MOST_INPUTS];
    struct file_list files[MOST_INPUTS];
    struct input_types input_types[MOST_INPUTS];
    struct json_t *saved_matching; /* From the state, or NULL; see operator/matching.h. */
    struct json_t *saved_columns;  /* Likewise; see run/stored_format.h. */
    struct read_files *read_files;
    struct text_list lacking; /* The columns that some typed file has been said to lack. */
    bool *seen[MOST_INPUTS];  /* For each scanned column, whether any record has had it. */
    bool may_skip_changes;    /* --where ruled out folders, on the guess that no file has `_op`. */
    struct clock_trails trails[MOST_INPUTS];
    struct review review;
    struct early_end early_end;

    struct buffer *stats_report, *timing_report;
    uint64_t *totals_rows;
    bool reads_stream; /* Some input is a pipe or a command, which a rerun may not get again. */
    bool is_live;      /* It has paused, so dead letters are published as they come. */
    enum scope output_scope; /* Under efollow: what the main output holds. */

    struct monitor monitor; /* The one lock of the pipeline's threads and of the shards. */
};

/* The job must not move, and all that it is given is borrowed. Call job_release even if this fails.
 */
bool job_init(struct job *job, const struct settings *settings, struct reporter *reporter,
              struct error *error);

/* `config` is for `open`. An error of kind ERROR_CHECK comes after a whole run. */
bool job_run(struct job *job, operator_opener *open, const void *config, struct error *error);

/* Whether it has a main output, and all its outputs are files. */
bool job_avoids_stdout(const struct job *job);

void job_release(struct job *job);

/* The rest is private to this folder. */

/* In planning.c: all that comes between opening the operator and reading. */
bool job_plan(struct job *job, struct error *error);

/* In input_files.c, once the input's plan has been compiled and the side files opened. */
bool job_list_files(struct job *job, size_t index, struct error *error);

/* Then, for all the inputs together: their types, and how their keys are to be spelled. */
void job_survey_files(struct job *job);

/* In matched_fields.c, in this order. The second is given the form of each field of the key over
 * all the files, which must outlast the plans. The third is for each batch that has entries. */
void job_load_matching(struct job *job);
void job_choose_key_forms(struct job *job, struct key_form *surveyed);
void job_match_file(struct job *job, size_t index, const struct batch *batch);

/* Whether that reads a field of the key as a time. */
bool job_respells_times(const struct job *job);

/* In file_notes.c, for each batch in turn. `is_first` is whether it starts its file. */
void job_note_batch(struct job *job, size_t index, const struct batch *batch, bool is_first);

/* In followed_job.c. They are for once the operator has opened, once the outputs have, and
 * after the commit. None does anything unless the run is in efollow's COMMAND. */
bool job_follow(struct job *job, struct error *error);
bool job_follow_outputs(struct job *job, struct error *error);
void job_follow_commit(const struct job *job);

/* If one of the input's files is the batch, and its source has types, this adds those. */
bool job_follow_types(struct job *job, size_t index, struct error *error);

/* In state_parts.c. job_save_start does something only once, and only for an operator that
 * `saves_start`, when no carried input is left to read. */
bool job_load_state(struct job *job, struct error *error);
bool job_save_start(struct job *job, struct error *error);
bool job_save_state(struct job *job, struct error *error);

/* Also there, for once the inputs have ended: one that had no bytes gets the state's columns. */
void job_assume_columns(struct job *job);

/* In checks.c: what can be judged only once all the input has been read, and once the operator has
 * finished. `has_finished` is false if a check of the operator's own has failed. */
bool job_check_input(struct job *job, struct error *error);
bool job_check_output(struct job *job, bool has_finished, struct error *error);

#endif
