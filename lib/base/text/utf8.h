/* UTF-8: checking it, changing its case, and showing it safely on a terminal. */
#ifndef ETIDE_BASE_TEXT_UTF8_H
#define ETIDE_BASE_TEXT_UTF8_H

#include "base/buffer.h"

/* The length of the non-ASCII character at `at`, or 0 if it is malformed or runs past `end`.
 * Inline because the scanners validate as they go. */
static inline size_t utf8_sequence(const char *at, const char *end)
{
    const unsigned char *bytes = (const unsigned char *)at;
    unsigned lead = bytes[0];
    size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || size > (size_t)(end - at))
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF. */
    unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < least || bytes[1] > most)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
    return size;
}

bool utf8_valid(struct slice text);

/* Writes one code point, at most four bytes, and returns the end. */
char *utf8_encode(char *to, uint32_t code);

/* Appends `text` with control characters and malformed bytes spelled as escapes. */
void utf8_add_printable(struct buffer *out, struct slice text);

enum letter_case {
    CASE_LOWER,
    CASE_UPPER,
    CASE_FOLDED /* The same bytes for any two texts that differ only in case. */
};

/* Appends `text` with each letter changed by Unicode's one-to-one mappings. */
void utf8_add_in_case(struct buffer *out, struct slice text, enum letter_case wanted);

bool utf8_equal_ignoring_case(struct slice a, struct slice b);

/* The terminal columns that printable text takes. */
size_t utf8_width(struct slice text);

#endif
