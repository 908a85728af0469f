/* From an operator's description to a plan for each input, and the checks before any is read. */
#include "run/job.h"

#include "base/machine.h"
#include "io/process/interrupt.h"
#include "trace/recorder.h"

/* A carried table is read as the tools write it, whatever the options say of other input. */
static struct dialect_options dialect_of(const struct context *context, size_t input)
{
    const struct input_description *description = &context->description.inputs[input];
    struct dialect_options dialect = context->settings->dialect;
    if (context->inputs[input].settings->is_export)
        dialect = (struct dialect_options){.nulls = dialect.nulls,
                                           .decimal = dialect.decimal,
                                           .quote = dialect.quote,
                                           .escape = dialect.escape,
                                           .comments = dialect.comments,
                                           .tolerates_totals = true};
    else if (context->inputs[input].settings->is_carried)
        dialect = (struct dialect_options){
            .nulls = dialect.nulls, .decimal = dialect.decimal, .is_carried = true};
    dialect.is_change_log = description->is_change_log;
    return dialect;
}

/* A carried table is in the order of its keys, so it shows no clock going back. */
static bool plan_inference(struct job *job, size_t index, struct error *error)
{
    const struct context *context = &job->context;
    if (context->settings->ambiguous != AMBIGUOUS_INFER ||
        context->inputs[index].settings->is_carried)
        return true;
    struct clock_trails *trails = &job->trails[index];
    trails->is_by_file = context->description.inputs[index].merge_column >= 0;
    job->plans[index].trails = trails;
    if (trails->is_by_file && context_has_state(context))
        return error_usage(error,
                           "--ambiguous infer cannot tell which file of the last batch each file "
                           "of --interleave goes on from; leave out one of those, or --state");
    return true;
}

/* A change log whose types are needed goes into a table, whose files are Parquet too. */
static bool ends_in_parquet(const struct context *context, size_t input)
{
    const struct description *description = &context->description;
    return context->has_parquet_output ||
           (description->needs_types && description->inputs[input].is_change_log);
}

static bool compile_plan(struct job *job, size_t index, struct error *error)
{
    struct context *context = &job->context;
    const struct settings *settings = context->settings;
    struct input_facts *input = &context->inputs[index];
    bool is_carried = input->settings->is_carried;
    struct plan *plan = &job->plans[index];
    *plan = (struct plan){.settings = settings,
                          .dialect = dialect_of(context, index),
                          .encoding = is_carried ? NULL : settings->encoding,
                          .files = &job->files[index],
                          .has_own_files = context->description.inputs[index].files != NULL,
                          .totals = is_carried && !input->settings->is_export ? TOTALS_KEEP
                                                                              : settings->totals,
                          .sets_aside = settings->rejects && !is_carried,
                          .writes_parquet = ends_in_parquet(context, index),
                          .kernels = kernels_for(machine_instructions()),
                          .shapes = &context->shapes,
                          .request = *context_requested(context, index),
                          .time_format = input->time_format,
                          .zone = context->time_style.zone,
                          .time_unit = context->time_style.unit,
                          .notes_places = context->recorder != NULL};
    /* Lineage lists the fields, which is quick only for records whose shapes are known. */
    plan->request.writes_records |= plan->notes_places;
    input->plan = plan;
    if (!plan_compile(plan, input->settings, error) || !plan_inference(job, index, error))
        return false;
    plan->reads_part = context->description.reads_part;
    context->stats.explodes |= plan->explode.data != NULL;
    job->seen[index] = memory_zeroed(plan->scanned.count, sizeof(bool));
    return true;
}

static bool open_side_files(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    const struct settings *settings = context->settings;
    if (settings->totals == TOTALS_DROP)
        job->totals_rows = stats_counter(&context->stats, "totals", COUNTER_REASON);
    if (settings->rejects && !context_open_rejects(context, error))
        return false;
    if (settings->timing) {
        job->timing_report = commit_add_report(&job->commit, settings->timing, error);
        if (!job->timing_report)
            return false;
    }
    if (settings->stats)
        job->stats_report = commit_add_report(&job->commit, settings->stats, error);
    return !settings->stats || job->stats_report;
}

bool job_plan(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    const struct description *description = &context->description;
    context->is_frozen = true;
    context->budget.is_lenient |= description->limits_itself || description->table.rows;
    recorder_attach(context->recorder, (struct traced_run){.tool = context->settings->tool,
                                                           .inputs = context->inputs,
                                                           .plans = job->plans,
                                                           .input_count = description->input_count,
                                                           .rejects = &context->rejects});
    for (size_t i = 0; i < description->input_count; i++)
        if (!compile_plan(job, i, error))
            return false;
    if (!open_side_files(job, error))
        return false;

    for (size_t i = 0; i < description->input_count && !description->reads_nothing; i++)
        if (!job_list_files(job, i, error))
            return false;
    if (!description->reads_nothing)
        job_survey_files(job);
    struct time_use times = description->times;
    times.reads |= job_respells_times(job);
    context_check_time_options(context, times);
    bool runs_command = context->settings->input.command != NULL;
    for (size_t i = 0; i < description->input_count; i++)
        runs_command |= context->inputs[i].settings->command != NULL;
    /* A pipe may be a stream, however soon it ends, and then no rerun sees its records again. */
    job->commit.keeps_dead_letters |= job->reads_stream;
    if (runs_command || (job->reads_stream && context->has_dead_letter_file)) {
        commit_allow_interrupt(&job->commit);
        interrupt_watch();
    }
    return true;
}
