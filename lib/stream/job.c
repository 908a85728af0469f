#include "stream/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "io/input.h"
#include "stream/feed.h"
#include "stream/interrupt.h"
#include "stream/lineage.h"
#include "stream/presence.h"

const char *const time_output_names[] = {"iso", "s", "ms", "us", "ns", NULL};

static struct slice reject_names[] = {
    {"file", 4}, {"line", 4}, {"reason", 6}, {"raw", 3}, {"raw_base64", 10}};
static const struct row_edits reject_edits = {.set = {reject_names, COUNT_OF(reject_names)}};

static bool check_settings(const struct settings *settings, struct error *error)
{
    const struct dialect_options *dialect = &settings->dialect;
    bool delimited = dialect->format != FROM_NDJSON && dialect->format != FROM_ACCESS_LOG;
    const char *option = dialect->delimiter      ? "delimiter"
                         : dialect->header.count ? "header"

                         : settings->totals ? "totals"
                                            : NULL;
    if (!delimited && option)
        return error_usage(error, "--%s applies to CSV and TSV, which --from rules out", option);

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
                                                  .decimal = job->settings->dialect.decimal}
                       : job->settings->dialect,
        .encoding = settings->is_carried ? NULL : job->settings->encoding,
        .totals = settings->is_carried ? TOTALS_KEEP : job->settings->totals,
        .sets_aside = job->settings->rejects && !settings->is_carried};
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
    shape_table_release(&job->shapes);
    zone_close(job->input_zone);
    zone_close(job->time_style.zone);
}

bool job_read_time(const struct job *job, const char *option, const char *text, int64_t *time,
                   struct error *error)
{
    struct time_format format = {.zone =
                                     job->time_style.zone ? job->time_style.zone : job->input_zone};
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    return time_parse(&format, NULL, &value, time) <= TIME_UNBOUNDED ||
           error_usage(error, "%s: %s is not a time, such as 2026-01-31T06:00:00Z", option,
                       phrase_quoted(slice_of(text)).text);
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

static struct sink *open_sink(struct job *job, const char *path, enum output_role role,
                              struct file_sink draft, struct error *error)
{
    if (!draft.first_shape)
        draft.first_shape = &job->inputs[0].first_shape;
    draft.reporter = job->reporter;
    draft.decimal = job->settings->dialect.decimal;
    draft.failure = &job->budget.failure;
    draft.write_size = job->write_size;
    job->has_dead_letter_file |= role == ROLE_DEAD_LETTERS;
    struct sink *sink = commit_add_sink(&job->commit, path, role, &draft, error);
    lineage_watch_sink(job, (struct file_sink *)sink, role);
    return sink;
}

struct sink *job_open_main(struct job *job, struct row_form form, struct error *error)
{
    job_request(job, 0)->writes_records |= form.has_record;
    return job->main = job_open_output(job, job->settings->output ? job->settings->output : "-",
                                       ROLE_MAIN, form, error);
}

struct sink *job_open_output(struct job *job, const char *path, enum output_role role,
                             struct row_form form, struct error *error)
{
    const struct settings *settings = job->settings;

    struct text_list known = form.edits->set;
    for (size_t i = 0; !form.has_record && known.count && i < settings->fields.count; i++) {
        struct slice name = settings->fields.items[i];
        if (text_list_find(known, name) >= 0)
            continue;
        error_write(error, ERROR_USAGE, "--fields: the output has no field %s%s",
                    phrase_quoted(name).text, nearest_among(name, known).text);
        return NULL;
    }

