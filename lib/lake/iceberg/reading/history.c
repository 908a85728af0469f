#include "lake/iceberg/reading/history.h"

#include "lake/iceberg/current.h"
#include "lake/iceberg/snapshot.h"
#include "lake/iceberg/upkeep/properties.h"

/* A summary leaves out the counts that are 0. */
static int64_t count_of(const struct iceberg_commit *commit, const char *name)
{
    int64_t count = iceberg_commit_count(commit, name);
    bool has_counts = iceberg_commit_count(commit, "total-records") != ICEBERG_NONE;
    return count == ICEBERG_NONE && has_counts ? 0 : count;
}

static int64_t sum_of(const struct iceberg_commit *commit, const char *one, const char *other)
{
    int64_t first = count_of(commit, one);
    return first < 0 ? -1 : time_add(first, MAX(count_of(commit, other), 0));
}

/* An equality delete may match any number of rows; and a file or a vector that goes may have had
 * rows that were deleted already. */
static int64_t rows_deleted_by(const struct iceberg_commit *commit)
{
    int64_t positions = time_subtract(count_of(commit, "total-position-deletes"),
                                      MAX(count_of(commit, "added-position-deletes"), 0));
    bool had_deletes = positions > 0 || count_of(commit, "total-equality-deletes") > 0;
    if (count_of(commit, "added-equality-deletes") > 0 ||
        count_of(commit, "removed-delete-files") > 0 ||
        (had_deletes && count_of(commit, "deleted-records") > 0))
        return -1;
    return sum_of(commit, "deleted-records", "added-position-deletes");
}

static struct slice engine_of(const json_t *summary, struct buffer *text)
{
    struct slice name = tree_text_at(summary, "engine-name");
    struct slice version = tree_text_at(summary, "engine-version");
    if (!name.size)
        return tree_text_at(summary, "iceberg-version");
    buffer_printf(text, "%.*s%s%.*s", SLICE_ARGS(name), version.size ? " " : "",
                  SLICE_ARGS(version));
    return buffer_slice(text);
}

static struct slice copy_unless_empty(struct slice text, struct arena *arena)
{
    return text.size ? arena_copy(arena, text) : (struct slice){0};
}

static const struct commit_summary *summarize(const struct iceberg_commit *commit,
                                              struct arena *arena)
{
    struct slice operation = tree_text_at(commit->summary, "operation");
    bool only_moves = slice_equal(operation, SLICE("replace"));
    struct buffer text = {0};
    struct commit_summary *summary = arena_alloc(arena, sizeof *summary);
    *summary = (struct commit_summary){
        .operation = copy_unless_empty(operation, arena),
        .engine = copy_unless_empty(engine_of(commit->summary, &text), arena),
        .written = commit->time,
        .rows_added = only_moves ? 0 : count_of(commit, "added-records"),
        .rows_deleted = only_moves ? 0 : rows_deleted_by(commit),
        .files_added = sum_of(commit, "added-data-files", "added-delete-files"),
        .files_removed = sum_of(commit, "deleted-data-files", "removed-delete-files"),
        .adds_rows = !only_moves && count_of(commit, "added-data-files") != 0};
    if (iceberg_commit_count(commit, ICEBERG_ROWS_ADDED) != ICEBERG_NONE) {
        summary->rows_added = iceberg_commit_count(commit, ICEBERG_ROWS_ADDED);
        summary->rows_deleted = iceberg_commit_count(commit, ICEBERG_ROWS_DELETED);
    }
    text.size = 0;
    if (commit->summary)
        tree_write(&text, commit->summary);
    summary->parameters = copy_unless_empty(buffer_slice(&text), arena);
    buffer_release(&text);
    return summary;
}

/* A rollback makes an older commit current again, and only the snapshot log says when. */
static void list_turns(struct table_history *history, const struct iceberg_metadata *metadata)
{
    const json_t *log = json_object_get(metadata->json, "snapshot-log");
    history->turns = arena_alloc(&history->arena, json_array_size(log) * sizeof *history->turns);
    const struct iceberg_commit *commit = metadata->commits;
    for (size_t i = 0; i < json_array_size(log); i++) {
        const json_t *turn = json_array_get(log, i);
        int64_t id = tree_integer_at(turn, "snapshot-id", ICEBERG_NONE);
        int64_t time = tree_integer_at(turn, "timestamp-ms", 0);
        bool is_next =
            commit && commit + 1 < metadata->commits + metadata->commit_count && commit[1].id == id;
        commit = is_next ? commit + 1 : iceberg_commit_by_id(metadata, id);
        history->turns[history->turn_count++] =
            (struct table_commit){.version = commit ? commit->version : -1,
                                  .time = MAX(MIN(time, TIME_MAX / MILLISECOND), 0)};
    }
}

static void list_commits(struct table_history *history, const struct iceberg_metadata *metadata)
{
    ARRAY_RESERVE(history->commits, history->capacity, metadata->commit_count + 1);
    for (size_t i = 0; i < metadata->commit_count; i++) {
        const struct iceberg_commit *commit = &metadata->commits[i];
        if (commit->is_ancestor)
            history->commits[history->count++] =
                (struct table_commit){.version = commit->version,
                                      .time = commit->time,
                                      .states_time = true,
                                      .id = commit->id,
                                      .summary = summarize(commit, &history->arena)};
    }
    history->oldest = history->count ? history->commits[0].version : 0;
    history->newest = metadata->current ? metadata->current->version : 0;
    history->expiry_note = iceberg_expiry_note(metadata);
    list_turns(history, metadata);
}

bool iceberg_history_list(struct table_history *history, const struct table_snapshot *snapshot,
                          bool is_timed, struct error *error)
{
    struct iceberg_metadata *loaded = NULL;
    (void)is_timed;
    history->oldest = history->newest = -1;
    history->has_ids = true;
    if (!snapshot->native && !iceberg_find_current(snapshot->folder, NULL, &loaded, error))
        return false;
    const struct iceberg_metadata *metadata =
        snapshot->native ? iceberg_state_of(snapshot)->metadata : loaded;
    if (metadata)
        list_commits(history, metadata);
    iceberg_metadata_release(loaded);
    return true;
}
