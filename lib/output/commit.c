/* The commit has two phases, so that a run that fails leaves earlier results as they were.
 *
 * While the job runs, a regular file is written out of sight (io/output.h). Stdout, pipes and
 * devices cannot be, and are `visible` from the start.
 *
 * First every output is prepared: its last rows are written, and it is synced. Whatever can fail
 * for lack of space fails here, before any file is replaced. Then the outputs are published, one by
 * one and in the order of their roles. Several renames are not atomic, so that order is what makes
 * a crash safe: dead letters come first, since they may be the only copy of their records, and
 * state comes last, so that it never tells a rerun of work whose output is missing.
 *
 * The outcome of the run decides which outputs are published:
 *
 *   done           all
 *   check failed   dead letters and reports
 *   interrupted    dead letters that have rows
 *   failed         none, though the job may then call commit_save_dead_letters
 *
 * After the last two there is already an error to report, so further ones are ignored. Whatever was
 * not published is discarded by commit_release.
 *
 * A run over a stream may never reach its end. It publishes its dead letters early, with
 * commit_show_dead_letters, and appends to the visible file from then on. */
#include "output/commit.h"

#include <assert.h>
#include <unistd.h>

#include "io/aside.h"
#include "io/local_storage.h"
#include "io/process/interrupt.h"
#include "output/endings.h"
#include "output/gatherer.h"
#include "output/old_file.h"

struct commit_item {
    struct staged *staged;
    enum output_role role;
    struct output *output; /* The same as `staged`, for a sink or a report; otherwise NULL. */
    struct file_sink *sink;
    struct buffer *report;
    bool withdrawn;
};

#define EACH_ITEM(commit) \
    for (struct commit_item *item = (commit)->items; item < (commit)->items + (commit)->count; \
         item++)

/* The file that publishing the item replaces. NULL if it is no file, or is written in place. */
static const char *target_of(const struct commit_item *item)
{
    return item->output ? item->output->target : NULL;
}

void commit_add(struct commit *commit, struct staged *staged, enum output_role role)
{
    ARRAY_RESERVE(commit->items, commit->capacity, commit->count + 1);
    commit->items[commit->count++] = (struct commit_item){.staged = staged, .role = role};
}

static bool has_target(const struct commit *commit, const char *target)
{
    EACH_ITEM (commit)
        if (target_of(item) && strcmp(target_of(item), target) == 0)
            return true;
    return false;
}

static struct commit_item *add_file(struct commit *commit, const char *path, enum output_role role,
                                    struct error *error)
{
    struct output *output = output_open(path, error);
    if (!output)
        return NULL;
    output->may_grow = role == ROLE_DEAD_LETTERS;
    bool is_repeat = output->target && has_target(commit, output->target);
    /* Even a repeat is added, so that commit_release closes it. */
    commit_add(commit, &output->staged, role);
    struct commit_item *added = &commit->items[commit->count - 1];
    added->output = output;
    if (is_repeat) {
        error_write(error, ERROR_USAGE, "%s is named for two outputs; give each its own file",
                    path);
        return NULL;
    }
    return output_check_place(output, error) ? added : NULL;
}

static struct commit_item *add_partitions(struct commit *commit, const char *path,
                                          enum output_role role, struct file_sink *sink,
                                          struct error *error)
{
    sink->gatherer = partition_sink_open(sink, path, error);
    if (!sink->gatherer)
        return NULL;
    commit_add(commit, &sink->output->staged, role);
    commit->items[commit->count - 1].output = sink->output;
    return &commit->items[commit->count - 1];
}

struct sink *commit_add_sink(struct commit *commit, const char *path, enum output_role role,
                             const struct file_sink *draft, struct error *error)
{
    bool is_parquet = draft->format == TO_PARQUET;
    if (!ending_check(path, is_parquet, error))
        return NULL;
    struct file_sink *sink = memory_alloc(sizeof *sink);
    *sink = *draft;
    bool has_partitions = draft->gathering && draft->gathering->partition_by.count;
    struct commit_item *item = has_partitions ? add_partitions(commit, path, role, sink, error)
                                              : add_file(commit, path, role, error);
    if (!item) {
        memory_free(sink);
        return NULL;
    }
    ending_warn(path, is_parquet, draft->reporter);
    item->sink = sink;
    sink->output = item->output;
    sink->is_main = role == ROLE_MAIN;
    if (is_parquet && !has_partitions)
        sink->gatherer = parquet_sink_open(sink);
    file_sink_init(sink);
    if (is_parquet && sink->on_terminal) {
        error_write(error, ERROR_USAGE, "Parquet is not for a terminal; name a file with -o");
        return NULL;
    }
    return &sink->sink;
}

