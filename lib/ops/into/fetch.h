/* Gives a replica the stored rows that a run's changes concern, with their stamps. It reads the key
 * of each file whose statistics allow one of them, and the other columns only where it finds one.
 */
#ifndef ETIDE_OPS_INTO_FETCH_H
#define ETIDE_OPS_INTO_FETCH_H

#include "lake/scan.h"
#include "ops/into/columns.h"
#include "ops/into/stamp_files.h"
#include "ops/table/key_ranges.h"

/* Looks for the rows that have given values in some of the table's columns. */
struct row_search {
    struct text_list names;
    size_t *columns;
    struct value *values; /* Room for one of each. */
    struct key_ranges ranges;
    struct keyed_table wanted;
    struct row_search *next;
};

/* Begin one with a designated initialiser that sets the first four. It must not move. */
struct row_fetch {
    struct replica *replica;
    struct into_columns *columns;
    struct stamp_files *stamps;
    const struct table_snapshot *snapshot;

    /* The first is by the key. A key that is found gets a record of its values in `wanted`. The
     * others are for old rows that lack the key, as under REPLICA IDENTITY USING INDEX. */
    struct row_search *searches;
    struct file_set unconcerned; /* The files that have none of the rows. */
    bool has_all;

    struct file_scan scan;
    struct datum_caster caster;
    struct field_list fields;
    struct buffer key, text;
    struct arena arena;
};

/* Once the replica has its key. Fails if the table has no such columns. */
bool row_fetch_begin(struct row_fetch *self, struct error *error);
void row_fetch_release(struct row_fetch *self);

/* Notes the rows that a change may concern; and then fetches all those. */
void row_fetch_note(struct row_fetch *self, const struct change *as_read);
bool row_fetch_noted(struct row_fetch *self, struct error *error);

/* Fetches all the others. */
bool row_fetch_all(struct row_fetch *self, struct error *error);

/* The key's fields, of a row that has been fetched. */
struct record row_fetch_key_of(struct row_fetch *self, const struct keyed_row *row);

#endif
