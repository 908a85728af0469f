/* What can be judged only at the end: fields that no record had, options that never applied, and
 * input that would leave nothing of an earlier output. */
#include "run/job.h"

#include "input/field_check.h"
#include "io/process/followed.h"
#include "operator/output/batch_files.h"
#include "trace/recorder.h"

static const char *name_of_filter(const struct input_facts *input, struct slice field)
{
    if (text_list_find(input->plan->request.written, field) >= 0)
        return "the filter";
    return input->settings->is_right ? "--right-where" : "--where";
}

static bool check_fields(struct job *job, size_t index, struct error *error)
{
    struct context *context = &job->context;
    const struct input_facts *input = &context->inputs[index];
    const struct plan *plan = input->plan;
    struct field_list sample = {0};
    bool present = true;
    /* The field of --unwrap is the last, and is checked first, since the others are inside it. */
    size_t count = plan->scanned.count, first = plan->unwrap_edits.drop.count ? count - 1 : 0;
    for (size_t step = 0; present && input->sample && step < count; step++) {
        size_t i = (first + step) % count;
        struct slice name = plan->scanned.items[i];
        if (job->seen[index][i] || plan->needs[i] == NEED_OPTIONAL ||
            text_list_find(plan->scanned, name) < (int)i)
            continue;
        fields_clear(&sample);
        fields_add_record(&sample, &input->sample->record);
        /* A filter on a field that is nowhere must not pass for an empty result. */
        bool is_variable =
            i >= plan->request.count && i < plan->request.count + plan->record_variable_count;
        bool empties = is_variable && !input->kept;
        present =
            field_check_judge(plan, name, empties ? NEED_PRESENT : plan->needs[i], &sample, error);
        present |= job->early_end.cause != NOT_EARLY; /* A later record may have had it. */
        field_check_trace(plan, name, error);
        field_check_advise(plan, name, error);
        if (empties)
            error_write_prefix(error, "%s kept nothing (is text in single quotes?): ",
                               name_of_filter(input, name));
        error_write_prefix(error, "%s: ", input->sample->record.origin->file);
        if (present)
            context_warn(context, "%s", error->message);
        else if (context_refuse_input(context, error))
            present = true;
        else
            trace_conceal(context->recorder, error);
    }
    fields_release(&sample);
    return present;
}

/* Fails if every record was bad. Records that an earlier batch left in the state are no evidence of
 * that, so at least one of this batch's own must have been bad. */
static bool check_some_good(const struct context *context, struct error *error)
{
    const struct stats *stats = &context->stats;
    if (stats->rejected <= stats->resumed || stats->rejected < stats->records ||
        context->description.reads_part)
        return true;
    return error_data(error, "every record was bad%s; the first: %.900s",
                      followed()->job ? " in this batch" : ", so nothing was written",
                      context->first_reject.message);
}

static bool has_empty_input(const struct context *context)
{
    for (size_t i = 0; i < context->description.input_count; i++)
        if (!context->inputs[i].has_content && !context->inputs[i].settings->is_carried)
            return !context->description.reads_nothing;
    return false;
}

static void warn_of_idle_cell_options(struct context *context)
{
    const char *option = dialect_delimited_option(&context->settings->dialect);
    bool has_content = false;
    for (const struct input_facts *input = context->inputs;
         input < context->inputs + context->description.input_count; input++) {
        if (input->settings->is_carried && !input->settings->is_export)
            continue;
        if (input->has_cells)
            return;
        has_content |= input->has_content;
    }
    if (option && has_content)
        context_warn(
            context,
            "--%s has no effect, since it says how delimited input is read and the input is "
            "JSON; --from csv reads it as delimited, and --to picks the output's format",
            option);
}

static void warn_of_skipped_changes(struct job *job)
{
    if (job->may_skip_changes && job->seen[0][job->plans[0].request.op_column])
        context_warn(&job->context,
                     "some records have _op, but --where left out whole folders, so any updates "
                     "and deletes in those are missing; to read them all, give --where to a second "
                     "eselect, or to filter changes like other records, add --ignore-op");
}

bool job_check_input(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    const struct description *description = &context->description;
    if (!followed()->job && !check_some_good(context, error))
        return false;
    for (size_t i = 0; i < description->input_count && !description->reads_part; i++)
        if (!check_fields(job, i, error))
            return false;
    warn_of_idle_cell_options(context);
    warn_of_skipped_changes(job);
    bool ends_stream = !context_has_state(context) || description->state.config.flush;
    for (size_t i = 0; ends_stream && i < description->input_count; i++)
        clock_trails_end(&job->trails[i], &context->doubts);
    return review_conclude(&job->review, error);
}

bool job_check_output(struct job *job, bool has_finished, struct error *error)
{
    struct context *context = &job->context;
    /* The operator may have been holding records that it has only now refused. */
    if (!check_some_good(context, error) && !context_refuse_input(context, error))
        return false;
    if (!review_conclude(&job->review, error))
        return false;
    /* It may also have opened outputs since it started. */
    if (!batch_files_check(context, job->output_scope == SCOPE_WHOLE, error))
        return false;
    const char *erased =
        has_finished && has_empty_input(context) ? commit_erases_rows(&job->commit) : NULL;
    if (erased && !context_allows_empty(context, erased, error))
        return false;
    if (context->stats.rejected)
        context_warn(context, "%s of %s records were bad and went to %s",
                     phrase_count(context->stats.rejected).text,
                     phrase_count(context->stats.records).text, context->settings->rejects);
    return true;
}
