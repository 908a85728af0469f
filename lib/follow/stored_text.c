#include "follow/stored_text.h"

#include "io/url.h"

json_t *stored_text_of(struct slice bytes)
{
    struct buffer text = {0};
    url_add_escaped_except(&text, bytes, " !#*+,-./:;=?@[]_|");
    json_t *stored = json_string(buffer_text(&text));
    buffer_release(&text);
    return stored;
}

void stored_text_read(struct buffer *out, const char *stored)
{
    out->size = 0;
    url_add_unescaped(out, slice_of(stored));
}
