/* Opens the job, and decides when there is a batch. */
#include "follow/follow.h"

#include "base/machine.h"
#include "base/uuid.h"
#include "follow/follower.h"
#include "follow/times.h"
#include "io/folder.h"
#include "io/input.h"
#include "io/process/stop.h"
#include "io/storage.h"

#define DEFAULT_EVERY (10 * SECOND)
/* How long --once goes on trying a source that gives nothing and cannot be seen to its end. */
#define PATIENCE (30 * SECOND)
#define FIRST_RETRY (SECOND / 100)

const char *follower_path(struct follower *follower, const char *name)
{
    size_t size = strlen(follower->folder) + strlen(name) + 1;
    char *path = arena_alloc(&follower->arena, size);
    stpcpy(stpcpy(path, follower->folder), name);
    return path;
}

/* Opening */

static bool check_config(const struct follow_config *config, struct error *error)
{
    const struct settings *settings = config->settings;
    if (!config->state)
        return error_usage(error, "give it --state DIR, where the job keeps its place");
    if (config->status && config->show)
        return error_usage(error, "give --status or --show, not both");
    if (config->status || config->show)
        return true;
    if (!config->sources.count)
        return error_usage(error, "give it a SOURCE: files, a table, kafka:// or postgres://");
    if (!config->command)
        return error_usage(error, "give it a COMMAND, after --");
    if (config->lines && (settings->dialect.format || dialect_delimited_option(&settings->dialect)))
        return error_usage(error, "--lines says that the files have no format, so give none");
    if (settings->encoding && !input_check_encoding(settings->encoding, error))
        return false;
    return dialect_check_options(&settings->dialect, false, error);
}

/* COMMAND may change its folder, so the paths are absolute. */
static bool find_folder(struct follower *follower, struct error *error)
{
    struct buffer path = {0};
    bool is_found = path_add_absolute(&path, follower->config->state, error);
    buffer_repeat(&path, '/', !slice_ends_with(buffer_slice(&path), SLICE("/")));
    follower->root = arena_copy(&follower->arena, buffer_slice(&path)).data;
    buffer_add(&path, SLICE(FOLLOW_FOLDER));
    follower->folder = arena_copy(&follower->arena, buffer_slice(&path)).data;
    follower->state_path = follower_path(follower, FOLLOW_STATE_FILE);
    buffer_release(&path);
    return is_found;
}

static bool take_lock(struct follower *follower, struct error *error)
{
    if (!folder_lock_open(&follower->lock, follower->folder, error))
        return false;
    if (folder_lock_try(&follower->lock, LOCK_ALONE))
        return folder_make_for(follower_path(follower, "batch/"), error);
    return error_data(error, "another efollow is running on %s, and only one can at a time",
                      follower->config->state);
}

/* The tools' notes are made only once there is a state, so they show that one has been lost. */
static bool begin_job(struct follower *follower, struct error *error)
{
    struct storage_listing notes = {0};
    bool is_listed = storage_list(follower_path(follower, "notes"), STORAGE_NAMES, &notes, error);
    bool has_notes = notes.count > 0;
    storage_listing_release(&notes);
    if (!is_listed)
        return false;
    if (has_notes)
        return error_data(error,
                          "%s has gone missing, so the job's place is not known; restore the whole "
                          "folder from a backup, or start a new job with another --state",
                          follower->state_path);
    buffer_add(&follower->progress.job, slice_of(uuid_random().text));
    follower->progress.time = machine_wall_clock() / MICROSECOND * MICROSECOND;
    return true;
}

/* A pending batch needs no source, so it is finished before they are opened. */
static bool finish_pending(struct follower *follower, bool has_new_command, struct error *error)
{
    if (follower->config->skip && !batch_skip(follower, error))
        return false;
    if (!follower->progress.is_pending)
        return true;
    if (has_new_command && !progress_save(&follower->progress, follower->state_path, error))
        return false;
    return batch_check(follower, error) && batch_run(follower, error);
}

static bool open_job(struct follower *follower, struct error *error)
{
    const struct follow_config *config = follower->config;
    struct progress *progress = &follower->progress;
    /* A mistake is refused before any folder is made. */
    if (!sides_choose(follower, error))
        return false;
    if (config->time_field) {
        follower->times = time_reader_open(config, follower->reporter, error);
        if (!follower->times)
            return false;
    }
    if (!take_lock(follower, error) || !progress_load(progress, follower->state_path, error))
        return false;
    bool is_new = !progress->job.size;
    if (is_new ? !begin_job(follower, error) : !sides_check_state(follower, error))
        return false;
    uint64_t old_command = progress->command_hash;
    if (!command_adopt(follower, error))
        return false;
    stop_watch();
    bool has_new_command = progress->command_hash != old_command;
    if (!finish_pending(follower, has_new_command, error) || !sides_open(follower, false, error))
        return false;
    if (sides_note_positions(follower) || has_new_command)
        return progress_save(progress, follower->state_path, error);
    return true;
}

