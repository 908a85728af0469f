#include "base/text/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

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

static bool is_unprintable_past_ascii(uint32_t code)
{
    bool is_control = code >= 0x80 && code < 0xA0;
    return is_control || changes_direction(code) || code == 0xFFFE || code == 0xFFFF;
}

void utf8_add_printable(struct buffer *out, struct slice text)
{
    for (const char *at = text.data, *end = slice_end(text); at < end;) {
        size_t size = *at & 0x80 ? utf8_sequence(at, end) : 1;
        uint32_t code = size ? decode(at, size) : 0;
        if (code == '\n')
            buffer_add(out, SLICE("\\n"));
        else if (code == '\r')
            buffer_add(out, SLICE("\\r"));
        else if (code == '\t')
            buffer_add(out, SLICE("\\t"));
        else if (code < 0x20 || code == 0x7F)
            buffer_printf(out, "\\x%02X", (unsigned char)*at);
        else if (is_unprintable_past_ascii(code))
            buffer_printf(out, "\\u%04X", code);
        else
            buffer_add(out, (struct slice){at, size});
        at += MAX(size, 1);
    }
}

static locale_t unicode;

static void open_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C", NULL);
}

/* The character tables of libc, whatever locale the user has set. */
static locale_t unicode_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_unicode);
    return unicode;
}

static uint32_t in_case(uint32_t code, enum letter_case wanted)
{
    if (wanted != CASE_LOWER)
        code = towupper_l(code, unicode_locale());
    if (wanted != CASE_UPPER)
        code = towlower_l(code, unicode_locale());
    return code;
}

void utf8_add_in_case(struct buffer *out, struct slice text, enum letter_case wanted)
{
    /* A character of two bytes may become one of three, and none grows by more. */
    char *start = buffer_reserve(out, text.size * 2), *to = start;
    for (const char *at = text.data, *end = slice_end(text); at < end;) {
        size_t size = *at & 0x80 ? utf8_sequence(at, end) : 0;
        if (size)
            to = utf8_encode(to, in_case(decode(at, size), wanted));
        else if (wanted == CASE_UPPER && is_letter(*at))
            *to++ = (char)(*at & ~0x20);
        else
            *to++ = ascii_lower(*at);
        at += MAX(size, 1);
    }
    out->size += (size_t)(to - start);
}

/* Removes the first character from `text`. A malformed byte gives a code that no character has. */
static uint32_t take_folded(struct slice *text)
{
    const char *at = text->data;
    size_t size = *at & 0x80 ? utf8_sequence(at, slice_end(*text)) : 0;
    *text = slice_from(*text, MAX(size, 1));
    return size ? in_case(decode(at, size), CASE_FOLDED) : (uint32_t)(signed char)ascii_lower(*at);
}

bool utf8_equal_ignoring_case(struct slice a, struct slice b)
{
    while (a.size && b.size)
        if (take_folded(&a) != take_folded(&b))
            return false;
    return !a.size && !b.size;
}

static size_t character_width(uint32_t code)
{
    locale_t before = uselocale(unicode_locale());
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
