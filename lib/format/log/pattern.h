/* --pattern: the named groups of a regular expression are a line's fields. */
#ifndef ETIDE_FORMAT_LOG_PATTERN_H
#define ETIDE_FORMAT_LOG_PATTERN_H

#include "base/error.h"

struct line_pattern;

/* NULL, with a usage error, unless it is a regular expression with a named group. */
struct line_pattern *line_pattern_compile(const char *text, struct error *error);

/* It takes NULL too. */
void line_pattern_free(struct line_pattern *pattern);

#endif
