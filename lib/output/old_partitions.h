/* What a partitioned output replaces: the other data files of each partition that it writes, and
 * all those of a partition that --replace-where covers. A data file is one that a reader of the
 * folder would read, so hidden names stay. No symbolic link is followed. */
#ifndef ETIDE_OUTPUT_OLD_PARTITIONS_H
#define ETIDE_OUTPUT_OLD_PARTITIONS_H

#include "output/partition_names.h"

/* Begin one with a designated initialiser that sets the first three. They are borrowed. */
struct old_partitions {
    struct partition_names *names;
    const char *root; /* It ends in a slash. */
    struct slice file_name;

    struct map written; /* The folders that get a file, and those on the way to them. */
    struct text_list files;
    struct text_list marks; /* The HIVE_REPLACING files to make, and any that a stopped run left. */
    struct text_list folders; /* Those that may be left empty, innermost first. */
    const char *first_kept;   /* The first folder of partitions that stays as it is, or NULL. */
    bool has_warned;
    struct buffer path, own_name;
    struct arena arena;
};

void old_partitions_release(struct old_partitions *old);

/* `folder` is as partition_names_add gives it. */
void old_partitions_note_written(struct old_partitions *old, struct slice folder);

/* Fills in `files`, `folders` and `first_kept`. It fails if the new files could not be published
 * safely. */
bool old_partitions_find(struct old_partitions *old, struct error *error);

/* These come before and after the new files are published. */
bool old_partitions_mark(const struct old_partitions *old, struct error *error);
bool old_partitions_remove(const struct old_partitions *old, struct error *error);

/* Fails if the folder is a table, whose files only its own commits may change. */
bool old_partitions_refuse_table(const char *folder, struct error *error);

#endif
