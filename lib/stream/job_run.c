/* A job from start to end: the checks before and after its input, and the commit. */
#include "stream/job.h"

#include <unistd.h>

#include "stream/feed.h"
#include "stream/interrupt.h"
#include "stream/lineage.h"
#include "stream/presence.h"

/* Finds an unreadable file before any work is done, and whether some input could keep us waiting.
 */
static bool check_files(const struct job *job, const struct input_settings *input, bool *live,
                        struct error *error)
{
    if (input->command && input->files.count)
        return error_usage(error, "--exec is the input; give it no files as well");
    *live |= input->command != NULL;
    for (size_t i = 0; !input->command && i < MAX(input->files.count, 1); i++) {
        const char *path = input->files.count ? input->files.items[i].data : "-";
        struct stat status;
        if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status)
                                   : stat(path, &status) || access(path, R_OK))
            return error_system(error, path, "open");
        if (commit_replaces_with_side_file(&job->commit, &status))
            return error_usage(
                error, "%s is an input, and a side file would replace it; give that another name",
                path);
        *live |= !S_ISREG(status.st_mode);
    }
    return true;
}

static bool prepare(struct job *job, struct error *error)
{
    const struct settings *settings = job->settings;
    for (struct job_input *input = job->inputs; input < job->inputs + job->input_count; input++) {
        /* Lineage lists the fields, which is quick only for records whose shapes are known. */
        input->plan.request.writes_records |= input->plan.notes_places = job->lineage;
        if (!plan_compile(&input->plan, input->settings, error))
            return false;
        input->plan.has_sole_file &= !job->reads_part;
        input->seen = memory_zeroed(input->plan.scanned.count, sizeof *input->seen);
    }
    if (settings->totals == TOTALS_DROP)
        job->totals_rows = stats_counter(&job->stats, "totals", COUNTER_REASON);
    if (settings->rejects && !job_open_rejects(job, error))
        return false;
    if (settings->stats &&
        !(job->stats_report = commit_add_report(&job->commit, settings->stats, error)))
        return false;
    for (size_t i = 0; i < job->input_count && !job->reads_nothing; i++)
        if (!job->inputs[i].plan.maker &&
            !check_files(job, job->inputs[i].settings, &job->reads_stream, error))
            return false;
    if (settings->input.command || (job->reads_stream && job->has_dead_letter_file)) {
        commit_allow_interrupt(&job->commit);
        interrupt_watch();
    }
    return true;
}

static bool check_presence(struct job *job, const struct job_input *input, struct error *error)
{
    const struct plan *plan = &input->plan;
    struct field_list sample = {0};
    bool present = true;
    for (size_t i = 0; present && input->sample && i < plan->scanned.count; i++) {
        struct slice name = plan->scanned.items[i];
        if (input->seen[i] || plan->needs[i] == NEED_OPTIONAL ||
            text_list_find(plan->scanned, name) < (int)i)
            continue;
        fields_clear(&sample);
        fields_add_record(&sample, &input->sample->record);
        /* A filter on a field that is nowhere must not pass for an empty result. */
        bool empties = i >= plan->request.count && !input->kept;
        present = presence_judge(name, empties ? NEED_PRESENT : plan->needs[i], &sample, error);
        presence_trace(plan, name, error);
        if (empties)
            error_write_prefix(error, "%s kept nothing (is text in single quotes?): ",
                               text_list_find(plan->request.written, name) >= 0 ? "the filter"
                               : input->settings->is_right                      ? "--right-where"
                                                                                : "--where");
        error_write_prefix(error, "%s: ", input->sample->record.origin->file);
        if (present)
            job_warn(job, "%s", error->message);
        else
            lineage_conceal(job, error);
    }
    fields_release(&sample);
    return present;
}

bool job_allows_empty(const struct job *job, const char *what, struct error *error)
{
    return job->settings->allow_empty || error_data(error,
                                                    "the input is empty, which would erase rows of "
                                                    "%s; if that is meant, add --allow-empty",
                                                    what);
}

static bool check_some_good(const struct job *job, struct error *error)
{
    return !job->stats.rejected || job->reads_part || job->stats.rejected < job->stats.records ||
           error_data(error, "every record was bad, so nothing was written; the first: %.900s",
                      job->first_reject.message);
}

static bool has_empty_input(const struct job *job)
{
    for (size_t i = 0; i < job->input_count; i++)
        if (!job->inputs[i].has_content && !job->inputs[i].settings->is_carried)
            return !job->reads_nothing;
    return false;
}

static void warn_of_idle_cell_options(struct job *job)
{
    const char *option = dialect_delimited_option(&job->settings->dialect);
    bool has_content = false;
    for (const struct job_input *input = job->inputs; input < job->inputs + job->input_count;
         input++) {
        if (input->settings->is_carried)
            continue;
        if (input->has_cells)
            return;
        has_content |= input->has_content;
    }
    if (option && has_content)
        job_warn(job,
                 "--%s has no effect, since it says how delimited input is read and the input is "
                 "JSON; --from csv reads it as delimited, and --to picks the output's format",
                 option);
}

static bool process(struct job *job, struct stream_operator *consumer, struct error *error)
{
    if (!prepare(job, error) || !(job->reads_nothing || feed_run(job, consumer, error)) ||
        !check_some_good(job, error))
        return false;
    for (size_t i = 0; i < job->input_count && !job->reads_part; i++)
        if (!check_presence(job, &job->inputs[i], error))
            return false;
    warn_of_idle_cell_options(job);
    if (!review_conclude(job, error))
        return false;
    bool finished = consumer->type->finish(consumer, error);
    if (job->budget.failure.kind)
        return budget_relieve(&job->budget, error);
    /* The operator may have been holding records that it has only now refused. */
    if ((!finished && error->kind != ERROR_CHECK) || !check_some_good(job, error))
        return false;
    if (!review_conclude(job, error))
        return false;
    const char *erased = finished && has_empty_input(job) ? commit_erases_rows(&job->commit) : NULL;
    if (erased && !job_allows_empty(job, erased, error))
        return false;
    if (job->stats.rejected)
        job_warn(job, "%s of %s records were bad and went to %s",
                 phrase_count(job->stats.rejected).text, phrase_count(job->stats.records).text,
                 job->settings->rejects);
    return finished;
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
    return job->is_live || (job->reads_stream && was_stopped);
}

bool job_run(struct job *job, struct stream_operator *consumer, struct error *error)
{
    bool done = process(job, consumer, error);
    /* Ctrl-C also ends the programs before and after this one, which may be noticed first. */
    if (interrupt_signal()) {
        done = error_set(error, ERROR_INTERRUPTED, "interrupted");
        job->commit.keeps_dead_letters = true;
    }
    enum outcome outcome = done ? OUTCOME_DONE : outcome_of_failure(error);
    if (job->stats_report)
        stats_write(&job->stats,
                    job->rows_stored +
                        (job->main ? job->main->rows : commit_main_rows(&job->commit)),
                    job->stats_report);
    bool committed = commit_finish(&job->commit, outcome, error);
    if ((!committed || outcome == OUTCOME_FAILED) && must_save_dead_letters(job, error)) {
        job->commit.keeps_dead_letters = true;
        commit_save_dead_letters(&job->commit);
    }
    if (!committed && interrupt_signal())
        error_write(error, ERROR_INTERRUPTED, "interrupted");
    lineage_finish(job, committed ? outcome : OUTCOME_FAILED);
    return committed && done;
}
