#include "output/commit.h"

#include <unistd.h>

#include "io/aside.h"
#include "io/folder.h"
#include "io/input.h"
#include "io/interrupt.h"

struct commit_item {
    struct staged *staged;
    enum output_role role;
    struct output *output; /* The same as `staged`, for a sink or a report. */
    struct file_sink *sink;
    struct buffer *report;
    bool withdrawn;
};

void commit_add(struct commit *commit, struct staged *staged, enum output_role role)
{
    ARRAY_RESERVE(commit->items, commit->capacity, commit->count + 1);
    commit->items[commit->count++] = (struct commit_item){.staged = staged, .role = role};
}

static bool check_ending(const char *path, struct error *error)
{
    static const char *const endings[] = {".parquet", ".xlsx", ".zip", ".zst",
                                          ".xz",      ".bz2",  ".png", ".pdf"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with(slice_of(path), slice_of(endings[i])))
            return error_usage(error,
                               "%s: this would not be a %s file; rows are .ndjson, .csv or .tsv, "
                               "perhaps with .gz, and a plot is .svg",
                               path, endings[i]);
    return true;
}

static struct commit_item *add_file(struct commit *commit, const char *path, enum output_role role,
                                    struct error *error)
{
    struct output *output = check_ending(path, error) ? output_open(path, error) : NULL;
    if (!output)
        return NULL;
    commit_add(commit, &output->staged, role);
    struct commit_item *added = &commit->items[commit->count - 1];
    added->output = output;
    for (const struct commit_item *item = commit->items; output->target && item < added; item++) {
        if (item->output && item->output->target &&
            strcmp(item->output->target, output->target) == 0) {
            error_write(error, ERROR_USAGE, "%s is named for two outputs; give each its own file",
                        path);
            return NULL;
        }
    }
    return added;
}

struct sink *commit_add_sink(struct commit *commit, const char *path, enum output_role role,
                             const struct file_sink *draft, struct error *error)
{
    struct commit_item *item = add_file(commit, path, role, error);
    if (!item)
        return NULL;
    item->sink = memcpy(memory_alloc(sizeof *draft), draft, sizeof *draft);
    item->sink->output = item->output;
    item->sink->is_main = role == ROLE_MAIN;
    file_sink_init(item->sink);
    return &item->sink->sink;
}

struct buffer *commit_add_report(struct commit *commit, const char *path, struct error *error)
{
    struct commit_item *item = add_file(commit, path, ROLE_REPORT, error);
    return item ? item->report = memory_zeroed(1, sizeof *item->report) : NULL;
}

bool commit_replaces_with_side_file(const struct commit *commit, const struct stat *file)
{
    for (const struct commit_item *item = commit->items; item < commit->items + commit->count;
         item++) {
        if (item->role < ROLE_MAIN && item->output && item->output->target &&
            path_names(item->output->target, file))
            return true;
    }
    return false;
}

static bool is_stdout(int descriptor)
{
    struct stat own, standard;
    return fstat(descriptor, &own) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           own.st_dev == standard.st_dev && own.st_ino == standard.st_ino;
}

bool commit_avoids_stdout(const struct commit *commit)
{
    bool has_main = false;
    for (const struct commit_item *item = commit->items; item < commit->items + commit->count;
         item++) {
        if (!item->output)
            continue;
        if (is_stdout(item->output->descriptor))
            return false;
        has_main |= item->role == ROLE_MAIN;
    }
    return has_main;
}

bool commit_file_has_rows(const char *path)
{
    struct error ignored;
    struct input *input = input_open_file(path, &ignored);
    if (!input)
        return false;
    struct buffer start = {0};
    input = input_gunzip(input);
    for (size_t size = 1 << 16;
         start.size < 1 << 20 &&
         input->read(input, buffer_reserve(&start, size), &size, &ignored) == READ_DATA;
         size = 1 << 16)
        start.size += size;
    struct slice text = slice_trim(buffer_slice(&start));
    bool found = slice_starts_with(text, SLICE("{")) || slice_count(text, '\n');
    input->close(input);
    buffer_release(&start);
    return found;
}

const char *commit_erases_rows(const struct commit *commit)
{
    for (const struct commit_item *item = commit->items; item < commit->items + commit->count;
         item++)
        if (item->role == ROLE_MAIN && !item->withdrawn && item->sink && !item->sink->sink.rows &&
            item->output->target && commit_file_has_rows(item->output->target))
            return item->output->name;
    return NULL;
}