struct buffer *commit_add_report(struct commit *commit, const char *path, struct error *error)
{
    if (!ending_check(path, false, error))
        return NULL;
    struct commit_item *item = add_file(commit, path, ROLE_REPORT, error);
    if (!item)
        return NULL;
    item->report = memory_zeroed(1, sizeof *item->report);
    return item->report;
}

bool commit_replaces_with_side_file(const struct commit *commit, const struct storage_status *file)
{
    EACH_ITEM (commit) {
        struct storage_status target;
        if (item->role >= ROLE_MAIN || !target_of(item))
            continue;
        storage_identify(target_of(item), &target, &(struct error){0});
        if (storage_have_same_identity(&target, file))
            return true;
    }
    return false;
}

static bool is_stdout(int descriptor)
{
    struct storage_status own, standard;
    return local_stat_descriptor(descriptor, &own) &&
           local_stat_descriptor(STDOUT_FILENO, &standard) &&
           storage_have_same_identity(&own, &standard);
}

bool commit_avoids_stdout(const struct commit *commit)
{
    bool has_main = false;
    EACH_ITEM (commit) {
        if (!item->output)
            continue;
        if (is_stdout(item->output->descriptor))
            return false;
        has_main |= item->role == ROLE_MAIN;
    }
    return has_main;
}

bool commit_has_only_stdout(const struct commit *commit)
{
    return commit->count == 1 && commit->items->sink &&
           is_stdout(commit->items->output->descriptor);
}

const char *commit_erases_rows(const struct commit *commit)
{
    EACH_ITEM (commit) {
        if (item->role != ROLE_MAIN || item->withdrawn || !item->sink)
            continue;
        bool is_empty = !item->sink->sink.rows;
        if (item->sink->gatherer && item->sink->gatherer->removes_rows)
            return item->output->name;
        if (is_empty && target_of(item) && old_file_has_rows(target_of(item)))
            return item->output->name;
    }
    return NULL;
}

uint64_t commit_main_rows(const struct commit *commit)
{
    uint64_t rows = 0;
    EACH_ITEM (commit)
        if (item->role == ROLE_MAIN && item->sink)
            rows += item->sink->sink.rows;
    return rows;
}

void commit_withdraw(struct commit *commit, const struct sink *sink)
{
    EACH_ITEM (commit)
        if (item->sink && &item->sink->sink == sink)
            item->withdrawn = true;
}

bool commit_catch_up(struct commit *commit, struct error *error)
{
    EACH_ITEM (commit)
        if (item->sink && !item->withdrawn && !file_sink_catch_up(item->sink, error))
            return false;
    return true;
}

bool commit_settle(struct commit *commit, struct error *error)
{
    EACH_ITEM (commit)
        if (item->sink && !item->withdrawn && !file_sink_settle(item->sink, error))
            return false;
    return true;
}

bool commit_flush(struct commit *commit, struct error *error)
{
    EACH_ITEM (commit)
        if (item->sink && item->output->visible && !file_sink_flush(item->sink, error))
            return false;
    return true;
}

static bool has_dead_letters(const struct commit_item *item)
{
    return item->role == ROLE_DEAD_LETTERS && item->sink && item->sink->sink.rows;
}

bool commit_hides_dead_letters(const struct commit *commit)
{
    EACH_ITEM (commit)
        if (has_dead_letters(item) && !item->output->visible)
            return true;
    return false;
}

/* Dead letters are the only copy of their records, so those of an earlier run are not replaced. */
static bool keep_earlier_dead_letters(const struct commit *commit, const struct commit_item *item,
                                      struct error *error)
{
    if (!commit->keeps_dead_letters || item->role != ROLE_DEAD_LETTERS || !item->sink)
        return true;
    if (item->output->visible || commit->has_files_of_batch)
        return true;
    assert(item->output->target); /* What is written in place is always visible. */
    if (!old_file_has_rows(item->output->target))
        return true;
    unsigned number;
    if (!aside_keep_replaced(item->output, &number, error))
        return false;
    if (!number)
        return true;
    struct buffer message = {0};
    buffer_printf(&message, "%s had the records of an earlier run, which are now in %s.%u",
                  item->output->name, strrchr(item->output->target, '/') + 1, number);
    item->sink->reporter->warn(item->sink->reporter, buffer_text(&message));
    buffer_release(&message);
    return true;
}

