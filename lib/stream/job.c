/* A job's settings and inputs. Its outputs are in job_outputs.c, and its course in job_run.c. */
#include "stream/job.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/machine.h"
#include "io/input.h"
#include "stream/lineage.h"
#include "value/time_digits.h"

const char *const time_output_names[] = {"iso", "s", "ms", "us", "ns", NULL};

static bool check_settings(const struct settings *settings, struct error *error)
{
    const struct dialect_options *dialect = &settings->dialect;
    bool delimited = dialect->format != FROM_NDJSON && dialect->format != FROM_ACCESS_LOG;
    const char *option = dialect_delimited_option(dialect);
    if (!option && settings->totals)
        option = "totals";
    if (!delimited && option)
        return error_usage(error, "--%s applies to CSV and TSV, which --from rules out", option);
    if (text_list_find(dialect->comments, SLICE("")) >= 0)
        return error_usage(error, "--comment needs the text that starts a comment, as in '#'");
    return !settings->encoding || input_check_encoding(settings->encoding, error);
}

bool job_init(struct job *job, const struct settings *settings, struct reporter *reporter,
              struct error *error)
{
    *job = (struct job){.settings = settings, .reporter = reporter};
    shape_table_init(&job->shapes);
    budget_init(&job->budget, settings->memory ? settings->memory : machine_memory() / 2);
    memory_charge_to(&job->budget.meter);
    if (settings->time_output)
        job->time_style.unit = time_unit_named(time_output_names[settings->time_output - 1]);
    if (settings->zone && !zone_open(settings->zone, &job->time_style.zone, error))
        return error_prefix(error, "--tz: ");
    if (settings->input_zone && !zone_open(settings->input_zone, &job->input_zone, error))
        return error_prefix(error, "--input-tz: ");
    return check_settings(settings, error) &&
           (!settings->lineage || lineage_begin(job, settings->lineage, error)) &&
           job_add_input(job, &settings->input, error);
}

bool job_add_input(struct job *job, const struct input_settings *settings, struct error *error)
{
    struct job_input *input = &job->inputs[job->input_count++];
    input->settings = settings;
    input->merge_column = -1;
    input->plan = (struct plan){
        .settings = job->settings,
        .kernels = kernels_for(machine_instructions()),
        .shapes = &job->shapes,
        .time_format = {.is_right = settings->is_right,
                        .zone = job->input_zone,
                        .needs_zone = job->time_style.zone && !job->input_zone},
        .zone = job->time_style.zone,
        .dialect = settings->is_carried
                       ? (struct dialect_options){.nulls = job->settings->dialect.nulls,
                                                  .decimal = job->settings->dialect.decimal,
                                                  .is_carried = true}
                       : job->settings->dialect,
        .encoding = settings->is_carried ? NULL : job->settings->encoding,
        .totals = settings->is_carried ? TOTALS_KEEP : job->settings->totals,
        .sets_aside = job->settings->rejects && !settings->is_carried};
    review_add_input(job, job->input_count - 1);
    return !settings->time_format ||
           time_format_parse(settings->time_format, &input->plan.time_format, error) ||
           error_prefix(error, "--%stime-format: ", settings->is_right ? "right-" : "");
}

void job_make_input(struct job *job, struct maker *maker)
{
    job->inputs[0].plan.maker = maker;
    job->inputs[0].plan.dialect.format = FROM_NDJSON;
    job->inputs[0].has_content = true;
}

void job_release(struct job *job)
{
    memory_charge_to(NULL);
    lineage_release(job);
    commit_release(&job->commit);
    for (size_t i = 0; i < job->input_count; i++) {
        plan_release(&job->inputs[i].plan);
        memory_free(job->inputs[i].seen);
        memory_free(job->inputs[i].sample);
    }
    spellings_release(&job->spellings);
    shape_table_release(&job->shapes);
    review_release(&job->review);
    zone_close(job->input_zone);
    zone_close(job->time_style.zone);
}

bool job_read_time(const struct job *job, const char *option, const char *text, int64_t *time,
                   struct error *error)
{
    struct time_format format = {.zone =
                                     job->time_style.zone ? job->time_style.zone : job->input_zone};
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    format.doubts = job->inputs[0].plan.time_format.doubts;
    struct digits_reading other = time_digits_reading(slice_of(text));
    if (other.format)
        doubts_raise(format.doubts,
                     "%s: %s was read as an epoch time; if it is %s, write it as in "
                     "2026-01-31T06:00:00Z",
                     option, text, other.what);
    return time_parse(&format, NULL, &value, time) <= TIME_UNBOUNDED ||
           error_usage(error, "%s: %s is not a time, such as 2026-01-31T06:00:00Z", option,
                       phrase_quoted(slice_of(text)).text);
}

static bool may_hold_times(const struct job_input *input)
{
    const struct request *request = &input->plan.request;
    for (size_t i = 0; i < request->count; i++)
        if (request->columns[i].type != COLUMN_VALUE && request->columns[i].type != COLUMN_NUMBER)
            return true;
    return input->settings->conditions.count || input->settings->assignments.count;
}

void job_warn_of_idle_time_options(struct job *job, bool reads_times, bool writes_times)
{
    const struct settings *settings = job->settings;
    for (size_t i = 0; i < job->input_count; i++)
        reads_times |= may_hold_times(&job->inputs[i]);
    const char *option = settings->input.time_format       ? "time-format"
                         : settings->input_zone            ? "input-tz"
                         : settings->zone && !writes_times ? "tz"
                                                           : NULL;
    if (option && !reads_times)
        job_warn(job, "--%s has no effect, since no field is read as a time", option);
    if (settings->time_output && !writes_times)
        job_warn(job, "--time-output has no effect, since no time is computed; those of the input "
                      "keep their spelling");
}

void job_warn(struct job *job, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    job->reporter->warn(job->reporter, message);
}
