/* --skip 1 with --header replaces a file's own header. If the new one has the same names in another
 * order, a column passes under its neighbour's name, which lineage must know. */
#ifndef ETIDE_INPUT_SKIPPED_LINE_H
#define ETIDE_INPUT_SKIPPED_LINE_H

#include "format/dialect.h"
#include "input/place.h"

/* Appends to the array "displaced" of `place` each name of --header that `line` has in another
 * position. Nothing else of the line is kept, since it may be a record. */
void skipped_line_note(struct slice line, const struct dialect_options *options, json_t *place);

#endif
