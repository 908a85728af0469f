/* A table's commits: which it still has, when each was made, and what each says of itself. */
#ifndef ETIDE_LAKE_HISTORY_H
#define ETIDE_LAKE_HISTORY_H

#include "lake/snapshot.h"

struct table_commit {
    int64_t version;
    int64_t time;     /* In milliseconds. */
    bool states_time; /* The time is from within the commit, and not that of its file. */
    int64_t id;       /* If the history has ids: what the format's own tools call it. */
    const struct commit_summary *summary; /* NULL if it has yet to be read. */
};

/* Zero it to begin, and release it even if listing fails. It is empty where there is no table. */
struct table_history {
    const struct table_format *format;
    const char *folder;
    struct table_commit *commits; /* By version. */
    size_t count, capacity;
    int64_t oldest, newest; /* The snapshots that can be loaded; -1 for none. */
    bool has_ids;
    const char *expiry_note; /* For a message, if the table forgets versions by itself; or NULL. */
    /* Optional: each time that a version became the newest, which one may do more than once. */
    struct table_commit *turns;
    size_t turn_count;
    struct arena arena;
};

/* The snapshot needs only its folder. If it has its format or the newest version, that saves
 * finding them. */
bool table_history_list(struct table_history *history, const struct table_snapshot *snapshot,
                        struct error *error);

/* This is quicker, and leaves the times at 0. */
bool table_history_list_untimed(struct table_history *history, const char *folder,
                                struct error *error);
void table_history_release(struct table_history *history);

/* NULL if it is not listed. */
const struct table_commit *table_history_find(const struct table_history *history, int64_t version);

/* The newest version that was made by `time`, in nanoseconds; or -1. */
int64_t table_history_version_at(const struct table_history *history, int64_t time);

/* A count that the commit does not give is -1, and such a text has no data. */
struct commit_summary {
    struct slice operation, engine;
    struct slice parameters; /* A JSON object, to be shown as it is. */
    int64_t written;         /* Milliseconds, by its writer's own clock; INT64_MAX if unknown. */
    int64_t rows_added, rows_deleted, files_added, files_removed;
    bool adds_rows; /* A compaction adds files, but no rows. */
};

/* The texts are in `arena`, or the history's. A commit that has expired since the listing seems to
 * have done nothing. */
bool table_history_read(const struct table_history *history, int64_t version,
                        struct commit_summary *summary, struct arena *arena, struct error *error);

/* Whether a commit's time is its file's, and is clearly later than `written`. A copy that does not
 * keep the times of files has that effect. */
bool table_commit_is_retimed(const struct table_commit *commit, int64_t written);

/* The end of a message about such a commit. */
#define TABLE_RETIMED_ADVICE \
    "a commit's time is its file's, so copy a table with cp -a, and choose versions of this one " \
    "with --snapshot"

#endif
