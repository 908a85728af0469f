/* A run in efollow's COMMAND: refusing an operator that would start afresh with each batch, and
 * telling the next tool what it is being given. etide-followed(7) has the rules. */
#include "run/job.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/process/followed.h"
#include "io/process/followed_scope.h"
#include "operator/output/batch_files.h"

#define IF_NOT_THE_BATCH "; if this input is not from the batch, put ETIDE_JOB= before the tool"

static bool has_named_pipe(const struct context *context)
{
    for (size_t i = 0; i < context->description.input_count; i++) {
        struct text_list files = context->inputs[i].settings->files;
        for (size_t j = 0; j < files.count; j++)
            if (scope_is_named_pipe(files.items[j].data))
                return true;
    }
    return false;
}

/* An operator that lists its own files reads all of a table or a model's source. */
static enum scope scope_of_supplied(const struct file_list *files)
{
    for (const struct input_file *file = files->items; file < files->items + files->count; file++)
        if (!file->table && !file->generator && scope_of_file(file->path, false) == SCOPE_BATCH)
            return SCOPE_BATCH;
    return SCOPE_WHOLE;
}

/* The batch may be a list of files, which COMMAND turns into operands. Each look costs a pass over
 * the batch, so of many operands only those at the ends are looked for. */
static bool is_picked_by_batch(const struct input_settings *input)
{
    struct text_list files = input->files;
    if (input->is_right || !files.count)
        return false;
    if (scope_has_xargs() || scope_batch_names(files.items[0].data))
        return true;
    return files.count > 1 && scope_batch_names(files.items[files.count - 1].data);
}

static enum scope scope_of_input(const struct context *context, size_t index)
{
    const struct input_settings *input = context->inputs[index].settings;
    if (context->description.reads_nothing || input->is_carried)
        return SCOPE_WHOLE;
    if (context->description.inputs[index].files)
        return scope_of_supplied(context->description.inputs[index].files);
    if (input->command)
        return scope_of_command(input->command);
    bool may_wait = !has_named_pipe(context);
    enum scope scope = input->files.count ? SCOPE_WHOLE : scope_of_file("-", may_wait);
    for (size_t i = 0; i < input->files.count; i++) {
        enum scope of_file = scope_of_file(input->files.items[i].data, may_wait);
        scope = MAX(scope, of_file);
    }
    return scope == SCOPE_WHOLE && is_picked_by_batch(input) ? SCOPE_UNKNOWN : scope;
}

/* The commands of a shell share stdin, so a second would take every batch for empty. */
static bool check_stdin(const struct context *context, struct error *error)
{
    const struct description *description = &context->description;
    for (size_t i = 0; i < description->input_count && !description->reads_nothing; i++) {
        if (description->inputs[i].files || !input_reads_stdin(context->inputs[i].settings))
            continue;
        if (scope_stdin_is_spent())
            return error_usage(error, "an earlier command has read the batch from stdin; give this "
                                      "one the file \"$ETIDE_INPUT\"");
        if (scope_stdin_is_null())
            return error_usage(error, "stdin is not the batch, as it is not in the background; "
                                      "give this command the file \"$ETIDE_INPUT\"");
    }
    return true;
}

struct scopes {
    enum scope left, right;
    bool has_right;
};

static struct scopes find_scopes(const struct context *context)
{
    struct scopes scopes = {SCOPE_WHOLE, SCOPE_WHOLE, false};
    for (size_t i = 0; i < context->description.input_count; i++) {
        enum scope scope = scope_of_input(context, i);
        if (context->inputs[i].settings->is_right) {
            scopes.right = scope;
            scopes.has_right = true;
        } else {
            scopes.left = MAX(scopes.left, scope);
        }
    }
    return scopes;
}

/* With a state, both sides are streams, and each batch is taken to go on from the last. */
static bool check_with_state(struct scopes scopes, struct error *error)
{
    if (!scopes.has_right || (scopes.left == SCOPE_WHOLE) == (scopes.right == SCOPE_WHOLE))
        return true;
    if (scopes.left == SCOPE_WHOLE)
        return error_usage(error, "the left side is not from efollow's batch, so --state would "
                                  "take it again with each; read the batch there");
    return error_usage(error, "the right side is not from efollow's batch, so --state would take "
                              "it again with each; for a lookup leave out --state and --delay, or "
                              "follow it with efollow -w SOURCE and give -w \"$ETIDE_WITH\" here");
}

/* Another program's right side is taken for a lookup, unless efollow has a second source. */
static bool is_right_of_batch(enum scope right)
{
    const char *with = getenv(FOLLOWED_WITH);
    return right > SCOPE_UNKNOWN || (right == SCOPE_UNKNOWN && with && *with);
}

