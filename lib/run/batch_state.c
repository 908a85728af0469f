#include "run/batch_state.h"

#include "io/process/followed.h"
#include "io/storage.h"
#include "operator/run_lock.h"
#include "run/followed_state.h"
#include "store/state_file.h"
#include "store/state_folder.h"
#include "trace/recorder.h"

enum {
    KEPT_STATES = 5
};

struct batch_state {
    struct staged staged;
    struct workspace *workspace;
    const char *folder;
    struct slice batch;
    struct text_list batches;
    size_t earlier; /* How many of those are before this one. */
    struct state stored;
    json_t *header; /* Of the new file. */
    struct batch_state *start;
    struct arena arena;
};

static struct batch_state *owner_of(struct state *stored)
{
    return (struct batch_state *)((char *)stored - offsetof(struct batch_state, stored));
}

static const char *path_of(struct batch_state *state, struct slice batch)
{
    return state_folder_path(state->folder, batch, &state->arena);
}

static bool prepare(struct staged *staged, struct error *error)
{
    struct batch_state *state = (struct batch_state *)staged;
    struct output *output = state->stored.writer.output;
    if (!output)
        return true;
    return segment_files_prepare(&state->stored.segments, error) &&
           state_writer_finish(&state->stored.writer, error) &&
           output->staged.prepare(&output->staged, error);
}

/* Later states go first, newest first, so that a crash leaves a shorter history but no gap. */
static bool publish(struct staged *staged, struct error *error)
{
    struct batch_state *state = (struct batch_state *)staged;
    if (!state->stored.writer.output)
        return true;
    if (!segment_files_publish(&state->stored.segments, error))
        return false;
    for (size_t i = state->batches.count; i-- > state->earlier;) {
        const char *path = path_of(state, state->batches.items[i]);
        if (!slice_equal(state->batches.items[i], state->batch) && !storage_remove(path, error))
            return false;
    }
    if (!state->stored.writer.output->staged.publish(&state->stored.writer.output->staged, error))
        return false;
    for (size_t i = 0; i + KEPT_STATES <= state->earlier; i++)
        storage_remove(path_of(state, state->batches.items[i]), &(struct error){0});
    if (state->stored.segments.folder)
        segment_files_sweep(state->folder);
    return true;
}

static void close_state(struct staged *staged)
{
    struct batch_state *state = (struct batch_state *)staged;
    if (state->stored.writer.output)
        state->stored.writer.output->staged.close(&state->stored.writer.output->staged);
    state_file_close(&state->stored.previous);
    state_writer_release(&state->stored.writer);
    json_decref(state->header);
    segment_files_release(&state->stored.segments);
    arena_release(&state->arena);
    memory_free(state);
}

static const char *header_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static bool open_saved(struct batch_state *state, size_t index, const char *tool,
                       struct error *error)
{
    state_file_close(&state->stored.previous);
    if (!state_file_open(&state->stored.previous, path_of(state, state->batches.items[index]),
                         error))
        return false;
    const char *owner = header_text(state->stored.previous.header, "tool");
    return strcmp(owner, tool) == 0 ||
           error_data(error, "%s: this is the state of %s; give each tool a --state of its own",
                      state->stored.previous.path, phrase_quoted(slice_of(owner)).text);
}

static json_t *options_of(const struct state_description *description)
{
    json_t *options = json_object();
    for (size_t i = 0; i < description->option_count; i++) {
        const struct state_option *option = &description->options[i];
        if (option->value.size)
            json_object_set_new(options, option->name,
                                json_stringn(option->value.data, option->value.size));
    }
    return options;
}

static struct phrase value_phrase(const char *value)
{
    return *value ? phrase_quoted(slice_of(value)) : (struct phrase){"unset"};
}

/* --max-jump may be added to a state. Taking it away would lose the records that it holds back. */
static bool may_be_added(const char *option)
{
    return strcmp(option, "--max-jump") == 0;
}

