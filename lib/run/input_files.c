/* Each input's list of files: finding them, checking them, and leaving out those that --where rules
 * out. All this comes before any is read. */
#include "run/job.h"

#include <unistd.h>

#include "base/machine.h"
#include "base/text/utf8.h"
#include "input/files/expand.h"
#include "input/pruner.h"
#include "input/typed/survey.h"
#include "io/local_storage.h"
#include "operator/matching.h"
#include "trace/recorder.h"

/* A remote file keeps its thread waiting, so more threads than cores are of use. */
enum {
    REMOTE_THREADS = 8
};

static bool find_files(struct job *job, size_t index, struct error *error)
{
    static struct slice standard_input = {"-", 1};
    struct context *context = &job->context;
    const struct input_settings *input = context->inputs[index].settings;
    const struct file_list *supplied = context->description.inputs[index].files;
    struct file_list *list = &job->files[index];
    if (supplied) {
        for (size_t i = 0; i < supplied->count; i++)
            file_list_borrow(list, &supplied->items[i]);
        list->dataset_count = supplied->dataset_count;
        list->style = supplied->style;
        return true;
    }
    if (input->command && input->files.count)
        return error_usage(error, "--exec is the input; give it no files as well");
    if (input->command) {
        file_list_add(list, SLICE("-"))->command = input->command;
        return true;
    }
    struct text_list names =
        input->files.count ? input->files : (struct text_list){&standard_input, 1};
    return file_list_expand(list, names, SLICE(""), context->reporter, error);
}

/* The main output, if it is a file that is there already. */
static struct storage_status find_output(const struct context *context)
{
    const char *path = context_output_path(context);
    struct storage_status status;
    if (strcmp(path, "-") == 0)
        local_stat_descriptor(STDOUT_FILENO, &status);
    else
        storage_identify(path, &status, &(struct error){0});
    return status;
}

/* A file that is named may be rewritten in place. But one that is only found would be a last run's
 * output, and its rows would be counted twice; or this one's, and never end. */
static bool check_is_no_output(const struct job *job, const struct file_list *list,
                               struct error *error)
{
    struct storage_status output = {0};
    bool is_known = false;
    for (const struct input_file *file = list->items; file < list->items + list->count; file++) {
        if (!file->was_found || file->table)
            continue;
        if (!is_known)
            output = find_output(&job->context);
        is_known = true;
        if (output.kind == STORAGE_FILE && storage_have_same_identity(&output, &file->status))
            return error_usage(
                error, "%s is the output, and is also among the input's files; write it elsewhere",
                file->path);
    }
    return true;
}

/* Finds an unreadable file before any work is done, and whether some input could keep us waiting.
 */
static bool check_file(struct job *job, const struct input_file *file, struct error *error)
{
    job->reads_stream |= file->command != NULL;
    if (file->command || file->table)
        return true;
    bool is_remote = storage_is_remote(file->path);
    struct storage_status status = file->status;
    if (!is_remote && !local_check_readable(file->path, &status, error))
        return false;
    if (commit_replaces_with_side_file(&job->commit, &status))
        return error_usage(
            error, "%s is an input, and a side file would replace it; give that another name",
            file->path);
    job->reads_stream |= !is_remote && status.kind != STORAGE_FILE;
    return true;
}

static bool add_file_names(struct file_list *list, const char *field, struct error *error)
{
    if (!*field)
        return error_usage(error, "--filename needs the name of a field");
    struct buffer name = {0};
    for (struct input_file *file = list->items; file < list->items + list->count; file++) {
        name.size = 0;
        utf8_add_printable(&name, slice_of(file->path));
        struct slice text =
            utf8_valid(slice_of(file->path)) ? slice_of(file->path) : buffer_slice(&name);
        bool has_none = strcmp(file->path, "-") == 0;
        file_list_set_constant(list, file, slice_of(field),
                               has_none ? value_null() : value_of(VALUE_TEXT, text));
    }
    buffer_release(&name);
    return true;
}

