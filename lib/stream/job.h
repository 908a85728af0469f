/* One run of one operator: its inputs, outputs, counts and commit.
 *
 * job_init; then the operator opens, asking the job for columns, sinks and counters; then job_run;
 * then the operator closes; then job_release, which is needed even if job_init failed. */
#ifndef ETIDE_STREAM_JOB_H
#define ETIDE_STREAM_JOB_H

#include "stream/commit.h"
#include "stream/operator.h"
#include "stream/plan.h"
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
    struct entry *sample; /* The first good record, for the names in it. */
    bool ended, has_content;
};

/* Operators may read `time_style` and `stats`, and use `commit`; the rest is the job's own. */
struct job {
    const struct settings *settings;
    struct reporter *reporter;
    struct time_style time_style; /* Its zone is --tz. */
    struct stats stats;
    struct commit commit;

    struct zone *input_zone;
    struct shape_table shapes;
    struct job_input inputs[JOB_MOST_INPUTS];
    size_t input_count;
    const struct shape *first_shape;
    struct sink *main, *rejects;
    struct buffer *stats_report;
    struct error first_reject;
    bool has_dead_letter_file;
};

bool job_init(struct job *job, const struct settings *settings, struct reporter *reporter,
              struct error *error);
bool job_run(struct job *job, struct stream_operator *consumer, struct error *error);
void job_release(struct job *job);

/* Input 0 is the main one; a join adds its other side. */
bool job_add_input(struct job *job, const struct input_settings *settings, struct error *error);

static inline struct request *job_request(struct job *job, size_t input)
{
    return &job->inputs[input].plan.request;
}

/* Each returns NULL on failure. A dead-letter file's format follows its name, else the input. */
struct sink *job_open_main(struct job *job, struct row_form form, struct error *error);
struct sink *job_open_dead_letters(struct job *job, const char *path, struct row_form form,
                                   struct error *error);

/* `error` says what is wrong with `record`. Sets the record aside under --rejects; otherwise fails,
 * adding its file and line. */
bool job_reject(struct job *job, const struct record *record, struct error *error);

/* Call this when `what` would lose rows because an input had no bytes. Fails without --allow-empty.
 */
bool job_allows_empty(const struct job *job, const char *what, struct error *error);

void job_warn(struct job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
