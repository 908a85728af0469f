/* Loading and saving what the sequencer and the operator carry between batches. */
#include "io/process/followed.h"
#include "operator/matching.h"
#include "run/batch_state.h"
#include "run/job.h"
#include "run/read_files.h"
#include "run/stored_format.h"
#include "run/stored_trails.h"

static void see_stored_key(void *watcher, struct slice key)
{
    struct context *context = watcher;
    key_spellings_see_key(context, key, context_requested(context, 0)->key_count, NULL);
}

static bool load_parts(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    const struct state_description *description = &context->description.state;
    struct state *state = job->state;
    /* The rows of an operator with two inputs are records, and their keys are none of the user's.
     */
    if (context->description.event_time.basis != FOLLOW_INPUTS)
        state->watched_table = context->description.table.rows;
    state->see_key = see_stored_key;
    state->watcher = context;

    struct byte_reader *reader = state_reader(state);
    if (!sequencer_load(&job->sequencer, state, error))
        return false;
    for (size_t i = 0; i < description->part_count && !reader->damaged; i++) {
        const struct state_part *part = &description->parts[i];
        if (!part->load(part->owner, state, error))
            return false;
    }
    stored_trails_load(job->trails, reader);
    return true;
}

static bool open_state(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    if (!followed()->job || context->description.state.use.only_reads) {
        job->state = state_open(context, error);
        return job->state != NULL;
    }
    struct job_note *note = followed_state_claim(context, error);
    if (!note)
        return false;
    job->state = state_open(context, error);
    if (!job->state) {
        note->staged.close(&note->staged);
        return false;
    }
    followed_memory_load(&job->sequencer.followed, state_saved_note(job->state, "efollow"));
    return followed_state_resume(context, note, job->state->previous.header, error);
}

/* A join's state has put its header there already. */
static void assume_earlier_format(struct job *job)
{
    struct input_facts *input = &job->context.inputs[0];
    if (input->first_shape)
        return;
    input->first_shape =
        stored_delimiter_load(state_saved_note(job->state, "delimiter"), &job->context.arena);
    job->assumes_format = true;
}

bool job_load_state(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    if (!context_has_state(context))
        return true;
    if (!open_state(job, error))
        return false;
    context->is_resumed = state_reader(job->state) != NULL;
    job->saved_matching = json_incref(state_saved_note(job->state, "matched"));
    job->saved_columns = json_incref(state_saved_note(job->state, "columns"));
    job->read_files = read_files_open(context, state_saved_note(job->state, "read"));
    if (context->is_resumed && !load_parts(job, error))
        return false;
    assume_earlier_format(job);
    return state_loaded(job->state, error);
}

void job_assume_columns(struct job *job)
{
    struct context *context = &job->context;
    if (!context->description.needs_types)
        return;
    for (size_t i = 0; i < context->description.input_count; i++)
        stored_columns_load(&context->inputs[i], json_array_get(job->saved_columns, i),
                            &job->input_types[i]);
}

/* NULL if no input has any. */
static json_t *columns_of(const struct job *job)
{
    json_t *all = json_array();
    bool has_any = false;
    for (size_t i = 0; i < job->context.description.input_count; i++) {
        json_t *columns =
            stored_columns_save(&job->context.inputs[i], json_array_get(job->saved_columns, i));
        has_any |= !json_is_null(columns);
        json_array_append_new(all, columns);
    }
    if (has_any)
        return all;
    json_decref(all);
    return NULL;
}

/* What the runtime adds to the state's header. A member whose value is NULL is left out. */
static json_t *notes_of(const struct job *job)
{
    json_t *notes = json_object();
    json_object_set_new(notes, "matched", matching_save(job->context.matching));
    json_object_set_new(notes, "read", read_files_save(job->read_files));
    json_object_set_new(notes, "delimiter",
                        stored_delimiter_save(job->context.inputs[0].first_shape));
    json_object_set_new(notes, "columns", columns_of(job));
    json_object_set_new(notes, "efollow", followed_memory_save(&job->sequencer.followed));
    return notes;
}

static bool save_parts(struct job *job, struct state *state, struct error *error)
{
    const struct state_description *description = &job->context.description.state;
    state_begin_body(state, notes_of(job));
    if (!sequencer_save(&job->sequencer, state, error))
        return false;
    for (size_t i = 0; i < description->part_count; i++) {
        const struct state_part *part = &description->parts[i];
        if (!part->save(part->owner, state, error))
            return false;
    }
    if (job->context.settings->ambiguous == AMBIGUOUS_INFER)
        stored_trails_save(job->trails, state_body(state));
    return true;
}

static bool awaits_carried_input(const struct context *context)
{
    for (size_t i = 0; i < context->description.input_count; i++)
        if (context->inputs[i].settings->is_carried && !context->inputs[i].ended)
            return true;
    return false;
}

bool job_save_start(struct job *job, struct error *error)
{
    struct state *start = job->state ? state_start(job->state) : NULL;
    if (!start || job->has_saved_start || awaits_carried_input(&job->context))
        return true;
    job->has_saved_start = true;
    return save_parts(job, start, error);
}

bool job_save_state(struct job *job, struct error *error)
{
    if (!job->state || job->context.description.state.use.only_reads)
        return true;
    return save_parts(job, job->state, error);
}