/* An update or a delete counts whichever folder it is in, so none may be ruled out if the files are
 * changes. One file is asked: the last that will be read anyway, or else the very last. A table's
 * columns are known to the pruner. */
static bool must_read_all(struct job *job, size_t index, struct pruner *pruner)
{
    const struct plan *plan = &job->plans[index];
    const struct file_list *list = &job->files[index];
    const struct input_file *kept = NULL, *skipped = NULL;
    for (size_t i = 0; plan->request.keeps_changes && i < list->count; i++) {
        const struct input_file *file = &list->items[i];
        if (file->table)
            continue;
        if (pruner_keeps_file(pruner, file))
            kept = file;
        else
            skipped = file;
    }
    if (!skipped)
        return false;
    struct slice op = plan->scanned.items[plan->request.op_column];
    bool are_changes = file_seems_to_have(plan, kept ? kept : skipped, op);
    job->may_skip_changes = !are_changes;
    return are_changes;
}

static void prune(struct job *job, size_t index)
{
    struct file_list *list = &job->files[index];
    struct pruner pruner;
    pruner_init(&pruner, &job->plans[index], &job->context.doubts);
    bool reads_all = must_read_all(job, index, &pruner);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (reads_all || pruner_keeps_file(&pruner, &list->items[i]))
            list->items[kept++] = list->items[i];
        else if (list->items[i].data_file)
            data_file_release(list->items[i].data_file);
    }
    /* A filter that keeps nothing is no empty input. Its types are those of the last file. */
    if (!kept && list->count) {
        struct file_list last = {.items = &list->items[list->count - 1], .count = 1};
        job->context.inputs[index].has_content = true;
        if (job->context.description.needs_types)
            files_survey(&job->plans[index], &last, &job->input_types[index], NULL);
    }
    list->count = kept;
    pruner_release(&pruner);
}

static size_t threads_for(const struct settings *settings, const struct file_list *list)
{
    if (settings->jobs)
        return settings->jobs;
    for (size_t i = 0; i < list->count; i++)
        if (storage_is_remote(list->items[i].path))
            return MAX(machine_cores(), REMOTE_THREADS);
    return machine_cores();
}

bool job_list_files(struct job *job, size_t index, struct error *error)
{
    struct context *context = &job->context;
    struct input_facts *input = &context->inputs[index];
    struct file_list *list = &job->files[index];
    struct plan *plan = &job->plans[index];
    if (!find_files(job, index, error))
        return false;
    if (input->settings->filename) {
        if (!add_file_names(list, input->settings->filename, error))
            return false;
        trace_generated(context->recorder, slice_of(input->settings->filename));
    }
    if (!context_check_found_files(context, index, list, error))
        return false;
    plan->has_sole_file =
        list->dataset_count <= 1 && !plan->reads_part && !(context->reads_batch && index == 0);
    plan->threads = threads_for(context->settings, list);
    prune(job, index);
    if (!check_is_no_output(job, list, error))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (!check_file(job, &list->items[i], error))
            return false;
    return job_follow_types(job, index, error);
}

void job_survey_files(struct job *job)
{
    struct context *context = &job->context;
    const struct description *description = &context->description;
    size_t keys = job->plans[0].request.key_count, files = 0;
    for (size_t i = 0; i < description->input_count; i++)
        files += job->files[i].count;
    job_load_matching(job);
    struct key_form *key_forms = NULL;
    if (keys && (files > 1 || matching_has_types(context->matching)))
        key_forms = arena_zeroed(&context->arena, keys * sizeof *key_forms);
    for (size_t i = 0; i < description->input_count; i++) {
        struct input_types *types = description->needs_types ? &job->input_types[i] : NULL;
        struct key_form *forms = job->plans[i].request.key_count == keys ? key_forms : NULL;
        if (types || forms)
            files_survey(&job->plans[i], &job->files[i], types, forms);
        if (types)
            context->inputs[i].columns = input_types_result(types);
    }
    if (key_forms)
        job_choose_key_forms(job, key_forms);
}
