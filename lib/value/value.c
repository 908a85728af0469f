#include "value/value.h"

#include "base/utf8.h"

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

/* The scanner has checked every escape, surrogate pairs included. */
static char *unescape_string(const char *at, const char *end, char *to)
{
    while (at < end) {
        if (*at != '\\') {
            *to++ = *at++;
        } else if (at[1] != 'u') {
            *to++ = escaped_character(at[1]);
            at += 2;
        } else {
            uint32_t code = (uint32_t)value_hex_escape(at + 2);
            at += 6;
            if (code >= 0xD800 && code < 0xDC00) {
                code =
                    0x10000 + ((code & 0x3FF) << 10) + ((uint32_t)value_hex_escape(at + 2) & 0x3FF);
                at += 6;
            }
            to = utf8_encode(to, code);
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
    char *text = arena_alloc(arena, value->size);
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
