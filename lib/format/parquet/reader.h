/* Reads a Parquet file's rows as values that are spelled as JSON. A column is decoded only for the
 * rows in which it is asked for, so a filter on one column spares the others. */
#ifndef ETIDE_FORMAT_PARQUET_READER_H
#define ETIDE_FORMAT_PARQUET_READER_H

#include "format/parquet/datum.h"
#include "format/parquet/footer.h"

struct parquet_reader;

/* `wanted` is a struct whose children are the columns. They are found by name at every level, and
 * are null where the file lacks them. All the arguments are borrowed. */
struct parquet_reader *parquet_reader_open(const struct parquet_file *file,
                                           const struct data_type *wanted,
                                           const struct time_style *style);
void parquet_reader_close(struct parquet_reader *reader);

/* `row` counts from 0, is one that the file has, and never goes back. The value lasts until another
 * row is asked for. NULL on failure, and from then on; the error does not name the file. */
const struct value *parquet_reader_value(struct parquet_reader *reader, uint64_t row, size_t index,
                                         struct error *error);

/* A byte, at first 0, in which the caller can remember something about the column's last value,
 * such as whether it passed a filter. There is one for each entry of the column's dictionary. NULL
 * if the value came from no dictionary. */
unsigned char *parquet_reader_memo(struct parquet_reader *reader, size_t column);

/* Skips rows from `row` on for as long as `(memo & mask) == mark`, and returns how many. They may
 * not be asked for afterwards. It stops early, perhaps at once, wherever going on would not be
 * quick. */
uint64_t parquet_reader_pass_marked(struct parquet_reader *reader, uint64_t row, size_t index,
                                    unsigned mask, unsigned mark);

#endif
