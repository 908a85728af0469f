/* Rows to data files. Each partition's rows gather in memory, encoded, until they make a whole file
 * or the room is needed. A row is checked before it is put, so a bad one leaves no trace. */
#ifndef ETIDE_TABLE_DEPOT_H
#define ETIDE_TABLE_DEPOT_H

#include "format/parquet/writer.h"
#include "table/respell.h"
#include "table/transaction.h"

enum {
    DEPOT_FILE_ROWS = 1000000,
    DEPOT_FILE_BYTES = 128 << 20
};

/* Zero it, and set the first four, to begin. */
struct delta_depot {
    struct delta_transaction *transaction;
    const struct delta_schema *schema;
    struct delta_draft *draft;
    bool only_moves; /* The rows are in the table already, and no others change. */

    struct shredder shredder;
    struct delta_respeller respeller;
    struct map partitions;
    struct depot_partition **list, *current;
    size_t count, capacity, size;
    struct buffer key;
};

/* `row` has a value for each column. Failure means that it is a bad record. */
bool delta_depot_check(struct delta_depot *depot, const struct value *row, struct error *error);

/* Adds the row that has just been checked, whose values must still be there. */
bool delta_depot_put(struct delta_depot *depot, struct error *error);

/* Writes all that it holds. */
bool delta_depot_flush(struct delta_depot *depot, struct error *error);
void delta_depot_release(struct delta_depot *depot);

#endif
