/* Says which partition a row belongs to, for a format whose partitions are computed from columns
 * that its files also store. `open_partitioner` in lake/table_format.h makes one. */
#ifndef ETIDE_LAKE_PARTITIONER_H
#define ETIDE_LAKE_PARTITIONER_H

#include "format/parquet/write/shred.h"

struct partitioner {
    /* Appends bytes that only the rows of one partition share. Failure means a bad record. Any
     * threads may call it at once, since it uses only the row's own scratch buffer. */
    bool (*add_key)(const struct partitioner *partitioner, struct shredder *row, struct buffer *key,
                    struct error *error);
    /* Appends the folder of a partition's files, from the table's, and a slash. */
    void (*add_folder)(struct partitioner *partitioner, struct slice key, struct buffer *path);
    void (*close)(struct partitioner *partitioner);
};

#endif
