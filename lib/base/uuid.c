#include "base/uuid.h"

#include <stdlib.h>

#include "base/text/hex.h"

static bool follows_hyphen(size_t byte)
{
    return byte >= 4 && byte <= 10 && byte % 2 == 0;
}

void uuid_write(struct buffer *out, const char *bytes)
{
    for (size_t i = 0; i < UUID_SIZE; i++)
        buffer_printf(out, follows_hyphen(i) ? "-%02x" : "%02x", (unsigned char)bytes[i]);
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

bool uuid_read(struct slice text, char *bytes)
{
    if (text.size != sizeof(struct uuid) - 1)
        return false;
    const char *at = text.data;
    for (size_t i = 0; i < UUID_SIZE; i++, at += 2) {
        if (follows_hyphen(i) && *at++ != '-')
            return false;
        int high = hex_value(at[0]), low = hex_value(at[1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (char)(high << 4 | low);
    }
    return true;
}