uint64_t commit_main_rows(const struct commit *commit)
{
    uint64_t rows = 0;
    for (const struct commit_item *item = commit->items; item < commit->items + commit->count;
         item++)
        rows += item->role == ROLE_MAIN && item->sink ? item->sink->sink.rows : 0;
    return rows;
}

void commit_withdraw(struct commit *commit, const struct sink *sink)
{
    for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
        item->withdrawn |= item->sink && &item->sink->sink == sink;
}

bool commit_flush(struct commit *commit, struct error *error)
{
    for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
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
    for (const struct commit_item *item = commit->items; item < commit->items + commit->count;
         item++)
        if (has_dead_letters(item) && !item->output->visible)
            return true;
    return false;
}

/* Dead letters are the only copy of their records, so those of an earlier run are not replaced. */
static bool keep_earlier_dead_letters(const struct commit *commit, const struct commit_item *item,
                                      struct error *error)
{
    if (!commit->keeps_dead_letters || item->role != ROLE_DEAD_LETTERS || !item->sink ||
        item->output->visible || !commit_file_has_rows(item->output->target))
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
    for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
        if (has_dead_letters(item) &&
            !(file_sink_flush(item->sink, error) && publish_item(commit, item, error)))
            return false;
    return true;
}

void commit_allow_interrupt(const struct commit *commit)
{
    for (const struct commit_item *item = commit->items; item < commit->items + commit->count;
         item++)
        if (item->role != ROLE_DEAD_LETTERS && item->output && !item->output->target)
            interrupt_may_abandon(item->output->descriptor);
}

static bool is_published(const struct commit_item *item, enum outcome outcome)
{
    if (item->withdrawn)
        return false;
    return outcome == OUTCOME_DONE || (outcome == OUTCOME_CHECK_FAILED && item->role < ROLE_MAIN) ||
           (outcome == OUTCOME_INTERRUPTED && has_dead_letters(item));
}

static bool prepare(struct commit_item *item, enum outcome outcome, struct error *error)
{
    bool published = is_published(item, outcome);
    /* Rows already on their way to a reader go on their way, so that what it gets never depends on
     * the size of a buffer. A compressed stream is left without its end: it is not whole. */
    if (!published && !(item->sink && item->output->visible))
        return true;
    if (item->sink && !file_sink_finish(item->sink, outcome <= OUTCOME_CHECK_FAILED, error))
        return false;
    if (!published)
        return output_flush(item->output, error);
    if (item->report && !output_write(item->output, buffer_slice(item->report), error))
        return false;
    return !item->staged->prepare || item->staged->prepare(item->staged, error);
}

static bool publish(const struct commit *commit, struct commit_item *item, enum outcome outcome,
                    struct error *error)
{
    return !is_published(item, outcome) || publish_item(commit, item, error);
}

/* Saves what can be saved, side files first: whoever reads stdout may be gone, or stuck. */
static void salvage(struct commit *commit, enum outcome outcome)
{
    struct error ignored;
    for (int role = 0; role <= ROLE_STATE; role++)
        for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
            if ((int)item->role == role && prepare(item, outcome, &ignored))
                publish(commit, item, outcome, &ignored);
}

void commit_save_dead_letters(struct commit *commit)
{
    struct error ignored;
    for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
        if (has_dead_letters(item) && prepare(item, OUTCOME_INTERRUPTED, &ignored))
            publish_item(commit, item, &ignored);
}

bool commit_finish(struct commit *commit, enum outcome outcome, struct error *error)
{
    if (outcome > OUTCOME_CHECK_FAILED) {
        salvage(commit, outcome);
        return true;
    }
    /* The main output is prepared first: a report may follow it on the same descriptor. */
    for (int role = ROLE_STATE; role >= 0; role--)
        for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
            if ((int)item->role == role && !prepare(item, outcome, error))
                return false;
    for (int role = 0; role <= ROLE_STATE; role++)
        for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++)
            if ((int)item->role == role && !publish(commit, item, outcome, error))
                return false;
    return true;
}

void commit_release(struct commit *commit)
{
    for (struct commit_item *item = commit->items; item < commit->items + commit->count; item++) {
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
