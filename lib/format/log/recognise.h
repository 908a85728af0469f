/* Telling a log from delimited text, where no option has said which the input is. */
#ifndef ETIDE_FORMAT_LOG_RECOGNISE_H
#define ETIDE_FORMAT_LOG_RECOGNISE_H

#include "format/log/reader.h"

/* Whether no option says or implies how the input is written. */
bool log_may_be_guessed(const struct dialect_options *options);

/* Knows an access log by its first line, and a W3C log by its directives. `format` is NULL for
 * anything else. False if more must be read to tell. */
bool log_recognise(struct slice text, bool ended, const struct log_format **format);

/* The format that `line` appears to be in, or NULL. The signs of some are too weak to go by, but
 * are enough to keep the line from being taken for a header. */
const struct log_format *log_resembled_by(struct slice line);

#endif