    enum output_format format =
        settings->format ? (enum output_format)settings->format : output_format_of_path(path);
    return open_sink(job, path, role,
                     (struct file_sink){.format = format, .pick = settings->fields, .form = form},
                     error);
}

struct sink *job_open_report(struct job *job, const struct row_edits *edits, struct error *error)
{
    const struct settings *settings = job->settings;
    const char *path = settings->output ? settings->output : "-";
    enum output_format format =
        settings->format ? (enum output_format)settings->format : output_format_of_path(path);
    return job->main =
               open_sink(job, path, ROLE_MAIN,
                         (struct file_sink){.format = format, .form = {edits, false}}, error);
}

struct sink *job_open_carried(struct job *job, size_t input, const char *path, struct row_form form,
                              struct error *error)
{
    bool exists = input < job->input_count;
    struct file_sink draft = {.format = exists ? TO_AUTO : output_format_of_path(path),
                              .form = form,
                              .first_shape = &job->inputs[exists ? input : 0].first_shape};
    return open_sink(job, path, ROLE_MAIN, draft, error);
}

struct sink *job_open_dead_letters(struct job *job, const char *path, struct row_form form,
                                   struct error *error)
{
    return open_sink(job, path, ROLE_DEAD_LETTERS,
                     (struct file_sink){.format = output_format_of_path(path), .form = form},
                     error);
}

/* Text that is not UTF-8 cannot be written as it is, so it is shown with escapes. */
static struct value writable(struct slice text, struct buffer *scratch)
{
    if (utf8_valid(text))
        return value_of(VALUE_TEXT, text);
    utf8_add_printable(scratch, text);
    return value_of(VALUE_TEXT, buffer_slice(scratch));
}

bool job_reject(struct job *job, const struct record *record, struct error *error)
{
    size_t lines = slice_count(slice_trim(record_text(record)), '\n') + 1;
    if (lines > 1)
        error_write_prefix(error, "in a record of %s lines: ", phrase_count(lines).text);
    struct error reason = *error;
    record_locate(record, error);
    if (!job->rejects)
        return false;
    if (!job->stats.rejected++) {
        job->first_reject = *error;
        job_warn(job, "%s", error->message);
    }
    struct buffer texts[COUNT_OF(reject_names)] = {{0}};
    buffer_add_integer(&texts[1], (int64_t)record_line(record));
    struct value values[] = {
        writable(slice_of(record->origin->file), &texts[0]),
        value_of(VALUE_NUMBER, buffer_slice(&texts[1])),
        writable(slice_of(reason.message), &texts[2]),
        writable(record_text(record), &texts[3]),
        value_null(),
    };
    if (texts[3].size) {
        base64_encode(&texts[4], record_text(record));
        values[4] = value_of(VALUE_TEXT, buffer_slice(&texts[4]));
    }
    bool written =
        sink_write(job->rejects, &(struct row){.edits = &reject_edits, .values = values}, error);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_release(&texts[i]);
    return written;
}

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
    bool live = false;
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
    if (settings->rejects) {
        enum output_format format = output_format_of_path(settings->rejects);
        struct file_sink draft = {.format = format ? format : TO_NDJSON,
                                  .form = {&reject_edits, false}};
        if (!(job->rejects = open_sink(job, settings->rejects, ROLE_DEAD_LETTERS, draft, error)))
            return false;
    }
    if (settings->stats &&
        !(job->stats_report = commit_add_report(&job->commit, settings->stats, error)))
        return false;
    for (size_t i = 0; i < job->input_count && !job->reads_nothing; i++)
        if (!job->inputs[i].plan.maker && !check_files(job, job->inputs[i].settings, &live, error))
            return false;
    if (settings->input.command || (live && job->has_dead_letter_file))
        interrupt_watch();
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
        error_write_prefix(error, "%s: %s", input->sample->record.origin->file,
                           !empties ? ""
                           : input->settings->is_right
                               ? "--right-where kept nothing (is text in single quotes?): "
                               : "--where kept nothing (is text in single quotes?): ");
        if (present)
            job_warn(job, "%s", error->message);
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

static bool process(struct job *job, struct stream_operator *consumer, struct error *error)
{
    if (!prepare(job, error) || !(job->reads_nothing || feed_run(job, consumer, error)) ||
        !check_some_good(job, error))
        return false;
    for (size_t i = 0; i < job->input_count && !job->reads_part; i++)
        if (!check_presence(job, &job->inputs[i], error))
            return false;
    bool finished = consumer->type->finish(consumer, error);
    if (job->budget.failure.kind)
        return budget_relieve(&job->budget, error);
    /* The operator may have been holding records that it has only now refused. */
    if ((!finished && error->kind != ERROR_CHECK) || !check_some_good(job, error))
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

bool job_run(struct job *job, struct stream_operator *consumer, struct error *error)
{
    bool done = process(job, consumer, error);
    /* Ctrl-C also ends the programs before and after this one, which may be noticed first. */
    if (interrupt_signal())
        done = error_set(error, ERROR_INTERRUPTED, "interrupted");
    enum outcome outcome = done                               ? OUTCOME_DONE
                           : error->kind == ERROR_CHECK       ? OUTCOME_CHECK_FAILED
                           : error->kind == ERROR_INTERRUPTED ? OUTCOME_INTERRUPTED
                                                              : OUTCOME_FAILED;
    if (job->stats_report)
        stats_write(&job->stats,
                    job->rows_stored +
                        (job->main ? job->main->rows : commit_main_rows(&job->commit)),
                    job->stats_report);
    bool committed = commit_finish(&job->commit, outcome, error);
    lineage_finish(job, committed ? outcome : OUTCOME_FAILED);
    return committed && done;
}