/* Following */

static void wait_for(struct follower *follower, int64_t nanoseconds)
{
    int64_t end = machine_steady_clock() + nanoseconds;
    for (int64_t left = nanoseconds; left > 0 && !stop_signal();
         left = end - machine_steady_clock()) {
        sides_keep_alive(follower);
        stop_wait(MIN(left, SECOND));
    }
}

/* INT64_MAX if there is no --heartbeat. */
static int64_t until_heartbeat(const struct follower *follower)
{
    const struct duration *heartbeat = &follower->config->heartbeat;
    if (!heartbeat->given)
        return INT64_MAX;
    return heartbeat->nanoseconds - MAX(machine_wall_clock() - follower->progress.time, 0);
}

static bool take_and_run(struct follower *follower, struct batch_order *order, struct error *error)
{
    if (!batch_take(follower, order, error))
        return false;
    return !follower->progress.is_pending || batch_run(follower, error);
}

/* Looks at the sources, and runs batches up to the ends that it finds. */
static bool run_round(struct follower *follower, bool is_first, bool *is_caught_up,
                      struct error *error)
{
    struct batch_order order = {0};
    if (!sides_look(follower, &order.is_end_confirmed, error))
        return false;
    if (is_first && sides_note_positions(follower) &&
        !progress_save(&follower->progress, follower->state_path, error))
        return false;
    if (is_first && !sides_confirm(follower, error))
        return false;
    while (!stop_signal() && !order.has_reached_ends && !order.is_stalled) {
        order.even_if_empty = until_heartbeat(follower) <= 0;
        if (!take_and_run(follower, &order, error))
            return false;
    }
    *is_caught_up = order.has_reached_ends && order.is_end_confirmed;
    return true;
}

static bool give_up(const struct follower *follower, struct error *error)
{
    const char *reason = "a source gives nothing, although it has more";
    for (size_t i = 0; i < follower->side_count; i++)
        if (*follower->sides[i].source->trouble.message)
            reason = follower->sides[i].source->trouble.message;
    return error_data(error, "%s; gave up after %s, and nothing is lost", reason,
                      duration_phrase(PATIENCE).text);
}

static bool follow(struct follower *follower, bool *is_caught_up, struct error *error)
{
    const struct follow_config *config = follower->config;
    int64_t every = config->every.given ? config->every.nanoseconds : DEFAULT_EVERY;
    int64_t last_advance = machine_steady_clock(), retry = FIRST_RETRY;
    for (bool is_first = true; !stop_signal(); is_first = false) {
        int64_t began = machine_steady_clock();
        uint64_t first_batch = follower->progress.batch;
        if (!run_round(follower, is_first, is_caught_up, error))
            return false;
        if (*is_caught_up && config->once)
            return true;
        int64_t now = machine_steady_clock();
        /* One batch of a round may be only a heartbeat, which is no sign of progress. */
        uint64_t most_heartbeats = config->heartbeat.given ? 1 : 0;
        if (*is_caught_up || follower->progress.batch - first_batch > most_heartbeats) {
            last_advance = now;
            retry = FIRST_RETRY;
        }
        if (config->once && now - last_advance > PATIENCE)
            return give_up(follower, error);
        if (*is_caught_up) {
            wait_for(follower, MIN(every - (now - began), until_heartbeat(follower)));
        } else {
            wait_for(follower, retry);
            retry = MIN(2 * retry, config->once ? SECOND : MAX(every, SECOND));
        }
    }
    return true;
}

static bool run_job(struct follower *follower, struct error *error)
{
    const struct follow_config *config = follower->config;
    bool is_caught_up = false;
    if (!open_job(follower, error) || !follow(follower, &is_caught_up, error))
        return false;
    if (config->once && !is_caught_up)
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    if (!config->flush)
        return true;
    return batch_take_flush(follower, is_caught_up, error) && batch_run(follower, error);
}

static bool inspect_job(struct follower *follower, struct error *error)
{
    if (!progress_load(&follower->progress, follower->state_path, error))
        return false;
    if (!follower->progress.job.size)
        return error_data(error, "%s has no efollow job", follower->config->state);
    if (follower->config->show)
        return status_show_batch(follower, error);
    return status_write(follower, error);
}

bool follow_run(const struct follow_config *config, struct reporter *reporter, struct error *error)
{
    struct follower follower = {.config = config, .reporter = reporter};
    bool is_done = check_config(config, error) && find_folder(&follower, error);
    if (is_done && (config->status || config->show))
        is_done = inspect_job(&follower, error);
    else if (is_done)
        is_done = run_job(&follower, error);
    batch_drop_ahead(&follower);
    sides_close(&follower);
    time_reader_close(follower.times);
    progress_release(&follower.progress);
    folder_lock_close(&follower.command_lock);
    folder_lock_close(&follower.lock);
    arena_release(&follower.arena);
    return is_done;
}
