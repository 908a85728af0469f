#include "base/uuid.h"

#include <stdlib.h>

void uuid_write(struct buffer *out, const char *bytes)
{
    for (size_t i = 0; i < UUID_SIZE; i++)
        buffer_printf(out, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
                      (unsigned char)bytes[i]);
}

struct uuid uuid_random(void)
{
    char bytes[UUID_SIZE];
    struct buffer text = {0};
    struct uuid uuid;
    arc4random_buf(bytes, sizeof bytes);
    bytes[6] = (char)((bytes[6] & 0x0F) | 0x40); /* Version 4, */
    bytes[8] = (char)((bytes[8] & 0x3F) | 0x80); /* of the standard variant. */
    uuid_write(&text, bytes);
    memcpy(uuid.text, buffer_text(&text), sizeof uuid.text);
    buffer_release(&text);
    return uuid;
}
