/* What one commit is to do, in terms that every table format has. A transaction builds it, and the
 * format spells it out for each attempt. */
#ifndef ETIDE_LAKE_CHANGE_H
#define ETIDE_LAKE_CHANGE_H

#include "base/uuid.h"
#include "lake/choices.h"
#include "lake/snapshot.h"

enum table_operation {
    OPERATION_NONE, /* There will be no commit, only a checkpoint. */
    OPERATION_APPEND,
    OPERATION_REPLACE,
    OPERATION_MERGE,
    OPERATION_DELETE,
    OPERATION_RESTORE,
    OPERATION_COMPACT
};

struct file_edit {
    enum {
        FILE_ADDED,
        FILE_REMOVED
    } kind;
    const struct data_file *file;
    bool only_moves; /* The rows were in the table, and stay in it, as in a compaction. */
};

/* Files to add and remove, in order. A zeroed draft is empty. */
struct table_draft {
    struct file_edit *edits;
    size_t count, capacity;
    struct text_list written; /* The paths of the files that were written for it. */
    uint64_t rows_added, rows_deleted;
    struct arena arena;
};

/* It shares the file. */
void table_draft_edit(struct table_draft *draft, struct file_edit edit);
void table_draft_note_written(struct table_draft *draft, struct slice path);

/* Leaves it empty. Unless it has been committed, the files that were written for it are removed. */
void table_draft_clear(struct table_draft *draft, bool is_committed);

/* A writer's position moves with the rows. */
struct position_move {
    struct slice app; /* Borrowed. */
    bool had_position;
    int64_t from, to;
};

struct table_change {
    enum table_operation operation;
    struct uuid run;
    enum delete_mode mode;
    bool adds_columns;

    const struct table_schema *schema; /* Of the new rows, if there are to be any. */
    /* What does not depend on the files that the table has, and what does. */
    struct table_draft given, planned;
    const struct table_snapshot *restored; /* A version whose columns come back; or NULL. */
    struct position_move *moves;
    size_t move_count, move_capacity;

    /* For the table's history. */
    struct buffer predicate;
    struct text_list keys; /* Borrowed. */
};

void table_change_move_position(struct table_change *change, struct position_move move);

#endif
