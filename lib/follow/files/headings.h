/* The lines within a file that change how the records after them are read: the directives of a W3C
 * log, and a header of CSV that comes again with other columns. A batch ends at such a line, and
 * the next starts with it. */
#ifndef ETIDE_FOLLOW_FILES_HEADINGS_H
#define ETIDE_FOLLOW_FILES_HEADINGS_H

#include "format/dialect.h"

/* The first such line in `records`, with its line end. It is empty, and at their end, if there is
 * none. `heading` is the one in force. */
struct slice headings_find(const struct dialect *dialect, struct slice heading,
                           struct slice records);

/* Changes the heading as that line does. */
void headings_apply(const struct dialect *dialect, struct buffer *heading, struct slice line);

#endif
