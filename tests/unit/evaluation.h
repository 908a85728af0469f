/* Evaluates an expression over one record that has a field of each kind. */
#ifndef ETIDE_TESTS_EVALUATION_H
#define ETIDE_TESTS_EVALUATION_H

#include "support.h"

/* Appends the result as JSON, or else the message. */
bool evaluate(struct slice text, struct buffer *out);

#endif
