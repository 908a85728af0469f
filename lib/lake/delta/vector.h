/* Deletion vectors: the rows of a data file that no longer count. Ours are written in the log
 * itself, so they have no file that another engine's vacuum could lose. */
#ifndef ETIDE_LAKE_DELTA_VECTOR_H
#define ETIDE_LAKE_DELTA_VECTOR_H

#include "lake/delta/action.h"
#include "lake/row_set.h"

/* Fills an empty set from the vector of `add`, if it has one. The data file has `rows` rows. */
bool delta_vector_load(struct row_set *deleted, const char *folder, const json_t *add,
                       uint64_t rows, struct error *error);

/* Replaces the contents of `path` with the file that has the action's vector; with nothing if none.
 */
bool delta_vector_locate(struct buffer *path, const char *folder, const json_t *action,
                         struct error *error);

/* A new description, for an add action. */
json_t *delta_vector_describe(const struct row_set *deleted);

#endif
