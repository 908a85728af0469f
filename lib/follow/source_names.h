/* A source's names as they may be stored and shown: absolute, and with no password. */
#ifndef ETIDE_FOLLOW_SOURCE_NAMES_H
#define ETIDE_FOLLOW_SOURCE_NAMES_H

#include <jansson.h>

#include "base/buffer.h"

/* A new array of stored texts. NULL for a server, whose URL is no use without its password. */
json_t *source_names_store(struct text_list names);

/* Appends one name for all of them, for lineage: a URL with no user or parameters, a path, or what
 * several paths begin with and a star. */
void source_names_summarise(struct text_list names, struct buffer *out);

#endif
