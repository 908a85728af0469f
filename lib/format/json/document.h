/* Record boundaries in JSON that is not one object a line: an array, or pretty-printed objects.
 * Brackets, commas and blanks between records are punctuation; anything else is a record, good
 * or bad. */
#ifndef ETIDE_FORMAT_JSON_DOCUMENT_H
#define ETIDE_FORMAT_JSON_DOCUMENT_H

#include "base/buffer.h"
#include "value/record.h"

/* Zero it at the start of the input or between two records. */
struct json_framer {
    size_t depth;
    int64_t open_arrays;
    bool in_record, in_string, after_backslash;
};

/* A framer that is too deep moves no further. */
static inline bool json_framer_is_too_deep(const struct json_framer *framer)
{
    return framer->open_arrays > RECORD_MOST_DEPTH;
}

/* Moves to the first byte of the next record, or to `end`. */
const char *json_framer_to_record(struct json_framer *framer, const char *at, const char *end);

/* Moves past the record begun, or to `end` with `in_record` still set. */
const char *json_framer_past_record(struct json_framer *framer, const char *at, const char *end);

/* From an opening quote, or from inside a string: moves past it, or to `end` with `in_string` set.
 */
const char *json_framer_past_string(struct json_framer *framer, const char *at, const char *end);

/* Follows `text`, the next bytes of the input. Returns the last point that is between records, or
 * NULL. */
const char *json_frame(struct json_framer *framer, struct slice text);

/* Appends `text` on one line, without the blanks that mean nothing. */
void json_compact(struct buffer *out, struct slice text);

#endif
