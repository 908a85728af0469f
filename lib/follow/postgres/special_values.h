/* Puts NaN and the infinities back into wal2json's lines. It does no I/O.
 *
 * JSON has no such numbers, so wal2json writes null. But before the line it sends a debugging
 * message for each, in order, which has the value and not its column. Where the line has just as
 * many nulls in columns of floats and numerics, those are the ones. They become the strings that
 * PostgreSQL's to_json gives: "NaN", "Infinity" and "-Infinity". */
#ifndef ETIDE_FOLLOW_POSTGRES_SPECIAL_VALUES_H
#define ETIDE_FOLLOW_POSTGRES_SPECIAL_VALUES_H

#include "base/buffer.h"

/* A zeroed one is empty. */
struct special_values {
    struct buffer pending; /* A line for each value of the next change. */
    struct buffer restored;
};

/* Takes any of the server's notices, and keeps the value if it is such a message. */
void special_values_hear(struct special_values *self, struct slice notice);

/* Uses up the pending values. `*line` may then borrow from `self`, until the next call. False if
 * they cannot be told from true nulls; the line is then left as it is. */
bool special_values_restore(struct special_values *self, struct slice *line);

void special_values_release(struct special_values *self);

#endif
