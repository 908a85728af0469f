/* Web server logs in the Common and Combined formats. Every record has the same fields, and `host`
 * too if the line starts with a virtual host. A "-" is null, but for `bytes`, where it is 0. */
#ifndef ETIDE_FORMAT_LOG_ACCESS_H
#define ETIDE_FORMAT_LOG_ACCESS_H

#include "base/slice.h"

/* Whether the line is of such a log beyond doubt: it has a time, a status and a size in place. */
bool access_log_is_likely(struct slice line);

#endif
