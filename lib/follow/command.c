/* Runs COMMAND on the pending batch, and keeps two runs of it from overlapping.
 *
 * Every process of COMMAND inherits a lock on the folder of the run's notes. If efollow is killed,
 * that lock lasts until the last of them has ended, and the next efollow waits for it. */
#include "follow/follower.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "follow/source_names.h"
#include "io/folder.h"
#include "io/process/followed.h"
#include "io/process/followed_runs.h"
#include "io/process/followed_scope.h"
#include "io/process/shell_run.h"
#include "value/time/write.h"

static void note_command(struct follower *follower)
{
    struct progress *progress = &follower->progress;
    uint64_t hash = hash_checksum(slice_of(follower->config->command));
    if (progress->command_since && hash == progress->command_hash)
        return;
    progress->command_hash = hash;
    progress->command_since = progress->is_pending ? progress->batch : progress->batch + 1;
    if (progress->batch)
        reporter_warn(follower->reporter,
                      "COMMAND has changed; the new one runs from batch %llu on",
                      (unsigned long long)progress->command_since);
}

static void export_source(const char *variable, struct text_list names)
{
    struct buffer name = {0};
    source_names_summarise(names, &name);
    setenv(variable, buffer_text(&name), 1);
    buffer_release(&name);
}

bool command_adopt(struct follower *follower, struct error *error)
{
    const char *run_notes = follower->run_notes = follower_path(follower, "run/");
    const char *job_notes = follower_path(follower, "notes/");
    struct folder_lock *lock = &follower->command_lock;
    if (!folder_lock_open(lock, run_notes, error) || !folder_make_for(job_notes, error))
        return false;
    if (!folder_lock_try(lock, LOCK_ALONE)) {
        reporter_warn(follower->reporter,
                      "the COMMAND of an efollow that was killed is still running; waiting for it "
                      "to end (its processes have %s open)",
                      run_notes);
        folder_lock_wait(lock, LOCK_ALONE);
    }
    setenv(FOLLOWED_RUN_NOTES, run_notes, 1);
    setenv(FOLLOWED_JOB_NOTES, job_notes, 1);
    setenv(FOLLOWED_INPUT_COLUMNS, follower_path(follower, "source/" FOLLOWED_COLUMNS_FILE), 1);
    setenv(FOLLOWED_WITH_COLUMNS, follower_path(follower, "with/" FOLLOWED_COLUMNS_FILE), 1);
    export_source(FOLLOWED_INPUT_SOURCE, follower->config->sources);
    if (follower->config->with.count)
        export_source(FOLLOWED_WITH_SOURCE, follower->config->with);
    note_command(follower);
    return true;
}

static void export_number(const char *name, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%llu", (unsigned long long)number);
    setenv(name, text, 1);
}

/* NULL unsets it. */
static void export_text(const char *name, const char *text)
{
    if (text)
        setenv(name, text, 1);
    else
        unsetenv(name);
}

static uint64_t heading_lines(const struct side_progress *side)
{
    struct slice heading = buffer_slice(&side->heading);
    return slice_count(heading, slice_ends_with(heading, SLICE("\r")) ? '\r' : '\n');
}

static void export_batch(struct progress *progress, const char *input, const char *with)
{
    char time[TIME_MOST_BYTES + 1];
    *time_put_iso(time, NULL, progress->time, &(struct time_text){0}) = '\0';
    export_text(FOLLOWED_JOB, buffer_text(&progress->job));
    export_number(FOLLOWED_BATCH, progress->batch);
    export_text(FOLLOWED_BATCH_TIME, time);
    export_text(FOLLOWED_INPUT, input);
    export_text(FOLLOWED_WITH, with);
    export_number(FOLLOWED_INPUT_HEADING, heading_lines(&progress->sides[0]));
    export_number(FOLLOWED_WITH_HEADING, heading_lines(&progress->sides[1]));
    export_text(FOLLOWED_FLUSH, progress->flush ? "1" : NULL);
    export_text(FOLLOWED_CAUGHT_UP, progress->is_caught_up ? "1" : NULL);
    export_number(FOLLOWED_COMMAND_SINCE, progress->command_since);
}

static bool run_locked(struct follower *follower, const char *input, struct error *error)
{
    unsigned long long batch = follower->progress.batch;
    struct folder_lock *lock = &follower->command_lock;
    struct shell_run run = {.command = follower->config->command,
                            .input = input,
                            .lock = lock->descriptor,
                            .meanwhile = batch_gather_ahead,
                            .tick = sides_keep_alive,
                            .context = follower};
    struct error cause;
    folder_lock_wait(lock, LOCK_ALONE);
    bool has_succeeded =
        shell_run(&run, &cause) && followed_runs_check(follower->run_notes, &cause);
    /* This also frees it of what has left the process group, such as a daemon. */
    folder_lock_wait(lock, LOCK_RELEASED);
    if (has_succeeded)
        return true;
    return error_set(error, cause.kind,
                     "batch %llu failed: COMMAND %s. The batch stays pending, and the next efollow "
                     "runs it again, whatever becomes of the source; --show prints it, and --skip "
                     "%llu sets it aside",
                     batch, cause.message, batch);
}

bool command_run(struct follower *follower, struct error *error)
{
    struct buffer input = {0}, with = {0};
    batch_add_path(follower, 0, &input);
    if (follower->side_count > 1)
        batch_add_path(follower, 1, &with);
    export_batch(&follower->progress, buffer_text(&input), with.size ? buffer_text(&with) : NULL);
    const char *run_notes = follower->run_notes;
    bool is_done = folder_remove_files(run_notes, error) && scope_note_start(run_notes, error) &&
                   run_locked(follower, input.data, error);
    buffer_release(&input);
    buffer_release(&with);
    return is_done;
}
