#include "run/followed_state.h"

#include <stdlib.h>

#include "format/json/tree.h"
#include "io/process/followed.h"
#include "io/storage.h"
#include "value/time/now.h"

void followed_state_sign(json_t *header)
{
    if (followed()->job)
        json_object_set_new(header, "job", json_string(followed()->job));
}

/* 0 for what a first batch started from. */
static uint64_t batch_of(const json_t *header)
{
    const char *text = json_string_value(json_object_get(header, "batch"));
    return text ? strtoull(text, NULL, 10) : 0;
}

bool followed_state_check_header(const char *folder, const json_t *header, struct error *error)
{
    const char *owner = json_string_value(json_object_get(header, "job")), *job = followed()->job;
    if (!owner && !job)
        return true;
    if (!owner)
        return error_data(error,
                          "%s: this state was made outside this job, and efollow numbers its own "
                          "batches; give the tool a new --state",
                          folder);
    if (!job || strcmp(owner, job) != 0)
        return error_data(error,
                          "%s: this state belongs to another job, efollow's %s; run efollow with "
                          "that job's --state, or give the tool a new --state",
                          folder, phrase_quoted(slice_of(owner)).text);
    if (batch_of(header) <= followed()->batch)
        return true;
    return error_data(error,
                      "%s: the state has batch %llu of this job, and is ahead of this batch, %s; "
                      "efollow's --state is an old copy, so put the newest back",
                      folder, (unsigned long long)batch_of(header), followed()->batch_text);
}

json_t *followed_memory_save(const struct followed_memory *memory)
{
    if (!followed()->job)
        return NULL;
    return json_pack("{sI sI s[II] sI sI}", "late", (json_int_t)memory->late, "records",
                     (json_int_t)memory->records, "heard_at", (json_int_t)memory->heard_at[0],
                     (json_int_t)memory->heard_at[1], "followed_idle",
                     (json_int_t)memory->followed_idle, "flushed_by",
                     (json_int_t)memory->flushed_by);
}

void followed_memory_load(struct followed_memory *memory, const json_t *saved)
{
    *memory = (struct followed_memory){.late = tree_integer_at(saved, "late", 0),
                                       .records = tree_integer_at(saved, "records", 0),
                                       .followed_idle = tree_integer_at(saved, "followed_idle", 0),
                                       .flushed_by = tree_integer_at(saved, "flushed_by", 0)};
    for (size_t i = 0; i < MOST_SIDES; i++) {
        const json_t *time = json_array_get(json_object_get(saved, "heard_at"), i);
        memory->heard_at[i] = time ? json_integer_value(time) : time_now();
    }
}

static bool refuse_missing(const char *folder, struct error *error)
{
    return error_data(error,
                      "%s: this job has kept a state there, which is missing; put it back, or "
                      "give the tool a --state of another name to start afresh",
                      folder);
}

struct job_note *followed_state_claim(struct context *context, struct error *error)
{
    const char *folder = context->description.state.config.folder;
    struct note_subject subject = {.kind = "state", .path = folder};
    bool is_taken;
    if (!run_note_claim(subject, &is_taken, error))
        return NULL;
    if (is_taken) {
        error_write(error, ERROR_USAGE,
                    "%s: this state is used twice in one run of COMMAND, and the second would "
                    "replace the first as a repeat; give each tool a --state of its own",
                    folder);
        return NULL;
    }
    struct job_note *note = job_note_open(subject, error);
    if (!note || !note->found.written || storage_kind_at(folder) != STORAGE_ABSENT)
        return note;
    note->staged.close(&note->staged);
    refuse_missing(folder, error);
    return NULL;
}

/* The job has no note of this state, so only a new COMMAND explains batches that it has not seen.
 */
static bool check_unnoted(const char *folder, uint64_t start, struct error *error)
{
    if (start + 1 == followed()->batch || followed()->command_since == followed()->batch)
        return true;
    return error_data(error,
                      "%s: the state of batch %llu is missing, and COMMAND has not changed since; "
                      "put it back, or see that every batch runs this tool with the same --state",
                      folder, (unsigned long long)followed()->batch - 1);
}

/* The note's `done` is the batch from which the `written` one started. */
bool followed_state_resume(struct context *context, struct job_note *note, const json_t *header,
                           struct error *error)
{
    const char *folder = context->description.state.config.folder;
    uint64_t batch = followed()->batch, start = batch_of(header);
    uint64_t expected = note->found.written == batch ? note->found.done : note->found.written;
    context_add_output(context, &note->staged, ROLE_STATE);
    note->next = (struct job_progress){.written = batch, .done = start};
    if (!note->found.written && !check_unnoted(folder, start, error))
        return false;
    if (start < expected && !start)
        return refuse_missing(folder, error);
    if (start < expected)
        return error_data(error,
                          "%s: the state of batch %llu is missing, and the newest there is of "
                          "%llu; put it back, or give the tool a --state of another name to start "
                          "afresh",
                          folder, (unsigned long long)expected, (unsigned long long)start);
    if (start && start + 1 < followed()->command_since)
        context_warn(context,
                     "%s: an earlier COMMAND did not run this tool after batch %llu, so the state "
                     "lacks the records since then",
                     folder, (unsigned long long)start);
    return true;
}
