#include "format/json/document.h"

static bool is_punctuation(char c)
{
    return is_blank(c) || c == ',' || c == '[' || c == ']';
}

/* Follows one byte, and says whether it is part of a string. */
static inline bool follow_string(struct json_framer *framer, char c)
{
    bool inside = framer->in_string || c == '"';
    if (c == '"' && !framer->after_backslash)
        framer->in_string = !framer->in_string;
    framer->after_backslash = framer->in_string && c == '\\' && !framer->after_backslash;
    return inside;
}

const char *json_framer_to_record(struct json_framer *framer, const char *at, const char *end)
{
    for (; at < end && is_punctuation(*at) && !json_framer_is_too_deep(framer); at++)
        framer->open_arrays += (*at == '[') - (*at == ']');
    framer->in_record = at < end;
    return at;
}

const char *json_framer_past_record(struct json_framer *framer, const char *at, const char *end)
{
    struct json_framer state = *framer;
    while (at < end && state.in_record) {
        if (follow_string(&state, *at)) {
            at++;
        } else if (!state.depth && is_punctuation(*at)) {
            state.in_record = false;
        } else {
            state.in_record = *at != '}' || state.depth > 1;
            state.depth += (size_t)((*at == '{') - (*at == '}' && state.depth));
            at++;
        }
    }
    *framer = state;
    return at;
}

const char *json_frame(struct json_framer *framer, struct slice text)
{
    const char *at = text.data, *end = slice_end(text), *boundary = NULL;
    for (;;) {
        if (!framer->in_record)
            boundary = at = json_framer_to_record(framer, at, end);
        if (at == end || json_framer_is_too_deep(framer))
            return boundary;
        at = json_framer_past_record(framer, at, end);
    }
}

static bool is_in_word(char c)
{
    return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '+';
}

void json_compact(struct buffer *out, struct slice text)
{
    struct json_framer state = {0};
    char *start = buffer_reserve(out, text.size), *to = start;
    for (const char *at = text.data, *end = slice_end(text); at < end; at++) {
        if (follow_string(&state, *at) || !is_blank(*at))
            *to++ = *at;
        else if (to > start && at + 1 < end && is_in_word(to[-1]) && is_in_word(at[1]))
            *to++ = ' '; /* Or "1 2" would become a valid number. */
    }
    out->size += (size_t)(to - start);
}