static bool check_options(const struct batch_state *state,
                          const struct state_description *description, const json_t *options,
                          struct error *error)
{
    const json_t *saved = json_object_get(state->stored.previous.header, "options");
    for (size_t i = 0; i < description->option_count; i++) {
        const char *name = description->options[i].name;
        const char *then = header_text(saved, name), *now = header_text(options, name);
        if (!*then && may_be_added(name))
            continue;
        if (strcmp(then, now) != 0)
            return error_data(error,
                              "%s: the state was made with %s %s, not %s, and was left as it is; "
                              "use the same, or a new --state",
                              state->stored.previous.path, name, value_phrase(then).text,
                              value_phrase(now).text);
    }
    return true;
}

static bool check_newest(const struct batch_state *state, const struct state_config *config,
                         struct error *error)
{
    struct text_list batches = state->batches;
    struct slice newest = batches.count ? batches.items[batches.count - 1] : SLICE("");
    if (config->rewind || state_folder_compare(newest, state->batch) <= 0)
        return true;
    if (!config->batch)
        return error_data(error,
                          "%s: the state has batches, the newest %s; give this run a --batch too",
                          state->folder, phrase_quoted(newest).text);
    return error_data(error,
                      "%s: batch %s is older than the newest, %s; add --rewind to run it and "
                      "discard the later ones",
                      state->folder, phrase_quoted(state->batch).text, phrase_quoted(newest).text);
}

static bool check_after(const struct batch_state *state, const char *after, struct error *error)
{
    struct slice before = state->earlier ? state->batches.items[state->earlier - 1] : SLICE("");
    int order = state_folder_compare(before, slice_of(after));
    if (order == 0)
        return true;
    return error_data(error, "%s: the batch before this one is %s, not %s; %s", state->folder,
                      before.size ? phrase_quoted(before).text : "none",
                      phrase_quoted(slice_of(after)).text,
                      before.size && order > 0 ? "correct --after" : "run that first");
}

static bool check_sequence(struct batch_state *state, const struct state_config *config,
                           struct error *error)
{
    struct text_list batches = state->batches;
    while (state->earlier < batches.count &&
           state_folder_compare(batches.items[state->earlier], state->batch) < 0)
        state->earlier++;
    return check_newest(state, config, error) &&
           (!config->after || check_after(state, config->after, error));
}

/* With no earlier state a run starts empty, which is right only if there never was one. */
static bool check_first(struct batch_state *state, const char *tool, struct error *error)
{
    if (!open_saved(state, 0, tool, error) ||
        !followed_state_check_header(state->folder, state->stored.previous.header, error))
        return false;
    const char *first = header_text(state->stored.previous.header, "first");
    bool is_first = state_folder_compare(state->batch, slice_of(first)) <= 0;
    state_file_close(&state->stored.previous);
    if (is_first)
        return true;
    return error_data(error,
                      "%s: the state before batch %s is no longer kept; start a new --state from "
                      "the first batch",
                      state->folder, phrase_quoted(state->batch).text);
}

static struct batch_state *make(struct context *context, const char *folder, enum output_role role)
{
    struct batch_state *state = memory_alloc(sizeof *state);
    const struct dialect_options *dialect = &context->settings->dialect;
    *state = (struct batch_state){
        .staged = {prepare, publish, close_state},
        .workspace = &context->workspace,
        .folder = folder,
        .batch = SLICE(""),
        .stored = {.shapes = &context->shapes,
                   .cells = {.nulls = dialect->nulls, .decimal = dialect->decimal},
                   .reporter = context->reporter}};
    commit_add(context->commit, &state->staged, role);
    return state;
}

static struct batch_state *make_listed(struct context *context, const char *folder,
                                       struct error *error)
{
    struct batch_state *state = make(context, folder, ROLE_STATE);
    segment_files_init(&state->stored.segments, folder);
    return state_folder_list(folder, &state->batches, &state->arena, error) ? state : NULL;
}

