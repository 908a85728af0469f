#include "base/utf8.h"

#include <locale.h>
#include <wchar.h>

bool utf8_valid(struct slice text)
{
    for (const char *at = text.data, *end = slice_end(text); at < end;) {
        if (end - at >= 8 && !(load_word(at) & 0x8080808080808080)) {
            at += 8;
            continue;
        }
        size_t size = *at & 0x80 ? utf8_sequence(at, end) : 1;
        if (!size)
            return false;
        at += size;
    }
    return true;
}

char *utf8_encode(char *to, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[tail] | code >> (6 * tail));
    while (tail--)
        *to++ = (char)(0x80 | (code >> (6 * tail) & 0x3F));
    return to;
}

static uint32_t decode(const char *at, size_t size)
{
    uint32_t code = (unsigned char)at[0] & (size == 1 ? 0x7F : 0xFF >> (size + 1));
    for (size_t i = 1; i < size; i++)
        code = code << 6 | (at[i] & 0x3F);
    return code;
}

static bool changes_direction(uint32_t code)
{
    return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

void utf8_add_printable(struct buffer *out, struct slice text)
{
    for (const char *at = text.data, *end = slice_end(text); at < end;) {
        size_t size = *at & 0x80 ? utf8_sequence(at, end) : 1;
        uint32_t code = size ? decode(at, size) : 0;
        if (code == '\n' || code == '\r' || code == '\t')
            buffer_printf(out, "\\%c", code == '\n' ? 'n' : code == '\r' ? 'r' : 't');
        else if (code < 0x20 || code == 0x7F)
            buffer_printf(out, "\\x%02X", (unsigned char)*at);
        else if ((code >= 0x80 && code < 0xA0) || changes_direction(code) || code == 0xFFFE ||
                 code == 0xFFFF)
            buffer_printf(out, "\\u%04X", code);
        else
            buffer_add(out, (struct slice){at, size});
        at += MAX(size, 1);
    }
}

static size_t character_width(uint32_t code)
{
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t utf8_width(struct slice text)
{
    size_t width = 0;
    for (const char *at = text.data, *end = slice_end(text); at < end;) {
        size_t size = *at & 0x80 ? utf8_sequence(at, end) : 0;
        width += size ? character_width(decode(at, size)) : 1;
        at += MAX(size, 1);
    }
    return width;
}
