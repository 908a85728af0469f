/* The text of PostgreSQL's test_decoding plugin, read as the JSON records of wal2json's format 2,
 * which say the same things. */
#ifndef ETIDE_FORMAT_TEST_DECODING_H
#define ETIDE_FORMAT_TEST_DECODING_H

#include "base/buffer.h"
#include "base/error.h"

bool test_decoding_starts(struct slice first_line);

/* The newline that ends the first record of `text`, or NULL. Values hold raw newlines, so a line
 * within one may look like a record. */
const char *test_decoding_end(struct slice text);

/* Appends one object. An unchanged TOAST value is left out, as wal2json does. */
bool test_decoding_to_json(struct buffer *out, struct slice record, struct error *error);

#endif
