/* The columns of a Parquet output. They are gathered from its rows until they are settled, and each
 * then gets its type: from --schema, or else from what the run knows, or else from its values. */
#ifndef ETIDE_OUTPUT_COLUMNS_H
#define ETIDE_OUTPUT_COLUMNS_H

#include "format/finder.h"
#include "lake/types/inference.h"
#include "output/gatherer.h"

struct output_column {
    struct slice name;
    const struct data_type *declared; /* In --schema; or NULL. */
    struct known_type known;
    struct type_evidence evidence;
    bool is_set; /* The operator gives it its value. */
    bool has_nanoseconds;
};

/* Begin with the first two. It must not move. */
struct output_columns {
    const struct file_sink *sink;
    const struct gathering *times; /* Only its formats are used. */
    struct output_column *items;
    size_t count, capacity;
    bool is_settled;
    bool is_copy, has_news; /* See output_columns_copy. */
    struct data_type root;  /* Laid out, once they are settled. It has a child for each. */

    struct field_list names;
    struct field_finder finder;
    struct arena arena;
};

void output_columns_release(struct output_columns *columns);

/* Brings a copy up to date, for another thread. A copy gains no column, and borrows from the
 * original. It sets `has_news` when it sees a value that may change a column's type. */
void output_columns_copy(struct output_columns *copy, const struct output_columns *original);

/* What --schema and the run say of a column that is not among them, such as a partition's. */
struct output_column output_column_describe(const struct file_sink *sink, struct slice name,
                                            const struct row *row);

/* The index of the column for a field of `row`, which is added if it is new and still can be; or
 * else -1. `guess` is tried first. */
int output_columns_place(struct output_columns *columns, struct slice name, const struct row *row,
                         size_t guess);

/* Takes note of a value, for its column's type. */
void output_columns_see(struct output_columns *columns, size_t index, const struct value *value);

/* Whether no later value could change the type of any of them. */
bool output_columns_are_certain(const struct output_columns *columns);

/* Adds those that no row has shown, and chooses the types. */
bool output_columns_settle(struct output_columns *columns, bool has_rows, struct error *error);

/* The format in which a column's times are spelled. */
const struct time_format *output_column_times(const struct output_column *column,
                                              const struct gathering *gathering);

#endif
