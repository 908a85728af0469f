/* A table as of one version, whatever its format: its columns and its data files. What else the
 * format keeps, such as properties and positions, is asked of `format`. */
#ifndef ETIDE_LAKE_SNAPSHOT_H
#define ETIDE_LAKE_SNAPSHOT_H

#include "base/reporter.h"
#include "lake/data_file.h"
#include "lake/schema.h"

#define TABLE_NEWEST INT64_MAX

/* Begin one with a designated initialiser that sets `folder`. */
struct table_snapshot {
    const char *folder;
    const struct table_format *format; /* It is set by loading, even where there is no table. */
    int64_t version;                   /* -1 where there is no table. */
    struct table_schema schema;        /* A copy of this lasts until the release. */
    struct file_set files;             /* The oldest come first. */
    struct arena arena;
    void *native; /* The format's own state, which only the format looks into. */
};

/* Succeeds with version -1 only for TABLE_NEWEST. */
bool table_snapshot_load(struct table_snapshot *snapshot, int64_t version, struct error *error);
void table_snapshot_release(struct table_snapshot *snapshot);

/* Fails if there is no table. */
bool table_snapshot_exists(const struct table_snapshot *snapshot, struct error *error);

/* Warns of what the metadata leaves open, and that reading its rows must therefore assume. */
void table_snapshot_warn_of_assumptions(const struct table_snapshot *snapshot,
                                        struct reporter *reporter);

/* Moves on to the newest version, even if older ones have expired meanwhile. */
bool table_snapshot_refresh(struct table_snapshot *snapshot, struct error *error);

/* The files whose rows one commit changed. A zeroed step is empty. */
struct table_step {
    struct file_set added, removed;
    struct text_list keys; /* The columns by which it merged, if it says. */
    bool spans_expired;    /* It also stands for the commits before it, which have expired. */
    struct arena arena;
};

/* Moves on to the next version, which must be there. `step` may be NULL; release it in any case. */
bool table_snapshot_step(struct table_snapshot *snapshot, struct table_step *step,
                         struct error *error);
void table_step_release(struct table_step *step);

/* The same for a reader of changes, who reads with the columns of `last`. The files that are added
 * may then be ones that `has_ops`, and of `past` only the version is kept up to date. */
bool table_snapshot_step_changes(struct table_snapshot *past, const struct table_snapshot *last,
                                 struct table_step *step, struct error *error);

enum position_status {
    POSITION_NONE,
    POSITION_LAPSED, /* It is older than the table keeps them, and counts for nothing. */
    POSITION_HELD
};

/* How far the writer `app` has come. *position is set if it is held. */
enum position_status table_snapshot_position(const struct table_snapshot *snapshot,
                                             struct slice app, int64_t *position);

/* The writers that have a position, lapsed or not. Each name ends in NUL. */
struct text_list table_snapshot_apps(const struct table_snapshot *snapshot, struct arena *arena);

/* What a table says of itself. The texts last until the snapshot moves on. */
struct table_facts {
    struct slice id;
    struct text_list partitions, features; /* As its metadata spells them. */
    bool may_name_values;   /* Its files' paths may show columns that are not partition columns. */
    struct slice retention; /* Optional: the properties that bound its history, as JSON. */
};

struct table_facts table_snapshot_facts(const struct table_snapshot *snapshot, struct arena *arena);

#endif
