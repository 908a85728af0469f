/* A table as of one version: what replaying its log up to there leaves. */
#ifndef ETIDE_LAKE_DELTA_SNAPSHOT_H
#define ETIDE_LAKE_DELTA_SNAPSHOT_H

#include "lake/choices.h"
#include "lake/delta/action.h"
#include "lake/delta/log.h"
#include "lake/delta/schema.h"

#define TABLE_NEWEST INT64_MAX

/* Zero it, and set the folder, to begin. Actions are shared, and never changed. */
struct table_snapshot {
    const char *folder;
    int64_t version; /* -1 where there is no table. */
    json_t *protocol, *metadata;
    json_t *files;                  /* The add actions, oldest first, by their decoded paths. */
    json_t *tombstones, *positions; /* The remove actions; the txn actions by appId. */
    struct table_schema schema;     /* A copy of this lasts until the release. */
    struct arena arena;
};

/* Succeeds with version -1 only for TABLE_NEWEST. */
bool table_snapshot_load(struct table_snapshot *snapshot, int64_t version, struct error *error);
void table_snapshot_release(struct table_snapshot *snapshot);

/* Fails if there is no table. */
bool table_snapshot_exists(const struct table_snapshot *snapshot, struct error *error);

/* Moves on to the newest version, even if the log has been cut meanwhile. */
bool table_snapshot_refresh(struct table_snapshot *snapshot, struct error *error);

/* The files whose rows one commit changed, each as an add action. */
struct table_step {
    json_t *info;            /* Its commitInfo, or NULL. */
    json_t *added, *removed; /* Like a snapshot's files. */
};

/* Moves on by one version, which must be there. `step` may be NULL; release it in any case. */
bool table_snapshot_step(struct table_snapshot *snapshot, struct table_step *step,
                         struct error *error);
void table_step_release(struct table_step *step);

/* How rows are deleted where --mode does not say. */
enum delete_mode table_snapshot_mode(const struct table_snapshot *snapshot);

/* Whether a txn action is older than the table keeps them. It then counts for nothing. */
bool table_snapshot_has_lapsed(const struct table_snapshot *snapshot, const json_t *txn);

/* False if the table has no position for this appId, or it has lapsed. */
bool table_snapshot_position(const struct table_snapshot *snapshot, struct slice app,
                             int64_t *position);

#endif
