/* One of a table's Parquet files, with whatever deletes apply to it; and sets of them.
 *
 * A data file never changes: deleting more of its rows makes another with the same name. Snapshots,
 * plans and sources share them, by counting references on the thread that plans. Like the rest of a
 * table's metadata, they are not charged to --memory. */
#ifndef ETIDE_LAKE_DATA_FILE_H
#define ETIDE_LAKE_DATA_FILE_H

#include "base/containers/map.h"

struct data_type;
struct table_format;

/* One of the files on disk that a merged data file stands for. */
struct file_part {
    struct slice name;
    int64_t size, deleted_rows;
};

struct data_file {
    const struct table_format *format;
    struct slice name;     /* Its path, without escapes. A snapshot has one file of each name. */
    struct slice spelling; /* The path as the table's metadata has it, for messages. */
    int64_t size;          /* In bytes; -1 if the metadata does not say. */
    bool has_deletes;
    int64_t deleted_rows; /* -1 if only loading its deletes would tell. */
    struct slice deletes; /* Tells these deletes from others of the file. Rollups store its hash. */
    void *native;         /* The format's own record, which only the format looks into. */
    size_t references;

    /* If this is set, its rows come only from a merge of its parts (lake/merged_rows.h), and have
     * these columns. Both last as long as it does. */
    const struct data_type *merged_columns;
    const struct file_part *parts;
    size_t part_count;
    bool has_ops; /* Its rows are changes, and the last of those columns is their _op. */
};

/* It copies `name` and `deletes`, and takes over `native`. The caller has the one reference. */
const struct data_file *data_file_new(struct data_file fields);
const struct data_file *data_file_share(const struct data_file *file);
void data_file_release(const struct data_file *file);

/* Of two files of one name, either of which may be NULL: whether they mean the same rows. */
bool data_file_same_rows(const struct data_file *a, const struct data_file *b);

struct file_slot {
    struct map_key key;
    const struct data_file *file;
    struct file_slot *previous, *next;
};

/* Files by name, in the order in which the names came. It shares them. A zeroed set is empty. */
struct file_set {
    struct map slots;
    struct file_slot *first, *last;
};

#define EACH_FILE(set, each) \
    for (const struct file_slot *slot = (set)->first; slot && ((each) = slot->file); \
         slot = slot->next)

/* Within that: the file that another set has under the same name, or NULL. */
#define SAME_FILE_IN(other) file_set_find(other, slot->key.bytes)

static inline size_t file_set_count(const struct file_set *set)
{
    return set->slots.count;
}

const struct data_file *file_set_find(const struct file_set *set, struct slice name);

/* `name` is normally the file's own. One that replaces another keeps that one's place. */
void file_set_put(struct file_set *set, struct slice name, const struct data_file *file);
void file_set_put_all(struct file_set *set, const struct file_set *files);
void file_set_remove(struct file_set *set, struct slice name);

/* Puts in `out` those of `files` that `others` lacks, or has with other rows. */
void file_set_add_differing(struct file_set *out, const struct file_set *files,
                            const struct file_set *others);

/* Leaves it empty. */
void file_set_release(struct file_set *set);

#endif
