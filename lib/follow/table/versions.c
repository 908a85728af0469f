#include "follow/table/versions.h"

#include "lake/table_format.h"

static bool list_commits(struct table_versions *versions, struct error *error)
{
    struct table_snapshot unloaded = {.folder = versions->folder,
                                      .format = versions->history.format};
    table_history_release(&versions->history);
    versions->history.folder = versions->folder;
    versions->history.format = unloaded.format;
    return unloaded.format->commits.list(&versions->history, &unloaded, false, error);
}

bool table_versions_mark(struct table_versions *versions, int64_t version, struct table_mark *mark,
                         struct error *error)
{
    const struct table_history *history = &versions->history;
    *mark = (struct table_mark){version, NO_STAMP};
    if (history->has_ids) {
        const struct table_commit *commit = table_history_find(history, version);
        mark->stamp = commit ? commit->id : NO_STAMP;
        return true;
    }
    struct arena arena = {0};
    struct commit_summary summary;
    bool is_read = table_history_read(history, version, &summary, &arena, error);
    if (is_read)
        mark->stamp = summary.written;
    arena_release(&arena);
    return is_read;
}

static bool refuse_rollback(const struct table_versions *versions, int64_t version,
                            struct error *error)
{
    return error_data(
        error,
        "%s: version %lld has been rolled back since it was read, and what that undid "
        "cannot be known; start a new job with another --state",
        versions->folder, (long long)version);
}

bool table_versions_check(struct table_versions *versions, struct table_mark mark,
                          struct error *error)
{
    struct table_mark now;
    if (mark.stamp == NO_STAMP)
        return true;
    if (!table_versions_mark(versions, mark.version, &now, error))
        return false;
    if (now.stamp != NO_STAMP && now.stamp != mark.stamp)
        return refuse_rollback(versions, mark.version, error);
    return true;
}

void table_versions_renumber(const struct table_versions *versions, struct table_mark *mark)
{
    const struct table_history *history = &versions->history;
    for (size_t i = 0; history->has_ids && i < history->count; i++)
        if (history->commits[i].id == mark->stamp)
            mark->version = history->commits[i].version;
}

static struct table_mark reached_by(const struct table_position *position)
{
    return position->copied.version >= 0 ? position->copied : position->done;
}

/* Whether the table surely has no commit after the position. This loads no list of files. */
static bool find_if_unchanged(struct table_versions *versions,
                              const struct table_position *position, bool *is_unchanged,
                              struct error *error)
{
    struct table_history *history = &versions->history;
    bool (*is_newest)(const char *, int64_t) = history->format->commits.is_newest;
    if (!is_newest && !list_commits(versions, error))
        return false;
    struct table_mark reached = reached_by(position), now = reached;
    table_versions_renumber(versions, &reached);
    if (reached.version < 0)
        *is_unchanged = false;
    else if (is_newest)
        *is_unchanged = is_newest(versions->folder, reached.version);
    else
        *is_unchanged = history->newest == reached.version;
    bool compares = *is_unchanged && (!versions->has_checked || history->has_ids);
    if (compares && !table_versions_mark(versions, reached.version, &now, error))
        return false;
    *is_unchanged &= now.stamp == reached.stamp;
    return true;
}

/* A Paimon table has no id, and what stands in for one changes with its columns. So it is taken as
 * of before the first commit, which also spares loading the files. */
static bool check_id(struct table_versions *versions, struct table_position *position,
                     int64_t *newest, struct error *error)
{
    const struct table_history *history = &versions->history;
    struct table_snapshot snapshot = {.folder = versions->folder, .format = history->format};
    bool is_listed = !history->format->commits.is_newest;
    bool is_empty = is_listed && history->newest < 0;
    int64_t version = history->format == &paimon_format && !is_empty ? 0 : TABLE_NEWEST;
    bool is_good = table_snapshot_load(&snapshot, version, error);
    *newest = is_listed ? history->newest : snapshot.version;
    struct slice id = SLICE("");
    if (is_good && snapshot.version >= 0)
        id = table_snapshot_facts(&snapshot, &snapshot.arena).id;
    if (is_good && !position->id.size)
        buffer_add(&position->id, id);
    if (is_good && !slice_equal(id, buffer_slice(&position->id)))
        is_good =
            error_data(error,
                       "%s is not the table that this job has followed, whose id is %s; check "
                       "its name, or use a new --state",
                       versions->folder, phrase_quoted(buffer_slice(&position->id)).text);
    table_snapshot_release(&snapshot);
    return is_good;
}

