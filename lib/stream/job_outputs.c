/* A job's sinks, among them that of bad records. */
#include "stream/job.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "stream/conceal.h"
#include "stream/lineage_notes.h"

static struct slice reject_names[] = {
    {"file", 4}, {"line", 4}, {"reason", 6}, {"raw", 3}, {"raw_base64", 10}};
static const struct row_edits reject_edits = {.set = {reject_names, COUNT_OF(reject_names)}};

static struct sink *open_sink(struct job *job, const char *path, enum output_role role,
                              struct file_sink draft, struct error *error)
{
    if (!draft.first_shape)
        draft.first_shape = &job->inputs[0].first_shape;
    draft.reporter = job->reporter;
    draft.decimal = job->settings->dialect.decimal;
    draft.comments = job->settings->dialect.comments;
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
    return job->main = job_open_output(job, job_output_path(job), ROLE_MAIN, form, error);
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
    const char *path = job_output_path(job);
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

bool job_open_rejects(struct job *job, struct error *error)
{
    enum output_format format = output_format_of_path(job->settings->rejects);
    struct file_sink draft = {.format = format ? format : TO_NDJSON,
                              .form = {&reject_edits, false}};
    return (job->rejects = open_sink(job, job->settings->rejects, ROLE_DEAD_LETTERS, draft, error));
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
    bool is_hidden = job->lineage && job->lineage->hides_values;
    if (is_hidden) {
        conceal_label(error, record_text(record));
        lineage_conceal(job, error);
    }
    size_t lines = slice_count(slice_trim(record_text(record)), '\n') + 1;
    if (lines > 1)
        error_write_prefix(error, "in a record of %s lines: ", phrase_count(lines).text);
    struct error reason = *error;
    record_locate(record, error);
    if (!job->rejects) {
        if (job->settings->offers_rejects)
            error_write_note(error, "--rejects FILE sets such records aside");
        return false;
    }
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
        writable(is_hidden ? SLICE(CONCEALED) : record_text(record), &texts[3]),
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
