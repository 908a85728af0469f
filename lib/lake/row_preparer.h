/* From a row's values to what a data file needs of it: its shreds, and the key of its partition.
 * That depends on no other row, so each thread may have a preparer of its own. */
#ifndef ETIDE_LAKE_ROW_PREPARER_H
#define ETIDE_LAKE_ROW_PREPARER_H

#include "format/parquet/write/leaf_row.h"
#include "lake/partitioner.h"
#include "lake/schema.h"

/* Zero it, and perhaps set the time format of the shredder's caster, to begin. */
struct row_preparer {
    const struct table_schema *schema;
    const struct partitioner *partitioner; /* NULL unless the format has them. */
    struct rule_checker *checker;          /* NULL unless the schema has rules. */
    struct shredder shredder;
    /* Without a partitioner, each partition column is a size, 0 for null, and one byte fewer. */
    struct buffer key;
};

/* A row that can be kept, and given to a writer on another thread. */
struct prepared_row {
    struct slice key, packed;
};

/* Both are borrowed. It fails if the schema's rules cannot be checked. */
bool row_preparer_open(struct row_preparer *preparer, const struct table_schema *schema,
                       const struct partitioner *partitioner, struct error *error);
void row_preparer_release(struct row_preparer *preparer);

/* Sets `shredder` and `key`. `row` has a value for each column. Failure means a bad record. */
bool row_preparer_take(struct row_preparer *preparer, const struct value *row, struct error *error);

/* A copy of the row that it has just taken. */
const struct prepared_row *row_preparer_keep(const struct row_preparer *preparer,
                                             struct arena *arena);

#endif
