/* What a table format does for the rest of lib/lake. Each format is a folder below this one, and
 * shows nothing but one of these tables of functions. Where an operation has a function of the same
 * name in snapshot.h, history.h or statistics.h, that says what it does. */
#ifndef ETIDE_LAKE_TABLE_FORMAT_H
#define ETIDE_LAKE_TABLE_FORMAT_H

#include "base/reporter.h"
#include "format/parquet/write/writer.h"
#include "io/storage.h"
#include "lake/change.h"
#include "lake/history.h"
#include "lake/merged_rows.h"
#include "lake/partitioner.h"
#include "lake/row_set.h"
#include "lake/statistics.h"

/* A data file that has just been written. */
struct written_file {
    struct slice path; /* From the table's folder. */
    /* The partition columns, and the text of each one's value. That of a null has no data. */
    struct text_list partition_columns, partition_values;
    const struct parquet_writer *writer;
    const struct partitioner *partitioner; /* If the format has one, with the key that it made. */
    struct slice partition_key;
};

/* Forgetting old versions. The format decides which, and says what files they and the rest need. */
struct expiry_plan {
    struct table_snapshot *snapshot; /* The format may move it to any version. */
    const int64_t *older_than;       /* Nanoseconds; or NULL, to go by the table's properties. */
    uint64_t keep;                   /* At least so many versions stay. */
    bool dry_run;
    struct reporter *reporter;
    /* Hears of each file that some version names, perhaps many times. */
    bool (*note)(struct expiry_plan *plan, const char *path, bool is_needed, struct error *error);

    /* For the format to set. */
    int64_t cutoff;            /* Files that were in use after this instant are kept. */
    int64_t oldest_kept;       /* The oldest version that keeps its files. */
    struct text_list metadata; /* Its own files that are to go, in a safe order. */
    /* Notes of unfinished expiries. They go last, and are not reported. */
    struct text_list intents;
    struct arena arena;
};

struct snapshot_operations {
    bool (*load)(struct table_snapshot *snapshot, int64_t version, struct error *error);
    bool (*refresh)(struct table_snapshot *snapshot, struct error *error);
    bool (*step)(struct table_snapshot *snapshot, struct table_step *step, struct error *error);
    /* Optional: see table_snapshot_step_changes. */
    bool (*step_changes)(struct table_snapshot *past, const struct table_snapshot *last,
                         struct table_step *step, struct error *error);
    void (*release)(void *native);
    struct table_facts (*facts)(const struct table_snapshot *snapshot, struct arena *arena);
    /* These two are left out by a format that keeps no positions. */
    enum position_status (*position)(const struct table_snapshot *snapshot, struct slice app,
                                     int64_t *position);
    struct text_list (*apps)(const struct table_snapshot *snapshot, struct arena *arena);
    bool (*same_positions)(const struct table_snapshot *a, const struct table_snapshot *b);
    /* Appends bytes that change whenever the table's schema or properties do. */
    void (*name_definition)(const struct table_snapshot *snapshot, struct buffer *out);
    /* Optional. */
    void (*warn_of_assumptions)(const struct table_snapshot *snapshot, struct reporter *reporter);
    /* How rows will be deleted if a writer asks for `wanted`. It is never MODE_UNSAID. */
    enum delete_mode (*mode)(const struct table_snapshot *snapshot, enum delete_mode wanted);
    /* Optional: whether a commit that removes rows must also list those that it changes, in files
     * of the kind FILE_OF_CHANGES. */
    bool (*keeps_changes)(const struct table_snapshot *snapshot);
    /* Optional: whether a commit that adds rows may also merge small files, by `only_moves`. */
    bool (*allows_tidying)(const struct table_snapshot *snapshot);
};

/* `folder` is the table's. Those that read may be called on any thread. */
struct file_operations {
    /* Each replaces the contents of `path`; the second with nothing if there is no such file. */
    bool (*locate)(const struct data_file *file, const char *folder, struct buffer *path,
                   struct error *error);
    bool (*locate_deletes)(const struct data_file *file, const char *folder, struct buffer *path,
                           struct error *error);
    /* Optional. `columns` is a copy of the table's, to be changed to suit this file: how each is
     * found in it, and which are omitted, and so come from partition_value. It may also give ids to
     * the file's own. Anything that either borrows must last as long as `arena`. */
    bool (*fit_columns)(const struct data_file *file, struct data_type *columns,
                        struct data_type *stored, struct arena *arena, struct error *error);
    /* Fills an empty set with those of its `rows` rows that have been deleted. */
    bool (*load_deletes)(const struct data_file *file, const char *folder, uint64_t rows,
                         struct row_set *deleted, struct error *error);
    bool counts_by_loading; /* That tells how many, where a file's `deleted_rows` does not. */
    /* The value that all its rows have in a column that it omits. */
    bool (*partition_value)(const struct data_file *file, const struct data_type *column,
                            struct respeller *respeller, struct value *result, struct error *error);
    /* For a file with `merged_columns`, which must outlast the merge. It reads nothing yet. */
    struct merged_rows *(*open_merged)(const struct data_file *file,
                                       const struct merge_request *request);
    /* Appends bytes that only the files of one partition share. False if it has none. */
    bool (*name_partition)(const struct data_file *file, struct buffer *out);
    /* Optional, for a format that omits no columns from its files. It reads the change's
     * `partitioning` itself. `schema` is that of the rows, and is borrowed. NULL on failure. */
    struct partitioner *(*open_partitioner)(const struct table_snapshot *snapshot,
                                            const struct table_change *change,
                                            const struct table_schema *schema, struct error *error);
    /* Each returns a new reference. `deleted` has all that are to be gone, of the `rows` rows. */
    const struct data_file *(*describe)(const struct table_snapshot *snapshot,
                                        const struct written_file *written);
    const struct data_file *(*with_deletes)(const struct data_file *file,
                                            const struct row_set *deleted, uint64_t rows);
    void (*release)(void *native);
};

