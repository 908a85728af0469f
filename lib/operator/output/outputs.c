/* A run's outputs, among them that of bad records. */
#include "operator/context.h"

#include "base/text/base64.h"
#include "base/text/utf8.h"
#include "io/process/followed.h"
#include "operator/output/batch_files.h"
#include "output/old_file.h"
#include "trace/conceal.h"
#include "trace/recorder.h"

static struct slice reject_names[] = {
    {"file", 4}, {"line", 4}, {"reason", 6}, {"raw", 3}, {"raw_base64", 10}};
static const struct row_edits reject_edits = {.set = {reject_names, COUNT_OF(reject_names)}};

static struct sink *open_sink(struct context *context, const char *path, enum output_role role,
                              struct file_sink draft, struct error *error)
{
    if (!draft.first_shape)
        draft.first_shape = &context->inputs[0].first_shape;
    draft.reporter = context->reporter;
    draft.decimal = context->settings->dialect.decimal;
    draft.comments = context->settings->dialect.comments;
    /* Dead letters are copies of the input, so they are right whatever else has been lost. */
    draft.failure = role == ROLE_DEAD_LETTERS ? NULL : &context->workspace.failure;
    draft.is_one_batch = followed()->job != NULL;
    draft.write_size = context->write_size;
    context->has_dead_letter_file |= role == ROLE_DEAD_LETTERS;
    if (role == ROLE_DEAD_LETTERS && draft.format == TO_PARQUET) {
        error_write(error, ERROR_USAGE,
                    "%s: records that are set aside must be kept as they came, and may be appended "
                    "to, so they cannot be Parquet; give that file the ending .ndjson or .csv",
                    path);
        return NULL;
    }
    if (!context_prepare_gathering(context, path, &draft, error))
        return NULL;
    struct sink *sink = commit_add_sink(context->commit, path, role, &draft, error);
    trace_watch_sink(context->recorder, (struct file_sink *)sink, role);
    if (sink && !batch_files_see_sink(context, path, (struct file_sink *)sink, role, error))
        return NULL;
    return sink;
}

struct sink *context_open_main(struct context *context, struct row_form form, struct error *error)
{
    if (form.has_record)
        context_request(context, 0)->writes_records = true;
    return context->main =
               context_open_output(context, context_output_path(context), ROLE_MAIN, form, error);
}

struct sink *context_open_output(struct context *context, const char *path, enum output_role role,
                                 struct row_form form, struct error *error)
{
    const struct settings *settings = context->settings;

    struct text_list known = form.edits->set;
    for (size_t i = 0; !form.has_record && known.count && i < settings->fields.count; i++) {
        struct slice name = settings->fields.items[i];
        if (text_list_find(known, name) >= 0)
            continue;
        error_write(error, ERROR_USAGE, "--fields: the output has no field %s%s",
                    phrase_quoted(name).text, nearest_among(name, known).text);
        return NULL;
    }

    enum output_format format = output_format_asked_for(settings->format, path);
    return open_sink(context, path, role,
                     (struct file_sink){.format = format, .pick = settings->fields, .form = form},
                     error);
}

struct sink *context_open_report(struct context *context, const struct row_edits *edits,
                                 struct error *error)
{
    const struct settings *settings = context->settings;
    const char *path = context_output_path(context);
    enum output_format format = output_format_asked_for(settings->format, path);
    return context->main =
               open_sink(context, path, ROLE_MAIN,
                         (struct file_sink){.format = format, .form = {edits, false}}, error);
}

struct sink *context_open_carried(struct context *context, size_t input, const char *path,
                                  struct row_form form, struct error *error)
{
    bool exists = input < context->description.input_count;
    enum output_format format = output_format_of_path(path);
    if (exists && format != TO_PARQUET)
        format = old_file_is_parquet(path) ? TO_PARQUET : TO_AUTO;
    struct file_sink draft = {.format = format,
                              .is_carried = true,
                              .form = form,
                              .first_shape = &context->inputs[exists ? input : 0].first_shape};
    return open_sink(context, path, ROLE_MAIN, draft, error);
}

