/* One run of one operator: its inputs, outputs, counts and commit.
 *
 * job_init; then the operator opens, asking the job for columns, sinks and counters; then job_run;
 * then the operator closes; then job_release, which is needed even if job_init failed. */
#ifndef ETIDE_STREAM_JOB_H
#define ETIDE_STREAM_JOB_H

#include "stream/budget.h"
#include "stream/commit.h"
#include "stream/operator.h"
#include "stream/plan.h"
#include "stream/review.h"
#include "stream/spellings.h"
#include "stream/stats.h"
#include "value/time_write.h"

enum {
    JOB_MOST_INPUTS = 2
};

struct job_input {
    const struct input_settings *settings;
    struct plan plan;
    int merge_column; /* Unless -1, the files are read side by side in the order of this time. */
    bool *seen;       /* For each scanned column, whether any record has had it. */
    struct entry *sample;             /* The first good record, for the names in it. */
    const struct shape *first_shape;  /* Of its first file that is not empty. */
    uint64_t records, filtered, kept; /* So far; what is neither was bad. */
    bool ended, has_content;
    bool has_cells; /* Some file was delimited. */
};

/* Operators may use the first group of fields, and look at `inputs`. */
struct job {
    const struct settings *settings;
    struct reporter *reporter;
    struct time_style time_style; /* Its zone is --tz. */
    struct stats stats;
    struct commit commit;
    struct budget budget;
    uint64_t rows_stored; /* By the operator itself, and not through a sink. */
    bool reads_part;      /* Only what is new of an input, which says nothing of the rest. */
    bool reads_nothing;   /* The operator only reports. */
    size_t write_size;    /* If set: the most that files opened from now on hold before writing. */

    struct lineage *lineage; /* NULL unless it is wanted. */
    struct zone *input_zone;
    struct review review;
    struct shape_table shapes;
    struct job_input inputs[JOB_MOST_INPUTS];
    size_t input_count;
    struct key_spellings spellings;

    struct sink *main, *rejects; /* Each is a file_sink, or NULL. */
    struct buffer *stats_report;
    uint64_t *totals_rows;
    struct error first_reject;
    bool has_dead_letter_file;
    bool reads_stream; /* Some input is a pipe or a command, which a rerun may not get again. */
    bool is_live;      /* It has paused, so dead letters are published as they come. */
};

bool job_init(struct job *job, const struct settings *settings, struct reporter *reporter,
              struct error *error);
bool job_run(struct job *job, struct stream_operator *consumer, struct error *error);
void job_release(struct job *job);

/* Input 0 is the main one; a join adds its other side. */
bool job_add_input(struct job *job, const struct input_settings *settings, struct error *error);

/* The main input is what `maker` makes, on any one thread at a time, once the plan is compiled. */
void job_make_input(struct job *job, struct maker *maker);

static inline struct request *job_request(struct job *job, size_t input)
{
    return &job->inputs[input].plan.request;
}

static inline const char *job_output_path(const struct job *job)
{
    return job->settings->output ? job->settings->output : "-";
}

/* Each returns NULL on failure. A dead-letter file's format follows its name, else the input. */
struct sink *job_open_main(struct job *job, struct row_form form, struct error *error);
struct sink *job_open_dead_letters(struct job *job, const char *path, struct row_form form,
                                   struct error *error);

/* One of several main outputs, or a report in rows: it too follows --to and --fields. */
struct sink *job_open_output(struct job *job, const char *path, enum output_role role,
                             struct row_form form, struct error *error);

/* A main output that tells of the rows instead of holding them, so that --fields is not for it. */
struct sink *job_open_report(struct job *job, const struct row_edits *edits, struct error *error);

/* The new version of a carried table. It keeps the format of `input`, if there is that input. */
struct sink *job_open_carried(struct job *job, size_t input, const char *path, struct row_form form,
                              struct error *error);

/* The job itself does this, for --rejects. */
bool job_open_rejects(struct job *job, struct error *error);

/* `error` says what is wrong with `record`. Sets the record aside under --rejects; otherwise fails,
 * adding its file and line, and the advice to use that option. */
bool job_reject(struct job *job, const struct record *record, struct error *error);

static inline bool job_refuse(struct job *job, const struct entry *entry, bool fatal,
                              struct error *error)
{
    return fatal ? record_locate(&entry->record, error) : job_reject(job, &entry->record, error);
}

/* Call this when `what` would lose rows because an input had no bytes. Fails without --allow-empty.
 */
bool job_allows_empty(const struct job *job, const char *what, struct error *error);

/* A time that an option gives. Without a zone of its own it is in --tz, or else in --input-tz. */
bool job_read_time(const struct job *job, const char *option, const char *text, int64_t *time,
                   struct error *error);

/* For an operator that has made its requests, and says whether it reads times in other ways too and
 * whether it computes any. These only warn, since a script may give them to every stage alike. */
void job_warn_of_idle_time_options(struct job *job, bool reads_times, bool writes_times);

void job_warn(struct job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
