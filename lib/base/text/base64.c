#include "base/text/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct slice bytes)
{
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t size = MIN(bytes.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < size; i++)
            group |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_add_byte(out, (char)(i <= size ? alphabet[group >> (18 - 6 * i) & 63] : '='));
    }
}

bool base64_decode(struct buffer *out, struct slice text)
{
    if (text.size % 4)
        return false;
    for (int i = 0; i < 2 && slice_ends_with(text, SLICE("=")); i++)
        text.size--;
    uint32_t group = 0;
    for (size_t at = 0, bits = 0; at < text.size; at++) {
        const char *digit = text.data[at] ? strchr(alphabet, text.data[at]) : NULL;
        if (!digit)
            return false;
        group = group << 6 | (uint32_t)(digit - alphabet);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            buffer_add_byte(out, (char)(group >> bits));
        }
    }
    return true;
}
