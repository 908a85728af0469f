/* Base64 with the standard alphabet and padding. */
#ifndef ETIDE_BASE_TEXT_BASE64_H
#define ETIDE_BASE_TEXT_BASE64_H

#include "base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);
bool base64_decode(struct buffer *out, struct slice text);

#endif
