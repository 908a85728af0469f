/* Any bytes as a JSON string, and back. A path or a header need not be UTF-8, so it is stored with
 * a URL's escapes. */
#ifndef ETIDE_FOLLOW_STORED_TEXT_H
#define ETIDE_FOLLOW_STORED_TEXT_H

#include <jansson.h>

#include "base/buffer.h"

json_t *stored_text_of(struct slice bytes);

/* Replaces the buffer's contents. */
void stored_text_read(struct buffer *out, const char *stored);

#endif