struct sink *context_open_dead_letters(struct context *context, const char *path,
                                       struct row_form form, struct error *error)
{
    if (!batch_files_name(context, &path, ".ndjson", error))
        return NULL;
    return open_sink(context, path, ROLE_DEAD_LETTERS,
                     (struct file_sink){.format = output_format_of_path(path), .form = form},
                     error);
}

struct buffer *context_open_document(struct context *context, const char *path, struct error *error)
{
    const struct settings *settings = context->settings;
    bool is_main = path == settings->output || (!settings->output && strcmp(path, "-") == 0);
    if (is_main && (settings->format == TO_PARQUET || settings->partition_by.count)) {
        error_write(error, ERROR_USAGE, "%s applies to rows, and this writes none",
                    settings->partition_by.count ? "--partition-by" : "--to parquet");
        return NULL;
    }
    bool is_plot = path == context->description.event_time.config.plot;
    if (!batch_files_name(context, &path, is_plot ? ".svg" : ".json", error))
        return NULL;
    return commit_add_report(context->commit, path, error);
}

void context_add_output(struct context *context, struct staged *output, enum output_role role)
{
    commit_add(context->commit, output, role);
}

void context_withdraw_output(struct context *context, const struct sink *sink)
{
    commit_withdraw(context->commit, sink);
}

bool context_show_dead_letters(struct context *context, struct error *error)
{
    return commit_show_dead_letters(context->commit, error);
}

bool context_keeps_dead_letters(const struct context *context)
{
    return context->commit->keeps_dead_letters;
}

void context_continue_dead_letters(struct context *context)
{
    context->commit->keeps_dead_letters = true;
}

const char *context_erased_output(const struct context *context)
{
    return commit_erases_rows(context->commit);
}

bool context_replaces_file(const struct context *context, const char *path)
{
    struct storage_status file;
    storage_identify(path, &file, &(struct error){0});
    return commit_replaces_with_side_file(context->commit, &file);
}

bool context_open_rejects(struct context *context, struct error *error)
{
    enum output_format format = output_format_of_path(context->settings->rejects);
    struct file_sink draft = {.format = format ? format : TO_NDJSON,
                              .form = {&reject_edits, false}};
    return (context->rejects =
                open_sink(context, context->settings->rejects, ROLE_DEAD_LETTERS, draft, error));
}

/* Text that is not UTF-8 cannot be written as it is, so it is shown with escapes. */
static struct value writable(struct slice text, struct buffer *scratch)
{
    if (utf8_valid(text))
        return value_of(VALUE_TEXT, text);
    utf8_add_printable(scratch, text);
    return value_of(VALUE_TEXT, buffer_slice(scratch));
}

bool context_reject(struct context *context, const struct record *record, struct error *error)
{
    if (context->whole)
        return shard_context_reject(context, record, error);
    if (!context_catch_up(context, error))
        return false;
    return context_set_aside(context, record, &context->stats.rejected, error);
}

bool context_set_aside(struct context *context, const struct record *record, uint64_t *count,
                       struct error *error)
{
    bool is_hidden = trace_hides_values(context->recorder);
    if (is_hidden) {
        conceal_label(error, record_text(record));
        trace_conceal(context->recorder, error);
    }
    size_t lines = slice_count(slice_trim(record_text(record)), '\n') + 1;
    if (lines > 1)
        error_write_prefix(error, "in a record of %s lines: ", phrase_count(lines).text);
    struct error reason = *error;
    record_locate(record, error);
    if (!context->rejects) {
        if (context->settings->offers_rejects)
            error_write_note(error, "--rejects FILE sets such records aside");
        return false;
    }
    if (!(*count)++) {
        context->first_reject = *error;
        context_warn(context, "%s", error->message);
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
    bool written = sink_write(context->rejects,
                              &(struct row){.edits = &reject_edits, .values = values}, error);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_release(&texts[i]);
    return written;
}