struct statistics_operations {
    void (*load)(struct file_statistics *statistics);                 /* Optional. */
    int64_t (*stored_rows)(const struct file_statistics *statistics); /* The deleted ones too. */
    /* Of a column that files store. */
    struct expr_range (*range)(struct file_statistics *statistics, const struct data_type *column);
    void (*release)(void *native);
};

struct commit_operations {
    bool (*list)(struct table_history *history, const struct table_snapshot *snapshot,
                 bool is_timed, struct error *error);
    /* Optional, where the list may be long: whether a version is there and is surely the newest. */
    bool (*is_newest)(const char *folder, int64_t version);
    /* Only for commits that are listed without their summaries. */
    bool (*summarize)(const char *folder, int64_t version, struct commit_summary *summary,
                      struct arena *arena, struct error *error);
    /* Fails if we cannot make this change to this version. */
    bool (*check)(const struct table_snapshot *snapshot, const struct table_change *change,
                  struct error *error);
    /* Warns of what the table's properties will make of a change that is beginning. */
    void (*warn)(const struct table_snapshot *snapshot, const struct table_change *change,
                 struct reporter *reporter);
    /* Checks the change and makes it the snapshot's next version, unless another writer has taken
     * that. If it would change nothing, it succeeds and leaves the receipt as it is. */
    bool (*commit)(const struct table_snapshot *snapshot, const struct table_change *change,
                   struct storage_receipt *receipt, struct error *error);
    /* Optional. Makes the snapshot quick to load: always, or only if the table's properties say so.
     */
    bool (*checkpoint)(const struct table_snapshot *snapshot, bool only_if_due,
                       struct error *error);
    /* Optional, after a commit: forgets the versions that the table's properties say to. No writer
     * commits meanwhile. The second may move the snapshot on to the newest version. */
    bool (*log_is_due_for_cutting)(const struct table_snapshot *snapshot);
    bool (*cut_log)(struct table_snapshot *snapshot, struct reporter *reporter,
                    struct error *error);
    bool (*allows_expiring)(const struct table_snapshot *snapshot, struct error *error);
    /* No writer commits meanwhile. */
    bool (*plan_expiry)(struct expiry_plan *plan, struct error *error);
    /* Optional. Where there are no locks: bars a restore of what the plan gives up, and notes the
     * files of the versions that have come since it was made. */
    bool (*give_notice_of_expiry)(struct expiry_plan *plan, struct error *error);
};

/* Changing a table's columns. Where a member that is not optional is left out, the verb that needs
 * it refuses the format by name. */
struct column_operations {
    /* Optional. The kind of a column that is declared with one which the format may lack. */
    enum type_kind (*stored_kind)(enum type_kind kind);
    /* Optional. Gives ids and stored names to the columns that a schema has gained, from
     * `copied_count` on, before any file is written with them. */
    void (*identify)(const struct table_snapshot *snapshot, struct table_schema *schema,
                     struct arena *arena);
    /* Whether a column can go from one type to a wider one while its files stay as they are. */
    bool (*widens_in_place)(const struct table_snapshot *snapshot, const struct data_type *from,
                            const struct data_type *to);
    /* The schema that the change's alteration would leave, laid out, in `arena`. */
    bool (*altered_schema)(const struct table_snapshot *snapshot, const struct table_change *change,
                           struct table_schema *schema, struct arena *arena, struct error *error);
    bool can_replace_schema;
    /* Optional. Warns of the readers that an alteration will shut out. */
    void (*warn)(const struct table_snapshot *snapshot, const struct table_change *change,
                 struct reporter *reporter);
    /* Optional. Whether the files of a version that had the columns `past` can be read with the
     * snapshot's, and if not why. */
    bool (*can_read_past)(const struct table_snapshot *snapshot, const struct table_schema *past,
                          struct error *error);
};

struct table_format {
    const char *name;
    /* Optional: whether a folder that has the next is really such a table. */
    bool (*is_at)(const char *folder);
    /* Optional: whether a file stands for such a table. If so, it appends the table's folder, or
     * if that is not known the path itself. */
    bool (*is_named_by)(const char *path, struct buffer *folder);
    int64_t first_version;          /* That of the commit which makes a table. */
    const char *log_folder;         /* Within the table's. It has the metadata. */
    const char *change_folder;      /* It has the rows that commits changed. */
    const char *position_retention; /* The property by which positions lapse, for messages. */
    struct snapshot_operations snapshots;
    struct file_operations files;
    struct statistics_operations statistics;
    struct commit_operations commits;
    struct column_operations columns;
};

extern const struct table_format delta_format, iceberg_format, paimon_format;

/* The format of the table in a folder, or of one that would be made there; or NULL if that
 * cannot be found out. In recognise.c. */
const struct table_format *table_format_at(const char *folder, struct error *error);

/* If a path leads through what may be any format's `log_folder`: the start of it that is then a
 * table's folder, with its slash. Otherwise it is empty. */
struct slice table_folder_in(const char *path);

#endif