static bool find_newest(struct table_versions *versions, struct table_position *position,
                        struct table_mark *newest, struct error *error)
{
    const struct table_history *history = &versions->history;
    struct table_mark reached = reached_by(position);
    int64_t version;
    if (!check_id(versions, position, &version, error))
        return false;
    bool has_no_commit = version < 0 || (!history->format->commits.is_newest && !history->count);
    if (has_no_commit && reached.version < 0) {
        *newest = NO_MARK;
        return true;
    }
    /* A format with ids keeps the commits that are rolled back, so their rows can be compared. */
    if (version < reached.version && !history->has_ids)
        return refuse_rollback(versions, reached.version, error);
    table_versions_renumber(versions, &reached);
    return table_versions_check(versions, reached, error) &&
           table_versions_mark(versions, version, newest, error);
}

bool table_versions_look(struct table_versions *versions, struct table_position *position,
                         struct table_mark *newest, struct error *error)
{
    struct table_history *history = &versions->history;
    bool is_unchanged;
    if (!history->format) {
        history->folder = versions->folder;
        history->format = table_format_at(versions->folder, error);
    }
    if (!history->format || !find_if_unchanged(versions, position, &is_unchanged, error))
        return false;
    if (is_unchanged)
        *newest = reached_by(position);
    else if (!find_newest(versions, position, newest, error))
        return false;
    versions->has_checked = true;
    return true;
}

int64_t table_versions_count(const struct table_versions *versions, int64_t after, int64_t until)
{
    const struct table_history *history = &versions->history;
    if (history->format->commits.is_newest || after == until)
        return until - after;
    int64_t count = 0;
    for (size_t i = 0; i < history->count; i++)
        count += history->commits[i].version > after && history->commits[i].version <= until;
    return MAX(count, 1); /* A rollback counts as one. */
}

bool table_versions_are_unreachable(const struct table_versions *versions)
{
    struct storage_status status;
    return storage_is_remote(versions->folder) &&
           !storage_stat(versions->folder, &status, &(struct error){0});
}

/* Losses */

static bool note_if_absent(struct buffer *path, bool *is_absent, struct error *error)
{
    struct storage_status status;
    if (!path->size)
        return true;
    if (!storage_stat(buffer_text(path), &status, error))
        return false;
    *is_absent |= status.kind == STORAGE_ABSENT;
    return true;
}

/* Files that must be merged expire only together with their commits. */
static bool note_absent_files(const struct file_set *files, const char *folder, bool *is_absent,
                              struct error *error)
{
    struct buffer path = {0};
    const struct data_file *file;
    bool is_good = true;
    EACH_FILE (files, file) {
        const struct file_operations *operations = &file->format->files;
        if (!is_good || *is_absent || file->merged_columns)
            continue;
        is_good = operations->locate(file, folder, &path, error) &&
                  note_if_absent(&path, is_absent, error);
        if (is_good && operations->locate_deletes)
            is_good = operations->locate_deletes(file, folder, &path, error) &&
                      note_if_absent(&path, is_absent, error);
    }
    buffer_release(&path);
    return is_good;
}

/* Delta's log outlasts the files that it names. */
static bool find_lost_files(struct table_snapshot *past, int64_t until, struct table_loss *loss,
                            struct error *error)
{
    while (past->version < until) {
        int64_t before = past->version;
        struct table_step step;
        bool is_absent = false;
        bool is_good = table_snapshot_step(past, &step, error) &&
                       note_absent_files(&step.added, past->folder, &is_absent, error) &&
                       note_absent_files(&step.removed, past->folder, &is_absent, error);
        table_step_release(&step);
        if (!is_good)
            return false;
        if (loss->is_found && !is_absent)
            return true;
        if (is_absent && !loss->is_found)
            *loss = (struct table_loss){.is_found = true, .before = before};
        loss->last = past->version;
    }
    return true;
}

bool table_versions_find_loss(struct table_versions *versions, int64_t after, int64_t until,
                              struct table_loss *loss, struct error *error)
{
    const struct table_history *history = &versions->history;
    *loss = (struct table_loss){0};
    if (!list_commits(versions, error))
        return false;
    struct table_snapshot past = {.folder = versions->folder, .format = history->format};
    bool is_good = table_snapshot_load(&past, after, error);
    if (is_good)
        is_good = find_lost_files(&past, until, loss, error);
    else if (after < history->oldest || !table_history_find(history, after)) {
        *loss = (struct table_loss){.is_found = true, .before = after, .last = history->oldest};
        for (size_t i = 0; i < history->count && history->commits[i].version < after; i++)
            loss->last = MAX(loss->last, history->commits[i].version);
        is_good = true;
    }
    table_snapshot_release(&past);
    return is_good;
}

void table_versions_release(struct table_versions *versions)
{
    table_history_release(&versions->history);
}
