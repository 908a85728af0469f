#include "value/value.h"

#include <stdio.h>

#include "base/text/utf8.h"

int32_t value_hex_escape(const char *digits)
{
    int32_t code = 0;
    for (int i = 0; i < 4; i++) {
        char c = ascii_lower(digits[i]);
        if (!is_digit(c) && (c < 'a' || c > 'f'))
            return -1;
        code = code << 4 | (is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    return code;
}

static char escaped_character(char letter)
{
    static const char letters[] = "bfnrt", characters[] = "\b\f\n\r\t";
    const char *found = strchr(letters, letter);
    return (char)(found ? characters[found - letters] : letter);
}

/* Decodes the \u escape at `*at`, with the second half of its pair if that follows. */
static char *unescape_code(const char **at, const char *end, char *to)
{
    uint32_t code = (uint32_t)value_hex_escape(*at + 2);
    const char *next = *at += 6;
    if (code < 0xD800 || code > 0xDFFF)
        return utf8_encode(to, code);
    bool may_pair = code < 0xDC00 && end - next >= 6 && next[0] == '\\' && next[1] == 'u';
    int32_t low = may_pair ? value_hex_escape(next + 2) : -1;
    if (low < 0xDC00 || low > 0xDFFF)
        return to + snprintf(to, sizeof "\\ud83d" VALUE_HALF_PAIR_MARK,
                             "\\u%04x" VALUE_HALF_PAIR_MARK, code);
    *at += 6;
    return utf8_encode(to, 0x10000 + ((code & 0x3FF) << 10) + ((uint32_t)low & 0x3FF));
}

/* The scanner has checked every escape. */
static char *unescape_string(const char *at, const char *end, char *to)
{
    while (at < end) {
        if (*at != '\\') {
            *to++ = *at++;
        } else if (at[1] != 'u') {
            *to++ = escaped_character(at[1]);
            at += 2;
        } else {
            to = unescape_code(&at, end, to);
        }
    }
    return to;
}

static char *unescape_cell(const char *at, const char *end, char *to)
{
    for (; at < end; at += *at == '"' ? 2 : 1)
        *to++ = *at;
    return to;
}

struct slice value_unescape(const struct value *value, struct arena *arena)
{
    char *text = arena_alloc(arena, value->size + value->size / 2 + 1);
    const char *end = value->data + value->size;
    return slice_between(text, value->type == VALUE_STRING ? unescape_string(value->data, end, text)
                                                           : unescape_cell(value->data, end, text));
}

bool value_error(const struct value *value, const char *complaint, struct error *error)
{
    return error_data(error, "%s %s", phrase_quoted(value_spelling(value)).text, complaint);
}

int value_truth(const struct value *value)
{
    static const char *const words[] = {"false", "true", "f", "t", "0", "1", "no", "yes"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slice_equal_ignoring_case(value_spelling(value), slice_of(words[i])))
            return (int)(i % 2);
    return -1;
}