static bool publish_item(const struct commit *commit, struct commit_item *item, struct error *error)
{
    if (!keep_earlier_dead_letters(commit, item, error))
        return false;
    return !item->staged->publish || item->staged->publish(item->staged, error);
}

bool commit_show_dead_letters(struct commit *commit, struct error *error)
{
    /* Only a run that may never end publishes early, and such a run is one that gets restarted. */
    commit->keeps_dead_letters = true;
    EACH_ITEM (commit) {
        if (!has_dead_letters(item))
            continue;
        if (!file_sink_flush(item->sink, error) || !publish_item(commit, item, error))
            return false;
    }
    return true;
}

void commit_allow_interrupt(const struct commit *commit)
{
    EACH_ITEM (commit)
        if (item->role != ROLE_DEAD_LETTERS && item->output && !item->output->target)
            interrupt_may_abandon(item->output->descriptor);
}

static bool ran_to_end(enum outcome outcome)
{
    return outcome == OUTCOME_DONE || outcome == OUTCOME_CHECK_FAILED;
}

static bool should_publish(const struct commit_item *item, enum outcome outcome)
{
    if (item->withdrawn)
        return false;
    switch (outcome) {
    case OUTCOME_DONE:
        return true;
    case OUTCOME_CHECK_FAILED:
        return item->role < ROLE_MAIN;
    case OUTCOME_INTERRUPTED:
        return has_dead_letters(item);
    default:
        return false;
    }
}

/* Rows already on their way to a reader go on their way, so that what it gets never depends on the
 * size of a buffer. A compressed stream is left without its end, since it is not whole. */
static bool drain_unpublished(struct commit_item *item, enum outcome outcome, struct error *error)
{
    if (!item->sink || !item->output->visible)
        return true;
    return file_sink_finish(item->sink, ran_to_end(outcome), error) &&
           output_flush(item->output, error);
}

static bool prepare(struct commit_item *item, enum outcome outcome, struct error *error)
{
    if (!should_publish(item, outcome))
        return drain_unpublished(item, outcome, error);
    if (item->sink && !file_sink_finish(item->sink, ran_to_end(outcome), error))
        return false;
    if (item->report && !output_write(item->output, buffer_slice(item->report), error))
        return false;
    return !item->staged->prepare || item->staged->prepare(item->staged, error);
}

static bool publish(const struct commit *commit, struct commit_item *item, enum outcome outcome,
                    struct error *error)
{
    return !should_publish(item, outcome) || publish_item(commit, item, error);
}

/* Saves what can be saved, side files first: whoever reads stdout may be gone, or stuck. */
static void salvage(struct commit *commit, enum outcome outcome)
{
    struct error ignored;
    for (int role = 0; role <= ROLE_STATE; role++)
        EACH_ITEM (commit)
            if ((int)item->role == role && prepare(item, outcome, &ignored))
                publish(commit, item, outcome, &ignored);
}

void commit_save_dead_letters(struct commit *commit)
{
    struct error ignored;
    EACH_ITEM (commit)
        if (has_dead_letters(item) && prepare(item, OUTCOME_INTERRUPTED, &ignored))
            publish_item(commit, item, &ignored);
}

bool commit_finish(struct commit *commit, enum outcome outcome, struct error *error)
{
    if (!ran_to_end(outcome)) {
        salvage(commit, outcome);
        return true;
    }
    /* The main output is prepared first: a report may follow it on the same descriptor. */
    for (int role = ROLE_STATE; role >= 0; role--)
        EACH_ITEM (commit)
            if ((int)item->role == role && !prepare(item, outcome, error))
                return false;
    for (int role = 0; role <= ROLE_STATE; role++)
        EACH_ITEM (commit)
            if ((int)item->role == role && !publish(commit, item, outcome, error))
                return false;
    return true;
}

void commit_release(struct commit *commit)
{
    EACH_ITEM (commit) {
        if (item->sink)
            file_sink_release(item->sink);
        if (item->report)
            buffer_release(item->report);
        memory_free(item->sink);
        memory_free(item->report);
        item->staged->close(item->staged);
    }
    memory_free(commit->items);
}
