/* Rows to data files. Each partition's rows gather in memory, encoded, until they make a whole
 * file. If many small partitions use up the room first, later rows wait in a temporary file, and
 * join their partitions one at a time at the end. A row is checked before it is put, so a bad one
 * leaves no trace. */
#ifndef ETIDE_LAKE_DATA_FILE_WRITER_H
#define ETIDE_LAKE_DATA_FILE_WRITER_H

#include "format/parquet/write/writer.h"
#include "lake/respell.h"
#include "lake/row_preparer.h"
#include "lake/transaction.h"
#include "store/grouped_items.h"

enum {
    MOST_FILE_ROWS = 1000000,
    MOST_FILE_BYTES = 128 << 20
};

/* Begin one with a designated initialiser that sets the members up to `only_moves`. It must not
 * move after its first row. */
struct data_file_writer {
    struct table_transaction *transaction;
    const struct table_schema *schema;
    struct table_draft *draft;
    bool holds_changes; /* Its files are of the kind FILE_OF_CHANGES. */
    bool only_moves;    /* The rows are in the table already, and no others change. */

    struct row_preparer preparer;
    const struct prepared_row *prepared; /* The row at hand, unless the preparer has that. */
    struct partitioner *partitioner;     /* NULL unless the format has them. */
    struct respeller respeller;
    struct map partitions;
    struct writer_partition **list, *current;
    size_t count, capacity, size;
    struct pending_file *pending; /* The last file, until it is known to be stored. */
    bool is_full;                 /* So rows go to `waiting`. */
    struct grouped_items waiting;
    struct buffer packed;
};

/* Fails if the table's partitions do not suit the schema, or its rules cannot be checked. The first
 * row calls this if need be. */
bool data_file_writer_prepare(struct data_file_writer *writer, struct error *error);

/* `row` has a value for each column. Failure means that it is a bad record. */
bool data_file_writer_check(struct data_file_writer *writer, const struct value *row,
                            struct error *error);

/* The same for a row that another preparer has taken, which has the writer's schema and
 * partitioner. It is borrowed until it is put. */
bool data_file_writer_check_prepared(struct data_file_writer *writer,
                                     const struct prepared_row *row, struct error *error);

/* Checks what can be checked of a row when only some of its values are known. It cannot be put.
 * The writer must have been prepared. */
bool data_file_writer_check_part(struct data_file_writer *writer, const struct value *row,
                                 const bool *is_known, struct error *error);

/* Adds the row that has just been checked, whose values must still be there. */
bool data_file_writer_put(struct data_file_writer *writer, struct error *error);

/* Writes all that it holds. */
bool data_file_writer_flush(struct data_file_writer *writer, struct error *error);
void data_file_writer_release(struct data_file_writer *writer);

#endif
