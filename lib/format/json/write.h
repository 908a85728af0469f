/* Values and fields as JSON text. */
#ifndef ETIDE_FORMAT_JSON_WRITE_H
#define ETIDE_FORMAT_JSON_WRITE_H

#include "base/buffer.h"
#include "format/fields.h"

void json_write_text(struct buffer *out, struct slice text);
void json_write_value(struct buffer *out, const struct value *value);
void json_write_object(struct buffer *out, const struct field *fields, size_t count);

#endif
