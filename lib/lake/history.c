#include "lake/history.h"

#include "lake/table_format.h"
#include "value/time/calendar.h"

static bool list(struct table_history *history, const struct table_snapshot *snapshot,
                 bool is_timed, struct error *error)
{
    history->folder = snapshot->folder;
    history->format = snapshot->format ? snapshot->format : table_format_at(snapshot->folder);
    return history->format->commits.list(history, snapshot, is_timed, error);
}

bool table_history_list(struct table_history *history, const struct table_snapshot *snapshot,
                        struct error *error)
{
    return list(history, snapshot, true, error);
}

bool table_history_list_untimed(struct table_history *history, const char *folder,
                                struct error *error)
{
    return list(history, &(struct table_snapshot){.folder = folder}, false, error);
}

void table_history_release(struct table_history *history)
{
    memory_free(history->commits);
    *history = (struct table_history){0};
}

int64_t table_history_version_at(const struct table_history *history, int64_t time)
{
    for (size_t i = history->count; i--;)
        if (history->commits[i].time * MILLISECOND <= time)
            return history->commits[i].version;
    return -1;
}

bool table_history_read(const struct table_history *history, int64_t version,
                        struct commit_summary *summary, struct arena *arena, struct error *error)
{
    return history->format->commits.summarize(history->folder, version, summary, arena, error);
}

/* A writer notes its time a little before it writes the file, perhaps by another clock. */
bool table_commit_is_retimed(const struct table_commit *commit, int64_t written)
{
    return !commit->states_time && written < commit->time - MINUTE / MILLISECOND;
}
