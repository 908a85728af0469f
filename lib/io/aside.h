/* Keeps a file that is about to be replaced, under the first free name of FILE.1, FILE.2 and so
 * on. */
#ifndef ETIDE_IO_ASIDE_H
#define ETIDE_IO_ASIDE_H

#include "io/output.h"

/* Keeps the file that `output` would replace, unless that has the same bytes as were written to
 * `output`. *number is the ending that it got, or 0. Doing this again changes nothing. */
bool aside_keep_replaced(const struct output *output, unsigned *number, struct error *error);

#endif
