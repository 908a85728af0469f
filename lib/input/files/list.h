/* The files of one input, in the order in which they are read. Folders, globs and tables have been
 * replaced by the files in them (input/files/expand.h). A list does not change once the run has
 * been planned, so every thread may read it. */
#ifndef ETIDE_INPUT_FILES_LIST_H
#define ETIDE_INPUT_FILES_LIST_H

#include "io/input.h"
#include "io/storage.h"
#include "lake/snapshot.h"
#include "value/time/write.h"

/* Fields that every record of a file gets, in place of any that it has of those names. */
struct constants {
    struct text_list names;
    struct value *values;
};

struct input_file {
    const char *path;             /* "-" is stdin. */
    struct storage_status status; /* Its kind is STORAGE_FILE only if it can be read twice. */
    bool was_found;               /* In a folder, or by a glob; it was not named itself. */
    struct constants constants;

    /* For one of a table's files. With no `data_file` it stands for the table itself, and has its
     * columns but no rows. */
    const struct table_snapshot *table;
    const struct data_file *data_file;

    const char *command;         /* If set, the file is its output. */
    struct generator *generator; /* If set, it makes the rows, as NDJSON. */
};

/* A zeroed list is empty. All that its files point to is the list's, or outlasts it. */
struct file_list {
    struct input_file *items;
    size_t count, capacity;
    size_t dataset_count;    /* A table is one. Those that --where has ruled out count too. */
    struct time_style style; /* How timestamps in typed files are spelled. */
    /* Its files come and go, as efollow's do. A name that stands for none is then no error. */
    bool is_live;

    struct table_snapshot **tables; /* Those that the list has loaded itself. */
    size_t table_count;
    struct arena arena;
};

/* Adds a file with a copy of that path, and otherwise zeroed. It may move when another is added. */
struct input_file *file_list_add(struct file_list *list, struct slice path);

/* Adds one of a table's files, or with NULL the table itself. The snapshot is borrowed. */
struct input_file *file_list_add_of_table(struct file_list *list,
                                          const struct table_snapshot *table,
                                          const struct data_file *data_file, struct error *error);

/* Loads the newest version of the table in `folder`, and adds the table and all its files. */
bool file_list_add_table(struct file_list *list, const char *folder, struct reporter *reporter,
                         struct error *error);

/* Adds a file of another list, which must outlast this one. */
void file_list_borrow(struct file_list *list, const struct input_file *file);

/* Gives one of the list's files another constant, or a new value for one. Both are copied. */
void file_list_set_constant(struct file_list *list, struct input_file *file, struct slice name,
                            struct value value);

void file_list_release(struct file_list *list);

#endif