static bool begin_file(struct batch_state *state, const char *tool, const char *first,
                       json_t *options, struct error *error)
{
    state->header = json_pack("{ss ss ss sO}", "tool", tool, "batch", state->batch.data, "first",
                              first, "options", options);
    followed_state_sign(state->header);
    state->stored.writer.output = output_open(path_of(state, state->batch), error);
    return state->stored.writer.output != NULL;
}

/* Whether the state that is open is of this run's job of efollow, or of none. */
static bool check_job(const struct batch_state *state, struct error *error)
{
    return followed_state_check_header(state->folder, state->stored.previous.header, error);
}

/* A rerun or a rewind replaces the newest state, so that must be this job's too. If the newest is
 * an earlier batch's, it is checked when it is loaded. */
static bool check_job_of_newest(struct batch_state *state, const char *tool, struct error *error)
{
    size_t count = state->batches.count;
    if (!followed()->job || !count ||
        state_folder_compare(state->batches.items[count - 1], state->batch) < 0)
        return true;
    bool is_own = open_saved(state, count - 1, tool, error) && check_job(state, error);
    state_file_close(&state->stored.previous);
    return is_own;
}

static bool begin(struct context *context, struct batch_state *state, json_t *options,
                  struct error *error)
{
    const struct state_description *description = &context->description.state;
    const struct state_config *config = &description->config;
    const char *tool = context->settings->tool;
    state->batch = slice_of(config->batch ? config->batch : "");
    if (!check_job_of_newest(state, tool, error) || !check_sequence(state, config, error))
        return false;

    /* A run without an ID carries on from the last one, and replaces it. */
    size_t usable = config->batch ? state->earlier : state->batches.count;
    const char *first = state->batch.data;
    if (usable) {
        if (!open_saved(state, usable - 1, tool, error) || !check_job(state, error) ||
            !check_options(state, description, options, error))
            return false;
        first = header_text(state->stored.previous.header, "first");
    } else if (state->batches.count && !check_first(state, tool, error)) {
        return false;
    }
    trace_state(context->recorder, config->folder, usable);

    if (!usable && description->use.saves_start) {
        first = "";
        state->start = make(context, state->folder, ROLE_REPORT);
        if (!begin_file(state->start, tool, first, options, error))
            return false;
    }
    return begin_file(state, tool, first, options, error);
}

json_t *state_saved_note(struct state *stored, const char *name)
{
    return json_object_get(stored->previous.header, name);
}

void state_begin_body(struct state *stored, json_t *notes)
{
    json_t *header = owner_of(stored)->header;
    json_object_update_new(header, notes);
    state_file_begin(header, &stored->writer.text);
}

struct state *state_start(struct state *stored)
{
    struct batch_state *start = owner_of(stored)->start;
    return start ? &start->stored : NULL;
}

static struct state *open_to_read(struct context *context, const char *folder, struct error *error)
{
    struct batch_state *state = make_listed(context, folder, error);
    if (!state)
        return NULL;
    size_t count = state->batches.count;
    if (count && !open_saved(state, count - 1, context->settings->tool, error))
        return NULL;
    return &state->stored;
}

struct state *state_open(struct context *context, struct error *error)
{
    const struct state_description *description = &context->description.state;
    const char *folder = description->config.folder;
    if (description->use.only_reads)
        return open_to_read(context, folder, error);

    context->commit->keeps_dead_letters = true;
    if (!context_lock_folder(context, folder, error))
        return NULL;
    struct batch_state *state = make_listed(context, folder, error);
    if (!state)
        return NULL;
    json_t *options = options_of(description);
    bool begun = begin(context, state, options, error);
    json_decref(options);
    return begun ? &state->stored : NULL;
}

bool state_loaded(struct state *stored, struct error *error)
{
    if (!workspace_relieve(owner_of(stored)->workspace, error))
        return false;
    /* A state that is only read need not be read to its end. */
    const struct byte_reader *body = &stored->previous.body;
    bool is_damaged = body->damaged || (stored->writer.output && body->rest.size);
    if (is_damaged)
        state_file_damaged(&stored->previous, error);
    state_file_close(&stored->previous);
    return !is_damaged;
}
