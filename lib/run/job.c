#include "run/job.h"

#include "base/timing.h"
#include "io/process/followed.h"
#include "io/process/interrupt.h"
#include "run/feed.h"
#include "run/read_files.h"
#include "trace/recorder.h"

bool job_init(struct job *job, const struct settings *settings, struct reporter *reporter,
              struct error *error)
{
    *job = (struct job){.commit.has_files_of_batch = followed()->job != NULL,
                        .monitor = MONITOR_INITIALIZER};
    review_init(&job->review, &job->context);
    return context_init(&job->context, settings, reporter, &job->commit, error);
}

void job_release(struct job *job)
{
    if (job->consumer && job->consumer->type->close)
        job->consumer->type->close(job->consumer);
    sequencer_release(&job->sequencer);
    memory_charge_to(NULL);
    recorder_close(job->context.recorder);
    commit_release(&job->commit);
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        plan_release(&job->plans[i]);
        file_list_release(&job->files[i]);
        input_types_release(&job->input_types[i]);
        memory_free(job->seen[i]);
        clock_trails_release(&job->trails[i]);
    }
    json_decref(job->saved_matching);
    json_decref(job->saved_columns);
    read_files_close(job->read_files);
    review_release(&job->review);
    context_release(&job->context);
}

bool job_avoids_stdout(const struct job *job)
{
    return commit_avoids_stdout(&job->commit);
}

static bool start(struct job *job, struct error *error)
{
    struct stream_operator *consumer = job->consumer;
    sequencer_init(&job->sequencer, &job->context, consumer);
    if (!job_follow(job, error) || !job_load_state(job, error))
        return false;
    if (consumer->type->start && !consumer->type->start(consumer, error))
        return false;
    if (!context_check_outputs(&job->context, error))
        return false;
    sequencer_start(&job->sequencer, &job->monitor);
    return job_save_start(job, error);
}

static bool check_losses(struct job *job, struct error *error)
{
    struct stream_operator *consumer = job->consumer;
    if (consumer->type->check && !consumer->type->check(consumer, error))
        return false;
    uint64_t records = job->sequencer.records - job->sequencer.earlier_records;
    return context_check_late(&job->context, records, error);
}

/* An error of kind ERROR_CHECK comes only once all has been written. */
static bool finish(struct job *job, struct error *error)
{
    struct stream_operator *consumer = job->consumer;
    if (!sequencer_end(&job->sequencer, error) || !job_save_state(job, error))
        return false;
    if (consumer->type->finish && !consumer->type->finish(consumer, error))
        return false;
    return check_losses(job, error);
}

static bool process(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    if (!job_plan(job, error) || !job_follow_outputs(job, error))
        return false;
    if (!context->description.reads_nothing && !feed_run(job, error))
        return false;
    if (!commit_catch_up(&job->commit, error) || !job_check_input(job, error))
        return false;
    if (job->early_end.cause == EARLY_FOR_READER)
        return check_losses(job, error);
    job_assume_columns(job);
    bool has_finished = finish(job, error);
    if (!workspace_check(&context->workspace, error))
        return false;
    if (!has_finished && error->kind != ERROR_CHECK)
        return false;
    struct error unsettled;
    if (!context_settle_outputs(context, &unsettled)) {
        *error = unsettled;
        return false;
    }
    return job_check_output(job, has_finished, error) && has_finished;
}

static enum outcome outcome_of_failure(const struct error *error)
{
    if (error->kind == ERROR_CHECK)
        return OUTCOME_CHECK_FAILED;
    return error->kind == ERROR_INTERRUPTED ? OUTCOME_INTERRUPTED : OUTCOME_FAILED;
}

/* Whether a run that could not commit has read records that no rerun will see again. */
static bool must_save_dead_letters(const struct job *job, const struct error *error)
{
    bool was_stopped = error->kind == ERROR_CLOSED_PIPE || interrupt_signal();
    return job->is_live || (job->reads_stream && was_stopped && !followed()->job);
}

static void write_stats(struct job *job)
{
    const struct context *context = &job->context;
    uint64_t rows = context->main ? context->main->rows : commit_main_rows(&job->commit);
    stats_write(&context->stats, context->rows_stored + rows, job->stats_report);
}

/* The outputs have been published by now, so a failure here must not pass for theirs. */
static void write_lineage(struct job *job, enum outcome outcome)
{
    struct error error;
    if (!recorder_finish(job->context.recorder, outcome, &error))
        context_warn(&job->context, "%s", error.message);
}

bool job_run(struct job *job, operator_opener *open, const void *config, struct error *error)
{
    job->consumer = open(&job->context, config, error);
    if (!job->consumer || !start(job, error))
        return false;
    bool done = process(job, error);
    shards_release(&job->sequencer.shards); /* A run that has failed may still have them. */
    /* Ctrl-C also ends the programs before and after this one, which may be noticed first. */
    if (interrupt_signal()) {
        done = error_set(error, ERROR_INTERRUPTED, "interrupted");
        job->commit.keeps_dead_letters = true;
    }
    enum outcome outcome = done ? OUTCOME_DONE : outcome_of_failure(error);
    if (job->stats_report)
        write_stats(job);
    if (job->timing_report)
        timing_write(job->timing_report);
    /* efollow runs the batch again, so not even dead letters need saving. */
    bool is_abandoned = followed()->job && outcome == OUTCOME_INTERRUPTED;
    bool committed = commit_finish(&job->commit, is_abandoned ? OUTCOME_FAILED : outcome, error);
    if ((!committed || outcome == OUTCOME_FAILED) && must_save_dead_letters(job, error)) {
        job->commit.keeps_dead_letters = true;
        commit_save_dead_letters(&job->commit);
    }
    if (!committed && interrupt_signal())
        error_write(error, ERROR_INTERRUPTED, "interrupted");
    job_follow_commit(job);
    write_lineage(job, committed ? outcome : OUTCOME_FAILED);
    return committed && done;
}
