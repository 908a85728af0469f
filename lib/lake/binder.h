/* A record's fields to a table's columns, by name and whatever their case. */
#ifndef ETIDE_LAKE_BINDER_H
#define ETIDE_LAKE_BINDER_H

#include "format/finder.h"
#include "format/parquet/type.h"

/* Begin one with a designated initialiser that sets any of the first three. */
struct column_binder {
    struct text_list picked, nulls; /* Those of --fields and --null. */
    struct text_list spared; /* Fields that are stored only if the table has a column for them. */

    struct field_list fields, whole, columns;
    struct field_finder finder;
    struct map by_folded_name; /* The finder ignores the case of ASCII letters only. */
    struct buffer folded;
    bool has_wide_names; /* Some column's name is not ASCII. */
    struct value *row;
    const struct field **sources;

    /* The last shape that column_binder_bind_record found to be plain, and its fields' columns. */
    const struct shape *plain_shape;
    size_t *columns_of_shape;
};

/* Starts afresh with these columns, to which column_binder_add_column adds. Names are borrowed. */
void column_binder_set_columns(struct column_binder *binder, const struct data_type *root);
void column_binder_add_column(struct column_binder *binder, struct slice name);
void column_binder_release(struct column_binder *binder);

/* Sets `fields` to those of the record that are to be stored, after --fields and --null. */
void column_binder_load(struct column_binder *binder, const struct record *record);

/* The index of a field's column, or -1. `guess` is tried first. */
int column_binder_find(struct column_binder *binder, struct slice name, size_t guess);
bool column_binder_spares(const struct column_binder *binder, struct slice name);

/* Sets `row` from `fields`. Unless it is lenient, it fails where a value would be lost. */
bool column_binder_bind(struct column_binder *binder, bool is_lenient, struct error *error);

/* Loads and binds a record, and is not lenient. It sets only `row`, which is quicker. `members` are
 * the record's fields, if the caller has them, or else NULL. */
bool column_binder_bind_record(struct column_binder *binder, const struct record *record,
                               const struct field_list *members, struct error *error);

#endif
