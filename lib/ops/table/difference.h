/* What a commit that removes files did to the rows. A file that is written again holds mostly the
 * rows that it held, so equal rows on the two sides cancel. Only the source's columns are compared.
 */
#ifndef ETIDE_OPS_TABLE_DIFFERENCE_H
#define ETIDE_OPS_TABLE_DIFFERENCE_H

#include "ops/table/source.h"

struct table_difference {
    struct table_source *source;
    const size_t *keys; /* Columns by which a removed and an added row are one update; or none. */
    size_t key_count;
    /* `row` is as from table_projection_write, and `op` is c, u or d. Deletes come first. */
    bool (*take)(struct table_difference *difference, struct slice row, char op,
                 struct error *error);
};

bool table_difference_run(struct table_difference *difference, const struct table_step *step,
                          struct error *error);

#endif
