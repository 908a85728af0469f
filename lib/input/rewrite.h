/* Changes to a record before any operator sees it, but for those of --set (assign.h). Each replaces
 * the entry's record by one in the batch's arena, and brings its cells up to date. */
#ifndef ETIDE_INPUT_REWRITE_H
#define ETIDE_INPUT_REWRITE_H

#include "input/decoder.h"

bool rewrite_unwrap(struct decoder *decoder, struct entry *entry, struct error *error);

/* Whether the field of --unwrap is null, or is JSON text that says null. */
bool rewrite_holds_null(const struct value *wrapped);

/* Puts null in place of each marker of --null in a JSON record: in its own fields, and at the paths
 * that --fields or the operator names. The cells stay as they are. */
void rewrite_null_markers(struct decoder *decoder, struct entry *entry);

/* Makes the `_op` of a change d. */
void rewrite_as_delete(struct decoder *decoder, struct entry *entry);

#endif