static bool check_without_state(const struct batch_use *use, struct scopes scopes,
                                struct error *error)
{
    if (is_right_of_batch(scopes.right))
        return error_usage(error,
                           "the right side is only one of efollow's batches, and a record may "
                           "match one of another; add --delay D --state DIR%s",
                           scopes.right == SCOPE_UNKNOWN ? IF_NOT_THE_BATCH : "");
    if (scopes.left == SCOPE_WHOLE || use->needs_no_state)
        return true;
    if (use->needs_no_state_after_tool && scopes.left != SCOPE_BATCH)
        return true;
    return error_usage(error, "under efollow this would start afresh with each batch; %s%s",
                       use->advice ? use->advice
                                   : "append the batches to a table, and run this on the table",
                       scopes.left == SCOPE_UNKNOWN ? IF_NOT_THE_BATCH : "");
}

static enum scope scope_of_output(const struct context *context, enum scope input)
{
    if (context->description.batches.writes_whole_table)
        return SCOPE_WHOLE;
    bool carries_on = context_has_state(context) && !context->description.state.use.only_reads;
    return carries_on ? SCOPE_FROM_BATCH : MIN(input, SCOPE_FROM_BATCH);
}

bool job_follow(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    if (!followed()->job)
        return true;
    if (!check_stdin(context, error))
        return false;
    struct scopes scopes = find_scopes(context);
    bool is_sound = context_has_state(context)
                        ? check_with_state(scopes, error)
                        : check_without_state(&context->description.batches, scopes, error);
    context->reads_batch = scopes.left != SCOPE_WHOLE;
    job->output_scope = scope_of_output(context, scopes.left);
    bool adds_up = context->description.batches.adds_up ||
                   (context_has_state(context) && context->description.event_time.is_wanted);
    if (is_sound && adds_up && !context->reads_batch)
        context_warn(context, "the input is not from efollow's batch, so unless it is new each "
                              "time, every batch adds its records again; the batch is on stdin");
    if (is_sound && scopes.left == SCOPE_BATCH && context->settings->input.filename)
        context_warn(context, "--filename does not give the files of efollow's SOURCE, since a "
                              "batch has only their records");
    /* Only what follows event time has anything that waits. */
    struct description *description = context_describe(context);
    description->state.config.flush =
        followed()->flush && context_has_state(context) && description->event_time.is_wanted;
    return is_sound;
}

bool job_follow_outputs(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    if (!followed()->job)
        return true;
    if (!batch_files_check(context, job->output_scope == SCOPE_WHOLE, error))
        return false;
    const struct file_sink *main = (const struct file_sink *)context->main;
    bool is_stdout = strcmp(context_output_path(context), "-") == 0;
    if (main && !main->output->target)
        scope_note(main->output->descriptor, job->output_scope);
    else if (!main && is_stdout && context->description.reads_nothing)
        scope_note(STDOUT_FILENO, job->output_scope);
    bool grows = context->description.batches.writes_whole_table && context->reads_batch;
    if (grows && main && is_stdout && !main->is_carried)
        context_warn(context, "under efollow this writes the whole table to stdout again with "
                              "every batch; --changes writes only what is new, and -o FILE keeps "
                              "the table in a file");
    return true;
}

/* A file is noted only once it is published, since a discarded one's inode may be used again. */
static void note_file(const struct file_sink *sink, enum scope scope)
{
    if (!sink || !sink->output->visible)
        return;
    if (sink->output->remote)
        scope_note_object(sink->output->name, scope);
    else if (sink->output->target)
        scope_note(sink->output->descriptor, scope);
}

void job_follow_commit(const struct job *job)
{
    if (!followed()->job)
        return;
    note_file((const struct file_sink *)job->context.main, job->output_scope);
    note_file(batch_files_carried(&job->context), SCOPE_WHOLE);
}

static bool add_source_types(struct input_types *types, const char *path, struct error *error)
{
    struct buffer text = {0};
    struct arena arena = {0};
    struct data_type columns;
    bool is_absent = false;
    bool is_read = storage_read_all(path, &text, &is_absent, error);
    if (is_read && text.size) {
        is_read = type_parse_file_children(buffer_slice(&text), &columns, &arena, error);
        if (is_read)
            input_types_add(types, &columns);
        else
            error_write_prefix(error, "%s is damaged, so remove it: ", path);
    }
    buffer_release(&text);
    arena_release(&arena);
    return is_read;
}

bool job_follow_types(struct job *job, size_t index, struct error *error)
{
    const struct file_list *files = &job->files[index];
    if (!followed()->job || !job->context.description.needs_types)
        return true;
    for (const struct input_file *file = files->items; file < files->items + files->count; file++) {
        const char *path = file->table || file->generator ? NULL : scope_columns_of(file->path);
        if (path)
            return add_source_types(&job->input_types[index], path, error);
    }
    return true;
}
