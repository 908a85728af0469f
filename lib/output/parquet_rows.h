/* From rows to the bytes of Parquet files that all have the same columns.
 *
 * A row is loaded, either from its fields or from what was packed of it. Until the columns are
 * settled it can only be packed, for the caller to hold. After that it is checked, and if it fits
 * it is put in the file at hand. */
#ifndef ETIDE_OUTPUT_PARQUET_ROWS_H
#define ETIDE_OUTPUT_PARQUET_ROWS_H

#include "format/parquet/write/writer.h"
#include "output/columns.h"
#include "output/row_places.h"

struct shredded_row {
    struct slice bytes; /* A leaf row. */
    size_t input_size;  /* Of the values that it was made from. */
};

struct parquet_rows {
    struct output_columns columns;
    struct row_places *places;
    bool (*write)(void *target, struct slice bytes, struct error *error);
    void *target;

    /* The row that is loaded. */
    struct row_place place;
    struct field_list fields;
    int *column_of; /* For each field; -1 if it has none. */
    size_t column_of_capacity;

    struct value *values; /* By column. */
    struct shredder shredder;
    size_t input_size; /* Of the shredder's row. */
    struct parquet_writer writer;
    size_t most_group_size, group_input;
    struct buffer bytes;
};

/* `places` is borrowed. The files' bytes go to `write`. It must not move after this. */
void parquet_rows_init(struct parquet_rows *rows, struct row_places *places,
                       bool (*write)(void *target, struct slice bytes, struct error *error),
                       void *target);
void parquet_rows_release(struct parquet_rows *rows);

/* Makes columns for the fields of rows like this one. */
void parquet_rows_expect(struct parquet_rows *rows, const struct row *row);

/* `fields` are those of `row` that are to be written. Their text is borrowed, as `item` is. */
void parquet_rows_load(struct parquet_rows *rows, const struct row *row,
                       const struct field_list *fields, struct row_place place);
void parquet_rows_unpack(struct parquet_rows *rows, struct slice item);

/* Takes note of the row's values for the columns' types, and appends it to `out`. It fails if the
 * output has too many columns. */
bool parquet_rows_pack(struct parquet_rows *rows, struct buffer *out, struct error *error);

/* A block is packed rows, each after its size. The first packs the loaded row into one, the second
 * adds a row that is packed already, and the third takes the first row off. */
bool parquet_rows_pack_in_block(struct parquet_rows *rows, struct buffer *block,
                                struct error *error);
void parquet_block_add(struct buffer *block, struct slice item);
struct slice parquet_block_take(struct slice *block);

/* A row that does not fit is a bad record. If that has been set aside, this still succeeds. */
bool parquet_rows_check(struct parquet_rows *rows, bool *fits, struct error *error);
bool parquet_rows_put(struct parquet_rows *rows, struct error *error);

/* The same two steps apart, for two threads. The first rejects nothing, and its row is in `arena`.
 */
bool parquet_rows_try(struct parquet_rows *rows, struct arena *arena, struct shredded_row *row);
bool parquet_rows_put_shredded(struct parquet_rows *rows, struct shredded_row row,
                               struct error *error);

/* The next row starts another file. */
bool parquet_rows_end_file(struct parquet_rows *rows, struct error *error);

#endif
