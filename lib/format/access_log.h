/* Web server logs in the Common and Combined formats, read as JSON records. */
#ifndef ETIDE_FORMAT_ACCESS_LOG_H
#define ETIDE_FORMAT_ACCESS_LOG_H

#include "base/buffer.h"
#include "base/error.h"

/* Appends one object. Every record has the same fields, and `host` too if the line starts with a
 * virtual host. A "-" in the log is null, but for `bytes`, where it is 0. */
bool access_log_to_json(struct buffer *out, struct slice line, struct error *error);

#endif
