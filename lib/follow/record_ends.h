/* Where the records end in text that starts with one. A NULL dialect is one record to a line. For
 * any other, SCAN_PADDING must follow the text. */
#ifndef ETIDE_FOLLOW_RECORD_ENDS_H
#define ETIDE_FOLLOW_RECORD_ENDS_H

#include "format/dialect.h"

/* The size of all the whole records in `text`. */
size_t records_whole_size(const struct dialect *dialect, struct slice text);

/* The size of the first record. `text` must have one. */
size_t records_first_size(const struct dialect *dialect, struct slice text);

#endif
