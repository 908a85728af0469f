/* logfmt: `key=value` pairs set apart by blanks, where a value may be in double quotes. */
#ifndef ETIDE_FORMAT_LOG_LOGFMT_H
#define ETIDE_FORMAT_LOG_LOGFMT_H

#include "base/slice.h"

/* Whether the line starts with a pair and has another, which no header of columns does. */
bool logfmt_is_likely(struct slice line);

#endif
